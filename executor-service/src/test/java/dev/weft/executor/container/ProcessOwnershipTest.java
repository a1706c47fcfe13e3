package dev.weft.executor.container;

import static dev.weft.executor.TestExecutor.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.executor.TestJob;
import dev.weft.executor.gpus.ForeignProcesses;
import dev.weft.executor.gpus.GpuProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real processes on the GPU of a running job. */
class ProcessOwnershipTest {
    @RegisterExtension
    static final TestEngine PODMAN = new TestEngine();

    @TempDir
    Path data;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aJobsOwnProcessIsNotForeignThoughItHasDroppedItsVariables(boolean inContainer) throws IOException {
        String seconds = "86400." + ProcessHandle.current().pid() + (inContainer ? 1 : 2);
        TestJob command = TestJob.command("own", "env", "-i", "sleep", seconds);
        try (var rig = new DriverFixture(data, PODMAN.settings(), true)) {
            TestLaunch job = rig.start(inContainer ? TestLaunch.container(command) : TestLaunch.process(command));
            eventually(() -> sleeper(seconds).isPresent());
            long pid = sleeper(seconds).orElseThrow();

            assertThat(faultUnder(job, pid, "sleep")).isNull();
            assertThat(faultUnder(TestLaunch.process(TestJob.command("neighbour")), pid, "sleep"))
                    .isNotNull();
        }
    }

    @Test
    void aForeignProcessIsAFaultWhileTheJobRunsUnlessItsPidIsOfAnotherNamespace() throws IOException {
        Process stranger = new ProcessBuilder("sleep", "600").start();
        try {
            TestLaunch job = TestLaunch.process(TestJob.command("disturbed"));

            assertThat(faultUnder(job, stranger.pid(), "sleep")).contains("process " + stranger.pid());
            assertThat(faultUnder(job, stranger.pid(), "python3")).isNull();
        } finally {
            stranger.destroyForcibly();
        }
    }

    private static String faultUnder(TestLaunch job, long pid, String program) {
        var foreign = new ForeignProcesses(List.of());
        var holder = new HostReport.Work(job.id(), List.of("GPU-a"), null, null, null, null, null);
        for (int reading = 0; reading < 2; reading++) {
            foreign.review(List.of(new GpuProcess("GPU-a", pid, program, null)), List.of(holder));
        }
        return foreign.marked(List.of(Gpu.unread("GPU-a", "T4"))).get(0).fault();
    }

    private static Optional<Long> sleeper(String seconds) {
        return ProcessHandle.allProcesses()
                .map(ProcessHandle::pid)
                .filter(pid -> {
                    try {
                        return Files.readString(Path.of("/proc/" + pid + "/cmdline"))
                                .equals("sleep\0" + seconds + "\0");
                    } catch (IOException gone) {
                        return false;
                    }
                })
                .findAny();
    }
}
