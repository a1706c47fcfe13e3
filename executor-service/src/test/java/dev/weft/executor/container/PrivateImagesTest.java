package dev.weft.executor.container;

import static dev.weft.executor.container.TestLaunch.container;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.TestJob;
import dev.weft.executor.container.FakeRegistry.Mode;
import dev.weft.executor.container.engine.Credentials;
import dev.weft.executor.container.engine.ImageName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Who may run an image that the host has already. */
@Tag("slow")
class PrivateImagesTest {
    @RegisterExtension
    static final TestEngine PODMAN = new TestEngine();

    private DriverFixture rig;
    private FakeRegistry registry;
    private int jobs;

    @BeforeEach
    void open(@TempDir Path data) throws Exception {
        rig = new DriverFixture(data, PODMAN.settings(), true);
        registry = new FakeRegistry(Files.readAllBytes(PODMAN.folder().resolve("image.tar")));
    }

    @AfterEach
    void close() throws IOException {
        rig.close();
        registry.close();
    }

    @Test
    void oneThatSomeoneElsePulledNeedsALoginThatTheRegistryAcceptsUnderAnyOfItsNames() throws Exception {
        String id = pullAsAdmin();

        assertRefused(job(registry.image()).pullSecret("ada:" + "x".repeat(FakeRegistry.MAX_HEADER_CHARS)));
        assertRefused(job(registry.image()));
        assertRefused(job(registry.image()).pullSecret("ada:guess"));
        assertRefused(job(registry.imageByDigest()));
        assertRefused(job(id));
        assertRefused(job(registry.image().replace(registry.address() + "/", "")));
        assertRuns(job(registry.image()).pullSecret(FakeRegistry.LOGIN));

        registry.turn(Mode.REVOKED);
        assertRefused(job(registry.image()).pullSecret(FakeRegistry.LOGIN));
        registry.turn(Mode.DOWN);
        assertRefused(job(registry.image()).pullSecret(FakeRegistry.LOGIN));
    }

    @Test
    void duringAnOutageOnlyALoginThatWasAcceptedBeforeWillDoEvenAfterARestart() throws Exception {
        assertRuns(job(registry.image()).pullSecret(FakeRegistry.LOGIN));
        registry.turn(Mode.DOWN);
        rig.closeDrivers();
        rig.startDrivers();

        assertRuns(job(registry.image())
                .pullSecret("{\"auths\": {\"%s\": {\"auth\": \"%s\"}}}"
                        .formatted(registry.address(), FakeRegistry.ENCODED)));
        assertRefused(job(registry.image()));
        assertRefused(job(registry.image()).pullSecret("ada:guess"));
    }

    @Test
    void anAnswerThatIsNoRefusalDoesNotOpenOneThatSomeoneElsePulled() throws Exception {
        pullAsAdmin();

        for (Mode mode : new Mode[] {Mode.DOWN, Mode.SECRETIVE}) {
            registry.turn(mode);
            assertRefused(job(registry.image()));
            assertRefused(job(registry.image()).pullSecret("ada:guess"));
        }
    }

    @Test
    void aPublicOneRunsForEveryoneAndThenNeedsNoRegistry() throws Exception {
        registry.turn(Mode.PUBLIC);
        assertRuns(job(registry.image()));
        registry.turn(Mode.DOWN);

        assertRuns(job(registry.imageByDigest()));
    }

    @Test
    void oneThatWasLoadedRunsWhereItsRegistryCannotBeReachedAndOneThatWasImportedRunsByItsId() throws Exception {
        pullAsAdmin();
        registry.close();

        assertRuns(job(registry.image()));
        assertRuns(job(PODMAN.engine()
                .image(ImageName.parse(TestEngine.IMAGE))
                .orElseThrow()
                .id()));
    }

    @Test
    void oneThatWasBuiltHereRunsUnderItsRegistrysNameWithALoginAndForEveryoneOnceItIsUnderLocalhost() throws Exception {
        String id = pullAsAdmin();
        String unpushed = registry.address() + "/team/unpushed";
        tag(id, unpushed);
        assertRefused(job(unpushed + ":1"));
        assertRuns(job(unpushed + ":1").pullSecret(FakeRegistry.LOGIN));

        tag(id, "localhost/shared");
        assertRuns(job("localhost/shared:1"));
    }

    private static void tag(String id, String repository) throws Exception {
        String url = "unix://" + PODMAN.socket();
        assertThat(new ProcessBuilder("podman", "--url", url, "tag", id.replace("sha256:", ""), repository + ":1")
                        .start()
                        .waitFor())
                .isZero();
    }

    private String pullAsAdmin() throws Exception {
        ImageName name = ImageName.parse(registry.image());
        PODMAN.engine().pull(name, Credentials.parse(FakeRegistry.LOGIN, name), progress -> {});
        return PODMAN.engine().image(name).orElseThrow().id();
    }

    /** A name without a registry must be one that the engine has, or it would turn to Docker Hub. */
    private TestLaunch job(String image) throws Exception {
        assertThat(image.startsWith(registry.address())
                        || PODMAN.engine().image(ImageName.parse(image)).isPresent())
                .as(image)
                .isTrue();
        return container(TestJob.command("job-" + ++jobs)).spec("image", image);
    }

    private void assertRuns(TestLaunch job) throws IOException {
        End end = rig.run(job);
        assertThat(end.outcome()).as("%s", end).isEqualTo(Outcome.SUCCEEDED);
    }

    private void assertRefused(TestLaunch job) throws IOException {
        End end = rig.run(job);
        assertThat(end.detail()).as("%s", end).contains("imagePullSecret").doesNotContain("guess");
        assertThat(end).extracting(End::outcome, End::blame).containsExactly(Outcome.LAUNCH_FAILED, Blame.JOB);
        assertThat(rig.log(job)).isEmpty();
    }
}
