package dev.weft.executor.container;

import static dev.weft.executor.TestExecutor.eventually;
import static dev.weft.executor.container.DriverFixture.HOLD;
import static dev.weft.executor.container.TestLaunch.container;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.LocalWork;
import dev.weft.executor.TestExecutor;
import dev.weft.executor.TestJob;
import dev.weft.executor.container.engine.Dialect;
import dev.weft.executor.container.engine.Engine;
import dev.weft.executor.container.engine.ImageName;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.work.Driver;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Real containers whose executor or engine goes away. */
@Tag("slow")
class ContainerRecoveryTest {
    @RegisterExtension
    static final TestEngine PODMAN = new TestEngine();

    @TempDir
    Path folder;

    private DriverFixture rig;

    @BeforeEach
    void open() throws IOException {
        rig = new DriverFixture(folder.resolve("data"), PODMAN.settings(), true);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void theLogOfAKilledExecutorsContainerHasEveryLineOnce() throws Exception {
        rig.closeDrivers();
        Process doomed = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Doomed.class.getName(),
                        rig.data().root().toString(),
                        PODMAN.socket().toString())
                .redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.INHERIT)
                .start();
        TestLaunch job = Doomed.counter();
        try {
            rig.awaitOutput(job, "\n1500\n");
        } finally {
            doomed.destroyForcibly().waitFor();
            rig.startDrivers();
            rig.start(job);
        }
        long before = rig.log(job).length();
        eventually(
                () -> rig.status(job) instanceof Driver.Running && rig.log(job).length() > before);
        rig.release(job);

        assertThat(rig.endOf(job).exitCode()).isEqualTo(9);
        long last = Long.parseLong(Files.readString(rig.stored(job, "last")).strip());
        assertThat(rig.log(job).lines().map(Long::valueOf).toList())
                .isEqualTo(LongStream.rangeClosed(1, last).boxed().toList());
    }

    @Test
    void anEngineThatIsDownEndsNothingAndTakesNoContainers() throws Exception {
        TestLaunch job = rig.start(container(TestJob.shell(
                "patient", "echo before; " + HOLD + "; echo after; touch /weft/checkpoints/done; exit 6")));
        rig.awaitOutput(job, "before");
        PODMAN.stop();
        try {
            rig.release(job);
            eventually(() -> Files.exists(rig.stored(job, "done")));
            eventually(() -> !rig.driver().kinds().contains(DriverKind.CONTAINER));
            assertThat(rig.run(container(TestJob.command("late", "true"))).blame())
                    .isEqualTo(Blame.HOST);
            rig.closeDrivers();
            rig.startDrivers();
            eventually(() -> rig.progress(job).contains("does not answer"));
        } finally {
            PODMAN.start();
        }

        assertThat(rig.endOf(job)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.FAILED, 6);
        assertThat(rig.log(job)).isEqualTo("before\nafter\n");
        eventually(() -> rig.driver().kinds().contains(DriverKind.CONTAINER));
    }

    @Test
    void aContainerThatSomeoneRemovedIsLost() throws Exception {
        TestLaunch job = rig.start(container(TestJob.shell("removed", "echo up; " + HOLD)));
        rig.awaitOutput(job, "up");
        rig.closeDrivers();
        PODMAN.engine().remove(PODMAN.containersOf(rig.data()).get(0).id());
        rig.startDrivers();

        assertThat(rig.endOf(job)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.LOST, null);
    }

    @Test
    void aCrashAroundTheClaimStartsNothingTwiceAndOnlyThisExecutorsLeftoversAreRemoved() throws Exception {
        rig.closeDrivers();
        ExecutorFolders neighbour = new ExecutorFolders(folder.resolve("neighbour"));
        TestLaunch unclaimed = container(TestJob.command("unclaimed", "echo", "ran"));
        TestLaunch claimed = container(TestJob.command("claimed", "echo", "ran"));
        String neighbours = create(unclaimed, neighbour);
        create(unclaimed, rig.data());
        create(container(TestJob.command("forgotten", "true")), rig.data());
        ContainerRecord.Container container = new ContainerRecord.Container(
                PODMAN.socket().toString(),
                create(claimed, rig.data()),
                ContainerExits.bootId(),
                0,
                null,
                Duration.ZERO,
                null,
                null,
                null);
        new ContainerRecord(container, null, null, null).write(rig.data().attempt(DriverFixture.HOST, claimed.id()));
        rig.startDrivers();
        rig.start(claimed);

        assertThat(rig.run(unclaimed).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(rig.endOf(claimed))
                .extracting(End::outcome, End::blame)
                .containsExactly(Outcome.LAUNCH_FAILED, Blame.HOST);
        assertThat(rig.log(unclaimed) + rig.log(claimed)).isEqualTo("ran\n");
        eventually(() -> PODMAN.containersOf(rig.data()).isEmpty());
        assertThat(PODMAN.engine().inspect(neighbours)).isPresent();
    }

    @Test
    void downStopsAndRemovesContainersAndSaysSoIfTheEngineDoesNotAnswer() throws Exception {
        TestLaunch job = rig.start(container(TestJob.shell("left", "echo up; " + HOLD)));
        rig.awaitOutput(job, "up");
        rig.closeDrivers();
        Path data = rig.data().root();
        TestExecutor journalling = new TestExecutor(data);
        journalling.assign(job.assignment());
        journalling.stop();

        PODMAN.stop();
        try {
            assertThatThrownBy(() -> LocalWork.stopAll(data)).hasMessageContaining("does not answer");
        } finally {
            PODMAN.start();
        }
        assertThat(LocalWork.stopAll(data)).hasSize(1);
        assertThat(PODMAN.containersOf(rig.data())).isEmpty();
        assertThat(LocalWork.running(data)).isEmpty();
        rig.startDrivers();
        assertThat(rig.endOf(job)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.SHUT_DOWN, 143);
    }

    private String create(TestLaunch work, ExecutorFolders data) throws Exception {
        Engine engine = PODMAN.engine();
        return engine.create(
                Dialect.PODMAN,
                new ContainerPlanner(PODMAN.settings(), List.of(), folder, true)
                        .plan(
                                work.launch(data),
                                new ContainerLabels(data),
                                engine.image(ImageName.parse(TestEngine.IMAGE)).orElseThrow(),
                                Dialect.PODMAN));
    }

    /** Starts a container that never stops printing, and waits to be killed. */
    static final class Doomed {
        private Doomed() {}

        static TestLaunch counter() {
            return container(TestJob.shell("counter", """
                    n=0
                    until [ -e /weft/checkpoints/release ]; do seq $((n + 1)) $((n + 50)); n=$((n + 50)); sleep 0.05; done
                    echo $n > /weft/checkpoints/last; exit 9
                    """));
        }

        public static void main(String[] args) throws Exception {
            new DriverFixture(Path.of(args[0]), TestEngine.settings(Path.of(args[1])), true).start(counter());
            System.in.read();
        }
    }
}
