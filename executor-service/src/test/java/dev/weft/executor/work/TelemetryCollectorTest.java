package dev.weft.executor.work;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.contracts.jobs.Telemetry;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TelemetryCollectorTest {
    @Test
    void aJobsReadingsAreThoseOfItsOwnGpusAndAnUnknownOneIsNotZero() {
        Work job = running("job", "a", "b");
        List<Work> work = List.of(job, running("other", "c"));
        TelemetryCollector meters = new TelemetryCollector("host");
        meters.follow(work);
        for (int reading = 0; reading < 40; reading++) {
            meters.read(
                    work,
                    List.of(
                            gpu("a", 90, 1000 + reading, reading < 10),
                            gpu("b", 0, 5, false),
                            gpu("c", 100, 9999, true)),
                    Map.of());
        }
        meters.read(work, List.of(Gpu.unread("a", "T4"), Gpu.unread("b", "T4")), Map.of());
        assertThat(meters.withTelemetry(job).telemetry())
                .isEqualTo(new Telemetry("host", null, 45.0, 1039, 200.0, 25.0, List.of("b"), List.of("other")));
    }

    private static Work running(String job, String... gpus) {
        return new Work(new AttemptId(job, 1), List.of(gpus), Instant.EPOCH, null, null, null, null);
    }

    private static Gpu gpu(String uuid, int percent, int mib, boolean throttled) {
        return new Gpu(uuid, "T4", percent, mib, 16000, 100.0, 50, throttled, null);
    }
}
