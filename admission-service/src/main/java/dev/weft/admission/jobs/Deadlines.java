package dev.weft.admission.jobs;

import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.PolicySpec;
import dev.weft.platform.web.ApiException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/** What admission can tell of a deadline without the allocator. */
final class Deadlines {
    private Deadlines() {}

    /** 0 for a job that succeeded in time, 1 for one that no longer can, and null while that is open. */
    static @Nullable Double settledRisk(
            @Nullable Instant finishBy, JobState state, @Nullable Instant end, Instant now) {
        if (finishBy == null || (!state.hasEnded() && finishBy.isAfter(now))) {
            return null;
        }
        return state == JobState.SUCCEEDED && end != null && !end.isAfter(finishBy) ? 0.0 : 1.0;
    }

    /** A deadline that is merely unlikely to be met is accepted, and its risk says so. */
    static void checkAhead(@Nullable Instant finishBy, Instant now) {
        if (finishBy != null && !finishBy.isAfter(now)) {
            throw new ApiException(
                    HttpStatus.UNPROCESSABLE_CONTENT,
                    "deadline_passed",
                    "finishBy is %s, which is in the past: it is now %s"
                            .formatted(finishBy, now.truncatedTo(ChronoUnit.SECONDS)),
                    "finishBy");
        }
    }

    /** This is no rule of the spec's own, since a repeated request's times of day may have come to lie the other way round. */
    static void checkAfterNotBefore(PolicySpec policy, String field) {
        Instant notBefore = policy.notBefore();
        Instant finishBy = policy.finishBy();
        if (notBefore != null && finishBy != null && !notBefore.isBefore(finishBy)) {
            throw ApiException.invalid(
                    field, "leaves no time to run: notBefore is %s, and finishBy is %s".formatted(notBefore, finishBy));
        }
    }
}
