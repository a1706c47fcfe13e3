package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

/**
 * A user no longer wants a job, or a {@link JobHeld held} one will never be released. This may overtake the job's
 * submission.
 */
public record JobCancelled(String pool, String jobId) implements PoolMessage.ToAllocator {
    public JobCancelled {
        requireNonNull(pool, "pool");
        requireNonNull(jobId, "jobId");
    }
}
