package dev.weft.contracts.api;

import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The parts of an unended job's status that change too often to be published. Admission asks the allocator for them
 * when a job is read.
 *
 * @param expectedStart for a queued job that is in the plan
 * @param latestStart the start that it is 90% likely to have had by
 * @param expectedEnd for a job that holds GPUs; it moves on as the job outlasts its estimate
 * @param attempt the one under way, with its live telemetry
 * @param deadlineRisk the chance of missing its deadline. It is all that is said of an array.
 * @param deadlines those that the risk is about, which for a moment after a change are not yet the stored one
 */
public record LiveJobStatus(
        String jobId,
        JobState state,
        @Nullable Reason reason,
        @Nullable Instant expectedStart,
        @Nullable Instant latestStart,
        @Nullable Instant expectedEnd,
        @Nullable Attempt attempt,
        @Nullable Double deadlineRisk,
        @Nullable Set<Instant> deadlines) {
    public LiveJobStatus(
            String jobId,
            JobState state,
            @Nullable Reason reason,
            @Nullable Instant expectedStart,
            @Nullable Instant latestStart,
            @Nullable Instant expectedEnd,
            @Nullable Attempt attempt) {
        this(jobId, state, reason, expectedStart, latestStart, expectedEnd, attempt, null, null);
    }

    /** A job of which the allocator has nothing to say. */
    public static LiveJobStatus unplanned(String jobId) {
        return new LiveJobStatus(jobId, JobState.QUEUED, null, null, null, null, null);
    }

    public LiveJobStatus withDeadlineRisk(@Nullable Double risk) {
        return new LiveJobStatus(
                jobId, state, reason, expectedStart, latestStart, expectedEnd, attempt, risk, deadlines);
    }

    public LiveJobStatus withDeadlines(@Nullable Set<Instant> counted) {
        return new LiveJobStatus(
                jobId, state, reason, expectedStart, latestStart, expectedEnd, attempt, deadlineRisk, counted);
    }
}
