package dev.weft.executor.container;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.container.engine.ContainerState;
import dev.weft.executor.container.engine.EngineException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Container exits that the tests' real engine cannot be made to produce. */
class ContainerExitsTest {
    @TempDir
    Path folder;

    @Test
    void anExitCodeFromBeforeARebootIsTrustedAndOneMadeUpAfterItIsNot() {
        assertThat(end("earlier", 0, false, Instant.EPOCH).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(end("earlier", 0, false, Instant.now()).outcome()).isEqualTo(Outcome.LOST);
        assertThat(end("earlier", 0, false, null).outcome()).isEqualTo(Outcome.LOST);
    }

    @Test
    void runningOutOfMemoryIsNamedAndDockersInitIsUnderstood() throws IOException {
        assertThat(end(ContainerExits.bootId(), 137, true, Instant.now()).detail())
                .contains("out of memory", "limit of 2G");
        Files.writeString(folder.resolve("log"), "[FATAL tini (7)] exec ./train failed: Permission denied\n");
        assertThat(end(ContainerExits.bootId(), 126, false, Instant.now()))
                .extracting(End::outcome, End::exitCode, End::blame)
                .containsExactly(Outcome.LAUNCH_FAILED, 126, Blame.JOB_FOR_GOOD);
    }

    @Test
    void aFullDiskIsTheHostsFaultAndABadImageTheJobs() {
        EngineException full = new EngineException(500, "write /var/lib/x: no space left on device");
        assertThat(LaunchFailure.ofPull("x", full).end().blame()).isEqualTo(Blame.HOST);
        assertThat(LaunchFailure.ofStart(full).end().blame()).isEqualTo(Blame.HOST);
        assertThat(LaunchFailure.ofStart(new EngineException(400, "no command specified"))
                        .end()
                        .blame())
                .isEqualTo(Blame.JOB_FOR_GOOD);
    }

    private End end(String bootId, int code, boolean outOfMemory, Instant finishedAt) {
        return ContainerExits.of(
                ContainerRecord.NONE,
                new ContainerRecord.Container("", "", bootId, 0, null, Duration.ZERO, 2L << 30, null, null),
                new ContainerState(
                        ContainerState.Phase.EXITED, 0, code, outOfMemory, null, finishedAt, List.of(), false),
                folder.resolve("log"));
    }
}
