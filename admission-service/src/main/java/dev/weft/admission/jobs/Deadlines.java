package dev.weft.admission.jobs;

import dev.weft.platform.web.ApiException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/** What admission can tell of a deadline without the allocator. */
final class Deadlines {
    private Deadlines() {}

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
}
