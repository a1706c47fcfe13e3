package dev.weft.allocator.pool.jobs;

import dev.weft.contracts.bus.DeadlineChanged;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.TimeLimitStatus;
import dev.weft.contracts.jobs.JobSpec;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The changes that users have made to a job's time limit and deadline. Stored as JSON.
 *
 * @param sentIn by host, the first assignment set that has the pending time limit
 */
public record Amendments(
        @Nullable TimeLimitStatus timeLimit,
        Map<String, SetVersion> sentIn,
        @Nullable DeadlineChanged deadline) {
    static final Amendments NONE = new Amendments(null, Map.of(), null);

    JobSpec applyTo(JobSpec submitted) {
        JobSpec spec = timeLimit == null ? submitted : timeLimit.current().applyTo(submitted);
        return deadline == null ? spec : spec.with(spec.policy().withFinishBy(deadline.finishBy()));
    }

    /** The same instance if the change is no later than the last. */
    Amendments with(DeadlineChanged change) {
        return deadline != null && deadline.revision() >= change.revision()
                ? this
                : new Amendments(timeLimit, sentIn, change);
    }
}
