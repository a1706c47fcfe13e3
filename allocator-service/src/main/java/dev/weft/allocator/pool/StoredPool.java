package dev.weft.allocator.pool;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.services.ServiceRecord;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.scheduling.pool.StoredSchedulerState;
import java.util.List;

/**
 * All that a leader needs to take over a pool. It does not include ended jobs.
 *
 * @param lastDismissal the highest version of an empty set that was sent to a deleted host
 */
public record StoredPool(
        String name,
        List<HostRecord> hosts,
        List<TrackedJob> jobs,
        List<JobHeld> held,
        List<ServiceRecord> services,
        StoredSchedulerState memory,
        PoolRules rules,
        SetVersion lastDismissal) {
    public static StoredPool empty(String name) {
        return new StoredPool(
                name,
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                StoredSchedulerState.NONE,
                PoolRules.none(name),
                SetVersion.NONE);
    }
}
