package dev.weft.scheduling.pool;

import java.time.Duration;
import java.time.Instant;

/**
 * What a job brings to the queue from its earlier attempts.
 *
 * @param queuedAt when it last joined the queue
 * @param waited how long it had waited before that
 * @param gpuHoursDone the work that it will not have to do again
 * @param saveTime how long a checkpoint takes it
 */
public record EarlierAttempts(Instant queuedAt, Duration waited, double gpuHoursDone, Duration saveTime) {
    /** What a checkpoint is taken to cost until one has been measured. */
    public static final Duration USUAL_SAVE_TIME = Duration.ofMinutes(1);

    public static EarlierAttempts none(Instant submittedAt) {
        return new EarlierAttempts(submittedAt, Duration.ZERO, 0, USUAL_SAVE_TIME);
    }
}
