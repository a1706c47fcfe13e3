package dev.weft.executor.gpus;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.executor.disk.ExecutorFolders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Isolated("a script that was just written cannot run while another thread's fork holds it open")
@Tag("slow")
class BrokenGpusTest {
    /** Prints the fields that it is asked for, of three GPUs. An inserted script can exit early, or define `cell`. */
    private static final String PROGRAM = """
            #!/bin/bash
            [[ $1 == *apps* ]] && exit
            gpus='1 2 3' fields=${1#*=}
            [[ $3 ]] && gpus=${3: -6:1}
            cell() { false; }
            TROUBLE
            echo "${fields//,/, }"
            for gpu in $gpus; do
              row=
              for field in ${fields//,/ }; do
                row+=", $(cell || case $field in
                  uuid) echo GPU-$gpu ;; name) echo NVIDIA H200 ;; pci.bus_id) echo 00000000:0$gpu:00.0 ;;
                  gpu_recovery_action) echo None ;; mig.*) echo Disabled ;; remapped*) echo No ;;
                  clocks*) echo 0x04 ;; *) echo 0 ;;
                esac)"
              done
              echo "${row#, }"
            done
            """;

    private static final String LOST = "if [[ $gpus == *2* ]]; then echo 'Unable to determine the device handle for GPU"
            + " 0000:02:00.0: GPU is lost.  Reboot the system to recover this GPU'; exit 15; fi";

    private static final String MISMATCH = "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18";

    @TempDir
    Path folder;

    private NvidiaSmi nvidiaSmi;

    @BeforeEach
    void healthy() {
        nvidiaSmi = start(Duration.ofSeconds(30));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            temperature.gpu     | [GPU requires reset] | GPU requires reset
            pci.bus_id          | [GPU is lost]        | GPU is lost
            gpu_recovery_action | Reset                | Reset
            gpu_recovery_action | Drain and Reset      | Drain and Reset
            mig.mode.current    | Enabled              | MIG mode
            """)
    void aCellTakesItsGpuOutOfUseUntilItIsGone(String field, String value, String reason) throws IOException {
        faultsAfter("");
        assertOnlyTheSecond(faultsAfter(cell(field, value)), reason);
        assertThat(faultsAfter("")).containsExactly("", "", "");
    }

    @ParameterizedTest
    @CsvSource({"gpu_recovery_action, [N/A]", "gpu_recovery_action, [Not Supported]", "mig.mode.current, [N/A]"})
    void aGpuThatLacksAFeatureIsHealthy(String field, String value) throws IOException {
        assertThat(faultsAfter(cell(field, value))).containsExactly("", "", "");
    }

    @Test
    void aDriverThatRefusesSomeFieldsIsStillAskedForTheOthers() throws IOException {
        String old = """
                for new in clocks_event_reasons.active gpu_recovery_action; do
                  [[ $fields == *$new* ]] && echo "Field \\"$new\\" is not a valid field to query." && exit 2
                done
                """;
        assertOnlyTheSecond(faultsAfter(old + cell("remapped_rows.failure", "Yes")), "remapped");
        assertThat(nvidiaSmi.gpus()).extracting(Gpu::throttled).containsOnly(true);
    }

    @Test
    void aLostGpuThatFailsTheQueryOfAllLeavesItsNeighboursInUse() throws IOException {
        faultsAfter("");
        for (int reading = 0; reading < 4; reading++) {
            assertOnlyTheSecond(faultsAfter(LOST), "GPU is lost");
        }
        assertThat(nvidiaSmi.gpus()).extracting(Gpu::utilizationPercent).containsExactly(0, null, 0);
        assertThat(faultsAfter("")).containsExactly("", "", "");
    }

    @Test
    void theNeighboursOfAGpuThatWasLostBeforeTheFirstStartAreFoundThroughTheKernel() throws IOException {
        for (String address : List.of("0000:01:00.0", "0000:02:00.0", "0000:03:00.0")) {
            Files.createDirectories(folder.resolve("kernel/" + address));
        }
        assertThat(faultsAfter(LOST)).containsExactly("", "");
        assertThat(nvidiaSmi.gpus()).extracting(Gpu::uuid).containsExactly("GPU-1", "GPU-3");
    }

    @Test
    void aGpuThatHangsTwiceIsOutOfUseAndItsNeighboursAreNot() throws IOException {
        nvidiaSmi = start(Duration.ofSeconds(2));
        faultsAfter("");
        String hang = "[[ $gpus == *2* ]] && exec sleep 600";

        assertThat(faultsAfter(hang)).containsExactly("", "", "");
        assertOnlyTheSecond(faultsAfter(hang), "did not answer");
    }

    @Test
    void threeFailedQueriesInARowTakeEveryGpuOutOfUse() throws IOException {
        for (String trouble : List.of("", MISMATCH, MISMATCH, "", MISMATCH, MISMATCH)) {
            assertThat(faultsAfter(trouble)).containsExactly("", "", "");
        }
        assertThat(faultsAfter(MISMATCH)).hasSize(3).allMatch(fault -> fault.contains("version mismatch"));
        assertThat(faultsAfter("")).containsExactly("", "", "");
    }

    @Test
    void anExecutorThatStartsUnderABrokenDriverKnowsItsGpusAndGivesThemNoWork() throws IOException {
        faultsAfter("");
        nvidiaSmi = start(Duration.ofSeconds(30));

        assertThat(faultsAfter(MISMATCH)).hasSize(3).allMatch(fault -> fault.contains("version mismatch"));
        assertThat(faultsAfter("")).containsExactly("", "", "");
    }

    private NvidiaSmi start(Duration timeout) {
        return new NvidiaSmi(
                folder.resolve("nvidia-smi").toString(),
                timeout,
                new GpuInventory(new ExecutorFolders(folder), folder.resolve("kernel")));
    }

    private static String cell(String field, String value) {
        return "cell() { [[ $gpu == 2 && $field == %s ]] && echo '%s'; }".formatted(field, value);
    }

    private List<String> faultsAfter(String trouble) throws IOException {
        Path program = Files.writeString(folder.resolve("nvidia-smi"), PROGRAM.replace("TROUBLE", trouble));
        Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
        nvidiaSmi.refresh();
        return nvidiaSmi.gpus().stream()
                .map(gpu -> gpu.fault() == null ? "" : gpu.fault())
                .toList();
    }

    private static void assertOnlyTheSecond(List<String> faults, String reason) {
        assertThat(faults).hasSize(3).startsWith("").endsWith("");
        assertThat(faults.get(1)).contains(reason);
    }
}
