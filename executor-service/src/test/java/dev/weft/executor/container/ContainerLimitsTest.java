package dev.weft.executor.container;

import static dev.weft.executor.TestExecutor.eventually;
import static dev.weft.executor.container.TestLaunch.container;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.TestJob;
import dev.weft.executor.memory.MemoryLimits;
import dev.weft.executor.work.Driver;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ContainerLimitsTest {
    @RegisterExtension
    static final TestEngine PODMAN = new TestEngine();

    @Test
    void aCpuJobHasNoGpuAndIsKilledOverItsMemoryThoughTheEngineAllowsMore(@TempDir Path folder) throws IOException {
        try (var rig = new DriverFixture(folder, PODMAN.settings(), false)) {
            TestLaunch job = rig.start(container(TestJob.shell("job", """
                            echo "[${CUDA_VISIBLE_DEVICES-unset}]" $NVIDIA_VISIBLE_DEVICES
                            dd if=/dev/zero bs=60M count=1 | sleep 600
                            """).on().memory("40M")));
            var limits = new MemoryLimits(rig.data(), DriverFixture.HOST);

            eventually(() -> {
                limits.checkMemory(List.of(job.assignment()), DriverKind.CONTAINER);
                return rig.status(job) instanceof Driver.Ended;
            });

            End end = rig.endOf(job);
            assertThat(end).extracting(End::outcome, End::exitCode).containsExactly(Outcome.FAILED, 137);
            assertThat(end.detail()).contains("memory limit of 40M");
            assertThat(rig.log(job)).startsWith("[] void\n");
        }
    }
}
