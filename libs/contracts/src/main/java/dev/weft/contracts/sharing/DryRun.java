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
 * @param deadlineRisk as a job's
 */
public record DryRun(
        @JsonUnwrapped JobSpec spec,
        String pool,
        Estimate estimate,
        @Nullable Reason reason,
        @Nullable Instant expectedStart,
        @Nullable Instant latestStart,
        @Nullable Double deadlineRisk) {
    public DryRun withDeadlineRisk(@Nullable Double risk) {
        return new DryRun(spec, pool, estimate, reason, expectedStart, latestStart, risk);
    }

    /**
     * What admission asks the allocator.
     *
     * @param curve the estimate's whole distribution
     * @param after the unended jobs and arrays that the job would be held for
     */
    public record Question(
            JobSubmitted job, Estimate estimate, @Nullable List<Double> curve, List<String> after) {}
}
