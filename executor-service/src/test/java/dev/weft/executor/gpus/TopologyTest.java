package dev.weft.executor.gpus;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.Isolation;
import dev.weft.executor.work.HostResources;
import dev.weft.executor.work.ResourceShare;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two nodes of four cores, each core with threads n and n + 8, and two GPUs on each node. */
class TopologyTest {
    private static final List<String> GPUS = List.of("a", "b", "c", "d");
    private static final Map<String, String> BUS_IDS =
            Map.of("a", "00000000:0A:00.0", "b", "00000000:0B:00.0", "c", "00000001:8A:00.0", "d", "00000001:8B:00.0");

    @TempDir
    Path root;

    @BeforeEach
    void describeMachine() throws IOException {
        for (int cpu = 0; cpu < 16; cpu++) {
            write("sys/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list", cpu % 8 + "," + (cpu % 8 + 8));
        }
        for (String device : List.of("0000:0a", "0000:0b", "0001:8a", "0001:8b")) {
            write(
                    "sys/bus/pci/devices/" + device + ":00.0/local_cpulist",
                    device.startsWith("0000") ? "4-7,12-15" : "0-3,8-11");
        }
    }

    @Test
    void eachGpuBringsWholeCoresOfItsNodeAndAnExclusiveJobGetsAll() throws IOException {
        HostResources machine = machine("0-15");
        assertThat(cpusets(machine)).containsExactly("4,5,12,13", "6,7,14,15", "0,1,8,9", "2,3,10,11");
        assertThat(machine.shareOf(List.of("a", "b"), Isolation.SHARED).memoryBytes())
                .isEqualTo(machine.memoryBytes() / 4 * 2);
        ResourceShare all = machine.shareOf(List.of("a"), Isolation.EXCLUSIVE);
        assertThat(all.cpus()).hasSize(16);
        assertThat(all.memoryBytes()).isEqualTo(machine.memoryBytes());
    }

    @Test
    void sharesStayWithinTheExecutorsAffinityAndAreNeverEmpty() throws IOException {
        assertThat(cpusets(machine("0-3"))).containsExactly("0", "1", "2", "3");
        assertThat(cpusets(machine("1,5"))).containsExactly("5", "5", "1", "1");
    }

    private HostResources machine(String allowed) throws IOException {
        write("proc/self/status", "Name:\tjava\nCpus_allowed:\tffff\nCpus_allowed_list:\t" + allowed);
        return new Topology(root).machine(GPUS, BUS_IDS::get);
    }

    private static List<String> cpusets(HostResources machine) {
        return GPUS.stream()
                .map(gpu -> machine.shareOf(List.of(gpu), Isolation.SHARED).cpuset())
                .toList();
    }

    private void write(String file, String line) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), line + "\n");
    }
}
