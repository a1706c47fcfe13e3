package dev.weft.allocator.pool.queries;

import java.time.Duration;

/**
 * The parameters of a request for the grid.
 *
 * @param past how far back to list what has ended
 * @param rows whether to name each GPU's owner in each step, which is most of a large pool's reply
 */
public record GridQuery(int stepMinutes, Duration past, boolean rows) {
    Duration step() {
        return Duration.ofMinutes(stepMinutes);
    }
}
