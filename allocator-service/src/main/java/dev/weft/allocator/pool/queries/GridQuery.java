package dev.weft.allocator.pool.queries;

import java.time.Duration;

/**
 * What is wanted of the grid.
 *
 * @param past how far back to list what has ended
 * @param rows whether to name each GPU's owner in each step, which is most of a large pool's reply
 */
public record GridQuery(int stepMinutes, Duration past, boolean rows) {
    /** The rows, and nothing of the past. */
    public static GridQuery ahead(int stepMinutes) {
        return new GridQuery(stepMinutes, Duration.ZERO, true);
    }

    Duration step() {
        return Duration.ofMinutes(stepMinutes);
    }
}
