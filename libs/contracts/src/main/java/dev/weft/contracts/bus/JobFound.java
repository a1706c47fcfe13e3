package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

/**
 * After a restore, a host remembers a job that the allocator does not know. Admission answers by submitting it, or by
 * cancelling it if it has ended.
 *
 * @param job as far as the host can tell
 */
public record JobFound(JobSubmitted job) implements PoolMessage.Decision {
    public JobFound {
        requireNonNull(job, "job");
    }

    @Override
    public String pool() {
        return job.pool();
    }
}
