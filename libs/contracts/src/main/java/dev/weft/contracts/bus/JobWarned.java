package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.jobs.Reason;

/**
 * Something that a job's owner should hear of, though the job's state has not changed. Admission makes an event of it.
 *
 * @param jobId a job's or an array's
 * @param cause tells the job's warnings apart. Only the first with each cause becomes an event, so a new leader may send
 *     again what the old one sent.
 */
public record JobWarned(String pool, String jobId, String cause, Reason warning) implements PoolMessage.Decision {
    public JobWarned {
        requireNonNull(pool, "pool");
        requireNonNull(jobId, "jobId");
        requireNonNull(cause, "cause");
        requireNonNull(warning, "warning");
    }
}
