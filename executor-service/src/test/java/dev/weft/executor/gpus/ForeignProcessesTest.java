package dev.weft.executor.gpus;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.contracts.bus.HostReport.Work;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ForeignProcessesTest {
    private static final List<GpuProcess> PYTHON = List.of(new GpuProcess("GPU-a", 623, "python3", null));

    private final ForeignProcesses foreign = new ForeignProcesses(List.of("nvidia-cuda-mps-server", null));

    @Test
    void aProcessOnAFreeGpuIsAFaultUntilItLeaves() {
        faultAfter(PYTHON);
        assertThat(faultAfter(PYTHON)).contains("623", "python3", null);
        assertThat(faultAfter(PYTHON, "late")).isNotNull();
        assertThat(faultAfter(List.of())).isNull();
    }

    @Test
    void aJobsOwnProcessIsNoFaultThoughItIsListedJustAfterTheEnd() {
        assertThat(faultAfter(PYTHON, "job")).isNull();
        assertThat(faultAfter(PYTHON, "job")).isNull();
        assertThat(faultAfter(PYTHON)).isNull();
    }

    @Test
    void aProcessThatOutlastsItsJobIsAFaultUnderTheNextJob() {
        faultAfter(PYTHON, "first");
        faultAfter(PYTHON, "second");
        assertThat(faultAfter(PYTHON, "second")).isNotNull();
    }

    @Test
    void aToleratedProgramIsNoFault() {
        List<GpuProcess> mps = List.of(new GpuProcess("GPU-a", 9, "/usr/bin/nvidia-cuda-mps-server", null));
        faultAfter(mps);
        assertThat(faultAfter(mps)).isNull();
    }

    private String faultAfter(List<GpuProcess> processes, String... holders) {
        foreign.review(
                processes,
                Stream.of(holders)
                        .map(job -> new Work(new AttemptId(job, 1), List.of("GPU-a"), null, null, null, null, null))
                        .toList());
        return foreign.marked(List.of(Gpu.unread("GPU-a", "T4"))).get(0).fault();
    }
}
