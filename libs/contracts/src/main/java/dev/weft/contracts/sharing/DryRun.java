package dev.weft.contracts.sharing;

import static java.util.Objects.requireNonNullElse;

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
 * @param choices for a job that names {@code queues}, one for each. The other fields are those of the chosen one
 */
public record DryRun(
        @JsonUnwrapped JobSpec spec,
        String pool,
        Estimate estimate,
        @Nullable Reason reason,
        @Nullable Instant expectedStart,
        @Nullable Instant latestStart,
        @Nullable Double deadlineRisk,
        List<QueueOutlook> choices) {
    public DryRun {
        // Release 0.1.0 does not send it.
        choices = requireNonNullElse(choices, List.of());
    }

    public DryRun(
            JobSpec spec,
            String pool,
            Estimate estimate,
            @Nullable Reason reason,
            @Nullable Instant expectedStart,
            @Nullable Instant latestStart,
            @Nullable Double deadlineRisk) {
        this(spec, pool, estimate, reason, expectedStart, latestStart, deadlineRisk, List.of());
    }

    public DryRun among(List<QueueOutlook> all) {
        return new DryRun(spec, pool, estimate, reason, expectedStart, latestStart, deadlineRisk, all);
    }

    public DryRun withDeadlineRisk(@Nullable Double risk) {
        return new DryRun(spec, pool, estimate, reason, expectedStart, latestStart, risk, choices);
    }

    /**
     * What admission asks the allocator.
     *
     * @param curve the estimate's whole distribution
     * @param after the unended jobs and arrays that the job would be held for
     * @param latest the jobs that were just sent to the pool, and may not have reached it
     */
    public record Question(
            JobSubmitted job,
            Estimate estimate,
            @Nullable List<Double> curve,
            List<String> after,
            List<Question> latest) {
        public Question(JobSubmitted job, Estimate estimate, @Nullable List<Double> curve, List<String> after) {
            this(job, estimate, curve, after, List.of());
        }

        public Question behind(List<Question> others) {
            return new Question(job, estimate, curve, after, others);
        }
    }

    /** What would become of the job in one of its queues. If that cannot take it, the estimate is null and the reason says why. */
    public record QueueOutlook(
            String queue,
            String pool,
            @Nullable Estimate estimate,
            @Nullable Reason reason,
            @Nullable Instant expectedStart) {}
}
