package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.jobs.Estimate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The forecast service's prediction for a job. This may overtake the job's submission.
 *
 * @param curve the GPU-hours that it stays under at odds of 1:27, 1:9, and so on by threes up to 243:1
 * @param revision 0 for the estimate made at submission, and higher for each renewal. A message that has none is the first
 */
public record JobEstimated(
        String pool,
        String jobId,
        Estimate estimate,
        @Nullable List<Double> curve,
        Long revision) implements PoolMessage.Forecast {
    /** The revision of an estimate for a job that is held, which the one made at its release replaces. */
    public static final long WHILE_HELD = -1;

    public JobEstimated {
        requireNonNull(pool, "pool");
        requireNonNull(jobId, "jobId");
        requireNonNull(estimate, "estimate");
        revision = requireNonNullElse(revision, 0L);
    }
}
