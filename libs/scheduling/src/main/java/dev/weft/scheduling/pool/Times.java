package dev.weft.scheduling.pool;

import java.time.Duration;
import java.time.Instant;

/** Arithmetic on predicted times, to the millisecond. */
public final class Times {
    public static final double SECONDS_PER_HOUR = 3600;
    private static final double MILLIS_PER_HOUR = 3_600_000;

    /** Times that are nearer than this, a tenth of a millisecond, are the same. */
    public static final double EPSILON_HOURS = 0.1 / MILLIS_PER_HOUR;

    /** Keeps a wild estimate within what an {@link Instant} can add. */
    private static final double MAX_HOURS = 1e6;

    private Times() {}

    /** At least a millisecond. */
    public static Duration ofHours(double hours) {
        return Duration.ofMillis(Math.max(1, Math.round(Math.min(hours, MAX_HOURS) * MILLIS_PER_HOUR)));
    }

    public static double hours(Duration time) {
        return time.toMillis() / MILLIS_PER_HOUR;
    }

    /** Never negative, whatever the clock has done. */
    public static double hours(Instant from, Instant to) {
        return Math.max(0, to.toEpochMilli() - from.toEpochMilli()) / MILLIS_PER_HOUR;
    }

    /** {@link Duration#between} to the millisecond. The JDK's nanosecond arithmetic took a tenth of a replay's time. */
    public static Duration between(Instant from, Instant to) {
        return Duration.ofMillis(to.toEpochMilli() - from.toEpochMilli());
    }
}
