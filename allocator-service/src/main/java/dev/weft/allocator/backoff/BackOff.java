package dev.weft.allocator.backoff;

import java.time.Duration;

/** A pause that doubles with each failure. */
public record BackOff(Duration first, Duration longest) {
    private static final int MAX_DOUBLINGS = 20;

    /** {@code failures} counts from 1. */
    public Duration after(int failures) {
        Duration pause = first.multipliedBy(1L << Math.min(failures - 1, MAX_DOUBLINGS));
        return pause.compareTo(longest) < 0 ? pause : longest;
    }
}
