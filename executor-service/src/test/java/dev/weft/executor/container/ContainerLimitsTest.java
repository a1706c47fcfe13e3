package dev.weft.executor.container;

import static dev.weft.executor.TestExecutor.eventually;
import static dev.weft.executor.container.TestLaunch.container;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.TestJob;
import dev.weft.executor.memory.FreeMemory.Reading;
import dev.weft.executor.memory.MemoryGuard;
import dev.weft.executor.memory.MemoryLimits;
import dev.weft.executor.process.AttemptFolder;
import dev.weft.executor.process.AttemptMemory;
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

    @Test
    void inAShortageTheContainerFurthestOverItsShareIsKilled(@TempDir Path folder) throws IOException {
        try (var rig = new DriverFixture(folder, PODMAN.settings(), true)) {
            List<TestLaunch> jobs = List.of(
                    rig.start(holding("within", 50).share(100 << 20)),
                    rig.start(holding("over", 20).share(10 << 20)),
                    rig.start(holding("furthest", 40).share(10 << 20)));
            jobs.forEach(job -> eventually(() -> rig.log(job).contains("full")));
            List<AttemptMemory> attempts = jobs.stream()
                    .map(job -> new AttemptMemory(new AttemptFolder(rig.data(), DriverFixture.HOST, job.id())))
                    .toList();
            var shortage = new Reading(10 << 20, 1 << 30);
            var killed = attempts.get(2);

            try (var guard = new MemoryGuard(() -> List.of(shortage), () -> attempts)) {
                guard.check();
            }

            assertThat(attempts).filteredOn(AttemptMemory::isStoppedForMemory).containsExactly(killed);
            End end = rig.endOf(jobs.get(2));
            assertThat(end).extracting(End::outcome, End::exitCode).containsExactly(Outcome.FAILED, 137);
            assertThat(end.detail()).containsPattern("short of memory.* used 4\\d MiB.* share is 10 MiB");
        }
    }

    /** dd fills its buffer, and keeps it while nobody reads on. */
    private static TestLaunch holding(String id, int mib) {
        return container(TestJob.shell(
                        id, "dd if=/dev/zero bs=" + mib + "M count=1 | { head -c 1 >/dev/null; echo full; sleep 600; }")
                .on());
    }
}
