package dev.weft.executor.gpus;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.OnOneHost;
import dev.weft.executor.TestJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class NoGpusTest extends OnOneHost {
    @Test
    void aHostWithoutGpusReportsItsOwnCoresAndRunsCpuJobs() throws IOException {
        executor.stop();
        executor.cpuOnly().start();

        assertThat(executor.host().gpus()).isEmpty();
        assertThat(executor.host().capacity().cpus())
                .isGreaterThanOrEqualTo(Runtime.getRuntime().availableProcessors());
        assertThat(executor.run(TestJob.command("job", "true").on()).outcome()).isEqualTo(Outcome.SUCCEEDED);
    }

    @Test
    void aCardWithoutItsDriverIsFoundAndOtherDevicesAreNotTakenForOne() throws IOException {
        Topology machine = new Topology(folder);
        plugIn("0000:00:02.0", "0x8086", "0x030000");
        plugIn("0000:00:03.0", "0x10de", "0x060400");
        assertThat(machine.hasNvidiaCard()).isFalse();

        plugIn("0000:00:06.0", "0x10de", "0x030200");
        assertThat(machine.hasNvidiaCard()).isTrue();
    }

    private void plugIn(String address, String vendor, String kind) throws IOException {
        Path device = Files.createDirectories(folder.resolve("sys/bus/pci/devices/" + address));
        Files.writeString(device.resolve("vendor"), vendor + "\n");
        Files.writeString(device.resolve("class"), kind + "\n");
    }
}
