package dev.weft.executor.gpus;

import static dev.weft.executor.TestExecutor.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.GpuIds;
import dev.weft.contracts.json.Json;
import dev.weft.executor.TestJob;
import dev.weft.executor.container.Containers;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.hosts.HostSettings;
import dev.weft.executor.hosts.ManagedHost;
import dev.weft.executor.hosts.ManagedHosts;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.work.SecretSource;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

@Isolated("a script that was just written cannot run while another thread's fork holds it open")
class NvidiaSmiTest {
    private static final String H200 = "GPU-4cfb2329-2944-7c4f-9e61-d3bd4e4938fd";
    private static final String HEADER =
            "uuid, name, pci.bus_id, memory.total [MiB], memory.used [MiB], utilization.gpu [%], temperature.gpu, power.draw [W]\n";
    private static final String A = "GPU-a, Tesla T4, 00000000:0A:00.0, 15360 MiB, 1 MiB, 2 %, 30, 9.50 W\n";
    private static final String B =
            "GPU-b, Tesla T4, 00000000:3B:00.0, [Insufficient Permissions], [N/A], [Not Supported], N/A, [Unknown Error]\n";

    @TempDir
    Path folder;

    @Test
    void aRepeatedHeadingOrAnEndlessNumberCostsOnlyThatReading() {
        assertThat(NvidiaSmiTable.parse("uuid, name, name, power.draw [W]\nGPU-a, T4, T4, " + "9".repeat(400) + " W"))
                .containsExactly(Gpu.unread("GPU-a", "T4"));
    }

    @Test
    void realCapturesAreRead() throws IOException {
        assertThat(NvidiaSmiTable.parse(capture("busy")))
                .containsExactly(new Gpu(H200, "NVIDIA H200", 93, 975, 143771, 687.11, 66, true, null));
        assertThat(NvidiaSmiTable.parse(capture("idle")))
                .containsExactly(new Gpu(H200, "NVIDIA H200", 0, 0, 143771, 122.34, 47, false, null));
        assertThat(NvidiaSmiTable.busIds(capture("idle"))).containsEntry(H200, "00000000:00:06.0");
        assertThat(NvidiaSmiTable.processes(capture("busy", "$ nvidia-smi --query-compute-apps")))
                .containsExactly(new GpuProcess(H200, 623, "python3", 966));
        assertThat(NvidiaSmiTable.processes(capture("idle", "$ nvidia-smi --query-compute-apps")))
                .isEmpty();
    }

    @Test
    void anUncorrectedErrorIsAFaultThatAFailedQueryDoesNotClear() throws IOException {
        String table = capture("busy").replace("Default, 0,", "Default, 2,");
        NvidiaSmi nvidiaSmi = nvidiaSmi(fake(printing(table)), Duration.ofSeconds(30));
        nvidiaSmi.refresh();
        fake("exit 18");
        nvidiaSmi.refresh();
        assertThat(nvidiaSmi.gpus().get(0).fault()).contains("ECC", "2");
        assertThat(NvidiaSmiTable.parse(table.replace("Default, 2,", "Default, [N/A],"))
                        .get(0)
                        .fault())
                .isNull();
    }

    @Test
    void aDriverThatLacksAFieldIsAskedForLess() throws IOException {
        String refusal = "echo 'Field \"x\" is not a valid field to query.'; exit 2";
        NvidiaSmi nvidiaSmi = nvidiaSmi(
                fake("case $1 in *clocks*) " + refusal + ";; esac; " + printing(HEADER + A)), Duration.ofSeconds(30));
        nvidiaSmi.refresh();
        assertThat(nvidiaSmi.gpus()).extracting(Gpu::uuid).containsExactly("GPU-a");
    }

    @Test
    void aHostsFirstReportShowsAForeignProcess() throws IOException {
        ExecutorFolders data = new ExecutorFolders(folder);
        String program = fake(
                "case $1 in *apps*) echo 'GPU-b, 623, python3, [N/A]';; *) " + printing(HEADER + A + B) + ";; esac");
        try (ManagedHosts hosts = hosts(data)) {
            hosts.addReal("host", nvidiaSmi(program, Duration.ofSeconds(30)));
            assertThat(hosts.all().get(0).gpus())
                    .extracting(gpu -> gpu.fault() != null)
                    .containsExactly(false, true);
        }
    }

