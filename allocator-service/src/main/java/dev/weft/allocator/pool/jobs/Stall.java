package dev.weft.allocator.pool.jobs;

import dev.weft.contracts.jobs.PolicySpec;
import dev.weft.contracts.jobs.Reason;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An attempt's open warnings that it is idle or prints nothing, or the decision to stop it for that. Stored as JSON.
 *
 * @param warnedAfter for each open warning, how long the sign had lasted when it was given
 * @param stop never withdrawn, since the save that comes before the stop looks like work
 */
public record Stall(
        Map<StallKind, Duration> warnedAfter, @Nullable Reason stop) {
    public static final Stall NONE = new Stall(Map.of(), null);

    public Stall {
        warnedAfter = Map.copyOf(warnedAfter);
    }

    /**
     * Warns at half of a time-out, and stops at the whole. A warning that comes late, as after an outage of the
     * allocator, still leaves the job the other half.
     */
    public Stall after(PolicySpec policy, Function<StallKind, Optional<Duration>> lastedFor) {
        Map<StallKind, Duration> open = new EnumMap<>(StallKind.class);
        for (StallKind kind : StallKind.values()) {
            Duration timeout = kind.timeout(policy);
            if (timeout == null) {
                continue;
            }
            Duration half = timeout.dividedBy(2);
            Duration lasted = lastedFor.apply(kind).orElse(Duration.ZERO);
            Duration warned = warnedAfter.get(kind);
            // Over several hosts the figure wavers by a heartbeat, so only a clear fall means that work has resumed.
            if (warned == null || lasted.compareTo(warned.dividedBy(2)) < 0) {
                if (lasted.compareTo(half) >= 0) {
                    open.put(kind, lasted);
                }
            } else if (lasted.compareTo(warned.plus(half)) >= 0) {
                return new Stall(Map.of(), kind.stop(timeout));
            } else {
                open.put(kind, warned);
            }
        }
        return new Stall(open, null);
    }

    /** The stop that a host remembers by its reason's code. */
    public static Optional<Stall> stoppedFor(String code, PolicySpec policy) {
        return Stream.of(StallKind.values())
                .flatMap(kind -> Stream.ofNullable(kind.timeout(policy)).map(kind::stop))
                .filter(stop -> stop.code().equals(code))
                .findFirst()
                .map(stop -> new Stall(Map.of(), stop));
    }

    /** The first of the open warnings. */
    Optional<Reason> warning(PolicySpec policy) {
        return Stream.of(StallKind.values())
                .filter(warnedAfter::containsKey)
                .flatMap(kind -> Stream.ofNullable(kind.timeout(policy)).map(kind::warning))
                .findFirst();
    }
}
