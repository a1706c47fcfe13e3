package dev.weft.scheduling.pool;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What must be stored, besides the hosts and the jobs, for the scheduler to carry on after a restart. It is stored as
 * JSON.
 *
 * @param usage the fair-share usage, by queue
 * @param users the same by queue, and then by user
 * @param raises by job, how many bands ageing has raised it; only for the most senior jobs of each line
 */
public record StoredSchedulerState(
        List<Claim> claims,
        List<Promise> promises,
        Map<String, Usage.DecayedUsage> usage,
        @Nullable Map<String, Map<String, Usage.DecayedUsage>> users,
        @Nullable Turnover turnover,
        @Nullable Map<String, Integer> raises) {
    public static final StoredSchedulerState NONE =
            new StoredSchedulerState(List.of(), List.of(), Map.of(), Map.of(), Turnover.NONE, Map.of());
}
