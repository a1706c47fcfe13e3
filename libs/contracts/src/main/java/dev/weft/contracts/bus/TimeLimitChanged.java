package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.jobs.JobSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The allocator has accepted another time limit for a job, whose estimate must therefore be made again. It is also
 * sent when a job with a limit gains or loses a deadline.
 *
 * @param spec with the new limit
 * @param pools as in {@link JobSubmitted#pools}
 */
public record TimeLimitChanged(
        String pool,
        String jobId,
        String user,
        JobSpec spec,
        @Nullable List<String> pools) implements PoolMessage.Decision {
    public TimeLimitChanged {
        requireNonNull(pool, "pool");
        requireNonNull(jobId, "jobId");
        requireNonNull(user, "user");
        requireNonNull(spec, "spec");
    }
}
