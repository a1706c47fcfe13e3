package dev.weft.executor.gpus;

import static dev.weft.executor.TestExecutor.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Telemetry;
import dev.weft.executor.OnOneHost;
import dev.weft.executor.TestJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("a script that was just written cannot run while another thread's fork holds it open")
class FractionsTest extends OnOneHost {
    private static final String GPU = TestJob.GPUS.get(0);

    @Test
    void fractionsOfOneUserRunTogetherAndAWholeGpuJobWaitsForTheLast() throws IOException {
        TestJob small = TestJob.held("small", 0).fraction(0.3);
        TestJob large = TestJob.held("large", 0).fraction(0.7);
        TestJob whole = TestJob.command("whole", "true");
        executor.assign(small.wanted(), large.wanted(), whole.wanted());
        executor.printedPid(small);
        executor.printedPid(large);

        executor.release(large);
        executor.endOf(large);
        assertThat(executor.folder(whole).resolve("settings")).doesNotExist();

        executor.release(small);
        assertThat(executor.endOf(whole).outcome()).isEqualTo(Outcome.SUCCEEDED);
    }

    @Test
    void aFractionWaitsBesideAnotherUsersOrWhereTooLittleIsLeft() throws IOException {
        TestJob first = TestJob.held("first", 0).fraction(0.25);
        TestJob anns = TestJob.held("anns", 0).fraction(0.25).of("ann");
        TestJob most = TestJob.held("most", 0).fraction(0.75).on(1);
        TestJob tooMuch = TestJob.held("too-much", 0).fraction(0.26).on(1);

        executor.assign(first.wanted(), anns.wanted(), most.wanted(), tooMuch.wanted());

        executor.printedPid(first);
        executor.printedPid(most);
        assertThat(executor.folder(anns)).doesNotExist();
        assertThat(executor.folder(tooMuch)).doesNotExist();
    }

    @Test
    void aFractionIsToldItsShareWhereItsUserHasNotSaidOtherwise() throws IOException {
        TestJob plain = TestJob.command("plain", "env").fraction(0.25);
        TestJob tuned = TestJob.command("tuned", "env")
                .fraction(0.25)
                .env("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "80")
                .env("XLA_CLIENT_MEM_FRACTION", "0.1");

        executor.run(plain);
        executor.run(tuned);

        assertThat(executor.log(plain).lines())
                .contains(
                        "WEFT_GPU_FRACTION=0.25",
                        "WEFT_GPU_MEMORY_BYTES=" + (35_942L << 20),
                        "CUDA_MPS_PINNED_DEVICE_MEM_LIMIT=0=35942M",
                        "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=25",
                        "XLA_PYTHON_CLIENT_MEM_FRACTION=0.242",
                        "TF_FORCE_GPU_ALLOW_GROWTH=true");
        assertThat(executor.log(tuned))
                .contains("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=80")
                .doesNotContain("XLA_PYTHON_CLIENT_MEM_FRACTION");
    }

    @Test
    void onlyTheFractionThatIsKnownToBeOverItsShareIsStopped() throws IOException {
        useStandInForNvidiaSmi();
        TestJob greedy = TestJob.held("greedy", 0).fraction(0.25);
        TestJob exact = TestJob.held("exact", 0).fraction(0.5);
        TestJob unread = TestJob.held("unread", 0).fraction(0.25);
        executor.assign(greedy.wanted(), exact.wanted(), unread.wanted());

        listProcesses(row(executor.printedPid(greedy), "4001")
                + row(executor.printedPid(exact), "8000")
                + row(executor.printedPid(unread), "[N/A]")
                + row(Integer.MAX_VALUE, "9000"));

        End end = executor.endOf(greedy);
        assertThat(end.outcome()).isEqualTo(Outcome.FAILED);
        assertThat(end.detail()).contains("more GPU memory than its share", "4001 MiB", "0.25 of the GPU is 4000 MiB");
        eventually(() -> peakMemory(exact).isPresent());
        assertThat(peakMemory(exact)).contains(8000);
        assertThat(peakMemory(unread)).isEmpty();
        executor.release(exact);
        executor.release(unread);
        assertThat(executor.endOf(exact).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(executor.endOf(unread).outcome()).isEqualTo(Outcome.SUCCEEDED);
    }

    private Optional<Integer> peakMemory(TestJob job) {
        return executor.work(job).map(Work::telemetry).map(Telemetry::peakMemoryMib);
    }

    private static String row(long pid, String mib) {
        return GPU + ", " + pid + ", sh, " + mib + "\n";
    }

    private void listProcesses(String rows) throws IOException {
        Files.move(
                Files.writeString(folder.resolve("draft"), rows),
                folder.resolve("apps"),
                StandardCopyOption.ATOMIC_MOVE);
    }

    private void useStandInForNvidiaSmi() throws IOException {
        listProcesses("");
        Path program = Files.writeString(folder.resolve("nvidia-smi"), """
                #!/bin/sh
                case $1 in *apps*) exec cat "${0%/*}/apps" ;; esac
                echo 'uuid, name, pci.bus_id, memory.total [MiB], memory.used [MiB]'
                echo 'UUID, Tesla T4, 00000000:00:06.0, 16000 MiB, 15000 MiB'
                """.replace("UUID", GPU));
        Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
        executor.stop();
        executor.gpus(new NvidiaSmi(
                        program.toString(),
                        Duration.ofSeconds(30),
                        new GpuInventory(executor.data(), folder.resolve("no-driver"))))
                .start();
    }
}
