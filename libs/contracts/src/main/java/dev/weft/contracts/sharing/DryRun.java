package dev.weft.contracts.sharing;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.Reason;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What would become of a job if it were submitted now.
 *
 * @param reason why it would wait, or null if it would not
 * @param latestStart the start that it would be 90% likely to have had by
 */
public record DryRun(
        @JsonUnwrapped JobSpec spec,
        String pool,
        Estimate estimate,
        @Nullable Reason reason,
        @Nullable Instant expectedStart,
        @Nullable Instant latestStart) {
    /** What admission asks the allocator. {@code curve} is the estimate's whole distribution. */
    public record Question(
            JobSubmitted job, Estimate estimate, @Nullable List<Double> curve) {}
}
