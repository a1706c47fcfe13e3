package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A job's status, from the allocator. Of two, the one with the higher {@code revision} is the later.
 *
 * @param attempts the latest two, so that a record stays small however often the job is stopped
 * @param gpuHours the work that went into its result: that of all its attempts if it resumes, and else of the last
 * @param timeLimit null unless a user has asked to change it
 */
public record JobChanged(
        String pool,
        String jobId,
        long revision,
        JobState state,
        @Nullable Reason reason,
        List<Attempt> attempts,
        double gpuHours,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable TimeLimitStatus timeLimit)
        implements PoolMessage.Decision {
    public JobChanged {
        requireNonNull(pool, "pool");
        requireNonNull(jobId, "jobId");
        requireNonNull(state, "state");
        attempts = List.copyOf(attempts);
    }

    public JobChanged(
            String pool,
            String jobId,
            long revision,
            JobState state,
            @Nullable Reason reason,
            List<Attempt> attempts,
            double gpuHours) {
        this(pool, jobId, revision, state, reason, attempts, gpuHours, null);
    }
}
