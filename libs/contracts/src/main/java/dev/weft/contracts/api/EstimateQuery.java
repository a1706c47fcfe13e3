package dev.weft.contracts.api;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Asks the forecast service, at {@link #PATH}, for the estimate that a job would get now. Nothing is stored. {@code pools} is as in a submission. */
public record EstimateQuery(
        String pool, String user, JobSpec spec, @Nullable List<String> pools) {
    public static final String PATH = "/internal/estimates";

    public EstimateQuery {
        requireNonNull(pool, "pool");
        requireNonNull(user, "user");
        requireNonNull(spec, "spec");
    }

    /** The estimate, and beside its fields its whole distribution, as in {@link dev.weft.contracts.bus.JobEstimated}. */
    public record Answer(
            @JsonUnwrapped Estimate estimate, @Nullable List<Double> curve) {}
}
