package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.jobs.Estimate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The forecast service's prediction for a job. This may overtake the job's submission.
 *
 * @param curve the GPU-hours that it stays under at odds of 1:27, 1:9, and so on by threes up to 243:1
 */
public record JobEstimated(
        String pool,
        String jobId,
        Estimate estimate,
        @Nullable List<Double> curve) implements Message {
    public JobEstimated {
        requireNonNull(pool, "pool");
        requireNonNull(jobId, "jobId");
        requireNonNull(estimate, "estimate");
    }

    @Override
    public Topic topic() {
        return Topic.FORECASTS;
    }

    @Override
    public String key() {
        return pool;
    }
}
