package dev.weft.contracts.bus;

import dev.weft.contracts.jobs.JobSpec;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A time limit, in a place where null means something else than that there is none.
 *
 * @param length null for no limit
 */
public record TimeLimit(@Nullable Duration length) {
    public static TimeLimit of(JobSpec spec) {
        return new TimeLimit(spec.policy().timeLimit());
    }

    public boolean isLongerThan(TimeLimit other) {
        return other.length != null && (length == null || length.compareTo(other.length) > 0);
    }

    public JobSpec applyTo(JobSpec spec) {
        return equals(of(spec))
                ? spec
                : spec.with(spec.policy().with(spec.policy().priority(), length));
    }
}
