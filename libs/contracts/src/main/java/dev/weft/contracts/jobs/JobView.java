package dev.weft.contracts.jobs;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A job as the API returns it: its spec, and what has become of it. An array reads as a job that has no attempts.
 *
 * @param latestStart the start that it is 90% likely to have had by
 * @param deadlineRisk the chance, from 0 to 1, that it misses its {@code finishBy}; null if it has none, or it is not known
 */
public record JobView(
        String id,
        @JsonUnwrapped JobSpec spec,
        List<String> after,
        List<String> afterAny,
        @Nullable JobArray array,
        String user,
        String pool,
        Instant submittedAt,
        JobState state,
        @Nullable Reason reason,
        @Nullable Instant expectedStart,
        @Nullable Instant latestStart,
        @Nullable Instant expectedEnd,
        @Nullable Double deadlineRisk,
        Estimate estimate,
        List<Attempt> attempts) {

    public JobView {
        // Release 0.1.0 replies without it.
        afterAny = requireNonNullElse(afterAny, List.of());
    }

    public JobView withDeadlineRisk(@Nullable Double risk) {
        return new JobView(
                id,
                spec,
                after,
                afterAny,
                array,
                user,
                pool,
                submittedAt,
                state,
                reason,
                expectedStart,
                latestStart,
                expectedEnd,
                risk,
                estimate,
                attempts);
    }

    /** Whether this stands for a whole array, rather than for work of its own. */
    public boolean standsForArray() {
        return array != null && array.index() == null;
    }
}
