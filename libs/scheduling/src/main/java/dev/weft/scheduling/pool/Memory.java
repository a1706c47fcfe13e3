package dev.weft.scheduling.pool;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a scheduler must store, beside the hosts and the jobs, to carry on after a restart. It is stored as JSON.
 *
 * @param usage by queue
 * @param users by queue, and then by user
 * @param raises by job, the bands that waiting has won the senior jobs of each line
 */
public record Memory(
        List<Claim> claims,
        List<Promise> promises,
        Map<String, Usage.Mark> usage,
        @Nullable Map<String, Map<String, Usage.Mark>> users,
        @Nullable Turnover turnover,
        @Nullable Map<String, Integer> raises) {
    public static final Memory NONE = new Memory(List.of(), List.of(), Map.of(), Map.of(), Turnover.NONE, Map.of());
}
