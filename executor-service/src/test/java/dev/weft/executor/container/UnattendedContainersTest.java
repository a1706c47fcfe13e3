package dev.weft.executor.container;

import static dev.weft.executor.TestExecutor.eventually;
import static dev.weft.executor.container.Work.container;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.Job;
import dev.weft.executor.container.engine.ContainerState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What becomes of containers and their output while no executor runs. */
class UnattendedContainersTest {
    @RegisterExtension
    static final Podman PODMAN = new Podman();

    private static final String IDLE = "echo ready; while :; do sleep 0.05; done";
    private static final Duration LIMIT = Duration.ofSeconds(5);

    private Rig rig;

    @BeforeEach
    void open(@TempDir Path data) throws IOException {
        rig = new Rig(data, PODMAN.settings(), true);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void pastItsLimitAContainerGetsOneSigtermAndThenSigkillAndEndsAsTimedOut() throws Exception {
        Work polite = rig.start(limited("polite", "trap 'exit 0' TERM; " + IDLE));
        Work deaf = rig.start(limited("deaf", "trap 'echo term' TERM; " + IDLE));
        Work quick = rig.start(limited("quick", "echo ready"));
        rig.awaitOutput(polite, "ready");
        rig.awaitOutput(deaf, "ready");
        rig.awaitOutput(quick, "ready");
        rig.goAway();
        try {
            eventually(() -> hasExited(polite) && hasExited(deaf));
        } finally {
            rig.comeBack();
        }

        assertThat(rig.endOf(polite)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.TIMED_OUT, 0);
        assertThat(rig.endOf(deaf)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.TIMED_OUT, 137);
        assertThat(rig.log(deaf)).isEqualTo("ready\nterm\n");
        assertThat(rig.endOf(quick).outcome()).isEqualTo(Outcome.SUCCEEDED);
        for (Work job : List.of(polite, deaf, quick)) {
            assertThat(folder(job).resolve(Timekeeper.FOLDER)).doesNotExist();
        }
    }

    @Test
    void theLogSaysWhereTheEngineDiscardedOutput() throws Exception {
        Work job = rig.start(container(Job.shell("chatty", "echo first; " + Rig.HOLD + "; sleep 1; echo last")));
        rig.awaitOutput(job, "first");
        rig.goAway();
        try (Stream<Path> files = Files.walk(PODMAN.folder().resolve("root/vfs-containers/" + containerOf(job)))) {
            // As Podman does when the file reaches its limit.
            Files.write(files.filter(file -> file.endsWith("ctr.log")).findAny().orElseThrow(), new byte[0]);
            rig.release(job);
            eventually(() -> hasExited(job));
        } finally {
            rig.comeBack();
        }

        assertThat(rig.endOf(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(rig.log(job)).matches("first\n\n\\[weft: the container engine discarded .*]\nlast\n");
    }

    private static Work limited(String id, String script) {
        return container(Job.shell(id, script).timeLimit(LIMIT));
    }

    private boolean hasExited(Work job) throws Exception {
        return PODMAN.engine()
                .inspect(containerOf(job))
                .filter(state -> state.phase() != ContainerState.Phase.EXITED)
                .isEmpty();
    }

    private String containerOf(Work job) {
        return Claim.read(folder(job)).orElseThrow().container().id();
    }

    private Path folder(Work job) {
        return rig.data().attempt(Rig.HOST, job.id());
    }
}
