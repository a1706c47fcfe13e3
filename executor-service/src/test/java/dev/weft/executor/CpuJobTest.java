package dev.weft.executor;

import static dev.weft.executor.TestExecutor.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.process.ProcessSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class CpuJobTest extends OnOneHost {
    private static final String CORES_THEN_HOLD =
            "grep Cpus_allowed_list /proc/self/status; until [ -e release ]; do sleep 0.02; done";

    @Test
    void aCpuJobIsToldOfNoGpuAndIsHeldToOneCore() throws IOException {
        executor.stop();
        executor.pretendHosts(2).start();
        TestJob job = TestJob.shell(
                        "job",
                        "echo \"[${CUDA_VISIBLE_DEVICES-unset}]\" $NVIDIA_VISIBLE_DEVICES $WEFT_GPU_COUNT"
                                + " $OMP_NUM_THREADS $WEFT_MEMORY_BYTES; env -u OMP_NUM_THREADS nproc")
                .on();

        assertThat(executor.run(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(executor.log(job).lines()).containsExactly("[] void 0 1 1073741824", "1");
    }

    @Test
    void aCpuJobSeesNoFileOfTheDriver() throws IOException {
        assumeTrue(executor.makesSandboxes(), "needs namespaces");
        Path machine = folder.resolve("machine");
        for (String device : List.of("nvidia0", "nvidiactl", "dxg")) {
            Files.createFile(Files.createDirectories(machine.resolve("dev")).resolve(device));
        }
        executor.stop();
        executor.processes(new ProcessSettings(true, TestExecutor.GRACE, Long.MAX_VALUE, List.of(), 1, null, machine))
                .start();
        TestJob onCpu = TestJob.command("cpu", "ls", "/dev").on();
        TestJob onGpu = TestJob.command("gpu", "ls", "/dev");

        executor.run(onCpu);
        executor.run(onGpu);

        assertThat(executor.log(onCpu)).contains("null").doesNotContain("nvidia", "dxg");
        assertThat(executor.log(onGpu)).contains("nvidiactl", "dxg");
    }

    @Test
    void aGpuJobGetsTheCoresThatItNames() throws IOException {
        assumeTrue(Runtime.getRuntime().availableProcessors() >= 2, "needs two cores");
        TestJob job = TestJob.shell("job", "echo $OMP_NUM_THREADS $(env -u OMP_NUM_THREADS nproc)")
                .cpus(2);

        executor.run(job);

        assertThat(executor.log(job)).isEqualTo("2 2\n");
    }

    @Test
    void aRestartedExecutorStillKnowsWhichCoresAreTaken() throws IOException {
        assumeTrue(Runtime.getRuntime().availableProcessors() >= 2, "needs two cores");
        TestJob first = TestJob.shell("first", CORES_THEN_HOLD).on();
        TestJob second = TestJob.shell("second", CORES_THEN_HOLD).on();
        executor.assign(first.wanted());
        eventually(() -> executor.log(first).contains("\n"));

        executor.stop();
        executor.start();
        executor.assign(first.wanted(), second.wanted());

        eventually(() -> executor.log(second).contains("\n"));
        assertThat(executor.log(second)).matches("\\S+\\s+\\d+\n").isNotEqualTo(executor.log(first));
    }
}