    @ParameterizedTest
    @CsvSource({"UUID, GPU-b", "INDEX, 1"})
    void aJobSeesTheCardRecordedForItThoughNvidiaSmiListsThatOneFirst(GpuIds ids, String seen) throws IOException {
        ExecutorFolders data = new ExecutorFolders(folder);
        String program = fake("case $1 in *apps*) ;; *) " + printing(HEADER + B + A) + ";; esac");
        boolean renumbered = ids == GpuIds.INDEX
                && new Supervisor(data, Duration.ZERO, Map.of()).whyNoSandbox().isEmpty();
        Assignment job = TestJob.command("job", "printenv", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")
                .gpuIds(ids)
                .wanted();
        ObjectNode onB = Json.MAPPER.valueToTree(job);
        onB.putArray("gpus").add("GPU-b");
        try (ManagedHosts hosts = hosts(data)) {
            hosts.addReal("host-1", nvidiaSmi(program, Duration.ofSeconds(30)));
            ManagedHost host = hosts.all().get(0);
            host.start(() -> {});
            host.offer(new AssignmentSet(
                    "host-1",
                    host.snapshot().journalId(),
                    new SetVersion(1, 1),
                    List.of(Json.MAPPER.treeToValue(onB, Assignment.class))));
            host.caughtUp();
            eventually(() -> host.snapshot().attempts().stream().anyMatch(work -> work.end() != null));
        }
        assertThat(data.log("host-1", job.id())).hasContent((renumbered ? "0" : seen) + "\nPCI_BUS_ID\n");
    }

    private static ManagedHosts hosts(ExecutorFolders data) throws IOException {
        return new ManagedHosts(
                data,
                new Supervisor(data, Duration.ZERO, Map.of()),
                Containers.off(data),
                SecretSource.NONE,
                HostSettings.DEFAULTS);
    }

    @Test
    void gpusComeInPciOrderAndWhatCannotBeReadIsUnknown() {
        assertThat(NvidiaSmiTable.parse(HEADER + B + A))
                .containsExactly(new Gpu("GPU-a", "Tesla T4", 2, 1, 15360, 9.5, 30, null, null), unread("GPU-b"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"exec sleep 600", "echo 'Failed to initialize NVML'; exit 18"})
    void aHangOrAFailureKeepsTheGpusWithoutReadingsUntilItPasses(String fault) throws IOException {
        NvidiaSmi nvidiaSmi = nvidiaSmi(fake(printing(HEADER + A)), Duration.ofSeconds(1));
        nvidiaSmi.refresh();
        fake(fault);
        nvidiaSmi.refresh();
        assertThat(nvidiaSmi.gpus()).containsExactly(unread("GPU-a"));
        assertThat(nvidiaSmi.problem()).isPresent();
        fake(printing(HEADER + A));
        nvidiaSmi.refresh();
        assertThat(nvidiaSmi.gpus()).extracting(Gpu::powerWatts).containsExactly(9.5);
    }

    @Test
    void aGpuThatVanishesIsAbsent() throws IOException {
        NvidiaSmi nvidiaSmi = nvidiaSmi(fake(printing(HEADER + A + B)), Duration.ofSeconds(30));
        nvidiaSmi.refresh();
        fake(printing(HEADER + "Unable to determine the device handle for GPU0: Unknown Error\n" + B) + "; exit 15");
        nvidiaSmi.refresh();
        assertThat(nvidiaSmi.gpus()).extracting(Gpu::uuid).containsExactly("GPU-b");
        fake("echo No devices were found; exit 6");
        nvidiaSmi.refresh();
        assertThat(nvidiaSmi.gpus()).isEmpty();
    }

    @Test
    void aHostWithoutGpusIsRefusedWithAdvice() throws IOException {
        ExecutorFolders data = new ExecutorFolders(folder);
        NvidiaSmi missing = nvidiaSmi(folder.resolve("missing").toString(), Duration.ofSeconds(30));
        try (ManagedHosts hosts = new ManagedHosts(
                data,
                new Supervisor(data, Duration.ZERO, Map.of()),
                Containers.off(data),
                SecretSource.NONE,
                HostSettings.DEFAULTS)) {
            assertThatThrownBy(() -> hosts.addReal("host", missing))
                    .hasMessageContainingAll("found no GPU", "pretend-hosts");
        }
    }

    private static Gpu unread(String uuid) {
        return Gpu.unread(uuid, "Tesla T4");
    }

    private static String printing(String output) {
        return "printf %s '" + output + "'";
    }

    private String fake(String script) throws IOException {
        Path program = Files.writeString(folder.resolve("nvidia-smi"), "#!/bin/sh\n" + script + "\n");
        return Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"))
                .toString();
    }

    /** A capture holds several commands with their output. This is the output of the query that has a header. */
    private static String capture(String name) throws IOException {
        return capture(name, "index, uuid");
    }

    private static String capture(String name, String from) throws IOException {
        try (InputStream file = NvidiaSmiTest.class.getResourceAsStream("nvidia-smi-" + name + ".txt")) {
            String all = new String(file.readAllBytes(), UTF_8);
            int start = all.indexOf(from);
            return all.substring(start, all.indexOf("[exit", start));
        }
    }

    private NvidiaSmi nvidiaSmi(String program, Duration timeout) {
        var inventory = new GpuInventory(new ExecutorFolders(folder.resolve("inventory")), folder.resolve("kernel"));
        return new NvidiaSmi(program, timeout, inventory);
    }
}
