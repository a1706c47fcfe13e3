package dev.weft.platform;

import java.time.Duration;

/**
 * Decides how long a worker pauses between batches, so that records accumulate. A transaction costs far more than a
 * record in it, so under load a worker that never paused would spend the CPU on batches of one or two. At a low rate
 * there is no pause, since it would only delay the next record.
 */
final class BatchPacer {
    private static final double BUSY_RECORDS_PER_SECOND = 100;
    /** The rate is a mean over about this long. */
    private static final double MEMORY_SECONDS = 0.5;

    /** The pause is this many times as long as the batch took. */
    private static final int REST_MULTIPLE = 4;

    private static final Duration MAX_REST = Duration.ofMillis(100);

    private double recordsPerSecond;
    private long lastEndNanos;

    Duration restAfter(int records, long startNanos, long endNanos) {
        double seconds = Math.max(0, endNanos - lastEndNanos) / 1e9;
        recordsPerSecond = recordsPerSecond * Math.exp(-seconds / MEMORY_SECONDS) + records / MEMORY_SECONDS;
        lastEndNanos = endNanos;
        return recordsPerSecond < BUSY_RECORDS_PER_SECOND
                ? Duration.ZERO
                : Duration.ofNanos(Math.min(REST_MULTIPLE * (endNanos - startNanos), MAX_REST.toNanos()));
    }
}
