package dev.weft.platform;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class BatchPacerTest {
    private final BatchPacer pace = new BatchPacer();
    private long now = -Duration.ofDays(1).toNanos();

    /** The pause after the last of the batches that come 50 ms apart for five seconds. */
    private Duration restAt(int recordsPerSecond, Duration work) {
        Duration rest = Duration.ZERO;
        for (int batch = 0; batch < 100; batch++) {
            now += Duration.ofMillis(50).toNanos();
            rest = pace.restAfter(recordsPerSecond / 20, now - work.toNanos(), now);
        }
        return rest;
    }

    @Test
    void aWorkerRestsOnlyWhileRecordsComeFast() {
        assertThat(restAt(60, Duration.ofMillis(5))).isZero();
        assertThat(restAt(300, Duration.ofMillis(5))).hasMillis(20);
        assertThat(restAt(300, Duration.ofMillis(40))).hasMillis(100);
        assertThat(restAt(60, Duration.ofMillis(5))).isZero();
    }
}
