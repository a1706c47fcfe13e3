package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.jobs.JobArray;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Admission holds a job, which the allocator may plan for and must not start. The hold ends with the job's
 * {@link JobSubmitted} if it is released, and with a {@link JobCancelled} if it never will be.
 *
 * @param job with its current priority
 * @param revision of two for one job, the higher is the later, and replaces the other whole
 * @param after the jobs and arrays of this pool that it waits for. It is not sent again when one of them ends.
 * @param waitsForOtherPool whether it also waits for a job or an array of another pool
 * @param array its place in its array, whose {@code maxRunning} it also waits for
 */
public record JobHeld(
        JobSubmitted job,
        long revision,
        List<String> after,
        boolean waitsForOtherPool,
        @Nullable JobArray array) implements PoolMessage.ToAllocator {
    public JobHeld {
        requireNonNull(job, "job");
        after = List.copyOf(after);
    }

    public String jobId() {
        return job.jobId();
    }

    @Override
    public String pool() {
        return job.pool();
    }
}
