package dev.weft.executor.container;

import static dev.weft.executor.TestExecutor.eventually;
import static dev.weft.executor.container.TestLaunch.container;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.TestJob;
import dev.weft.executor.container.engine.ContainerState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What becomes of containers and their output while no executor runs. */
@Tag("slow")
class UnattendedContainersTest {
    @RegisterExtension
    static final TestEngine PODMAN = new TestEngine();

    private static final String IDLE = "echo ready; while :; do sleep 0.05; done";
    private static final Duration LIMIT = Duration.ofSeconds(5);

    private DriverFixture rig;

    @BeforeEach
    void open(@TempDir Path data) throws IOException {
        rig = new DriverFixture(data, PODMAN.settings(), true);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void pastItsLimitAContainerGetsOneSigtermAndThenSigkillAndEndsAsTimedOut() throws Exception {
        TestLaunch polite = rig.start(limited("polite", "trap 'exit 0' TERM; " + IDLE));
        TestLaunch deaf = rig.start(limited("deaf", "trap 'echo term' TERM; " + IDLE));
        TestLaunch quick = rig.start(limited("quick", "echo ready"));
        rig.awaitOutput(polite, "ready");
        rig.awaitOutput(deaf, "ready");
        rig.awaitOutput(quick, "ready");
        rig.closeDrivers();
        try {
            eventually(() -> hasExited(polite) && hasExited(deaf));
        } finally {
            rig.startDrivers();
        }

        assertThat(rig.endOf(polite)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.TIMED_OUT, 0);
        assertThat(rig.endOf(deaf)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.TIMED_OUT, 137);
        assertThat(rig.log(deaf)).isEqualTo("ready\nterm\n");
        assertThat(rig.endOf(quick).outcome()).isEqualTo(Outcome.SUCCEEDED);
        for (TestLaunch job : List.of(polite, deaf, quick)) {
            assertThat(folder(job).resolve(Timekeeper.FOLDER)).doesNotExist();
        }
    }

    @Test
    void aChangedLimitIsTheOneThatHolds() throws Exception {
        TestLaunch freed = rig.start(limited("freed", IDLE));
        rig.awaitOutput(freed, "ready");
        rig.changeTimeLimit(freed, null);
        TestLaunch bound = rig.start(container(TestJob.shell("bound", IDLE)));
        rig.awaitOutput(bound, "ready");
        rig.changeTimeLimit(bound, LIMIT.plusSeconds(2));
        rig.closeDrivers();
        try {
            eventually(() -> hasExited(bound));
            assertThat(hasExited(freed)).isFalse();
        } finally {
            rig.startDrivers();
            rig.driver().stop(freed.id(), Outcome.CANCELLED);
        }

        assertThat(rig.endOf(bound).outcome()).isEqualTo(Outcome.TIMED_OUT);
        assertThat(rig.endOf(freed).outcome()).isEqualTo(Outcome.CANCELLED);
        assertThat(folder(bound)).isDirectoryNotContaining("glob:**/timer-*");
    }

    @Test
    void theLogSaysWhereTheEngineDiscardedOutput() throws Exception {
        TestLaunch job = rig.start(
                container(TestJob.shell("chatty", "echo first; " + DriverFixture.HOLD + "; sleep 1; echo last")));
        rig.awaitOutput(job, "first");
        rig.closeDrivers();
        try (Stream<Path> files = Files.walk(PODMAN.folder().resolve("root/vfs-containers/" + containerOf(job)))) {
            // As Podman does when the file reaches its limit.
            Files.write(files.filter(file -> file.endsWith("ctr.log")).findAny().orElseThrow(), new byte[0]);
            rig.release(job);
            eventually(() -> hasExited(job));
        } finally {
            rig.startDrivers();
        }

        assertThat(rig.endOf(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(rig.log(job)).matches("first\n\n\\[weft: the container engine discarded .*]\nlast\n");
    }

    private static TestLaunch limited(String id, String script) {
        return container(TestJob.shell(id, script).timeLimit(LIMIT));
    }

    private boolean hasExited(TestLaunch job) throws Exception {
        return PODMAN.engine()
                .inspect(containerOf(job))
                .filter(state -> state.phase() != ContainerState.Phase.EXITED)
                .isEmpty();
    }

    private String containerOf(TestLaunch job) {
        return ContainerRecord.read(folder(job)).orElseThrow().container().id();
    }

    private Path folder(TestLaunch job) {
        return rig.data().attempt(DriverFixture.HOST, job.id());
    }
}
