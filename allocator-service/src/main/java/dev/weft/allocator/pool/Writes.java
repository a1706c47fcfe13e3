package dev.weft.allocator.pool;

import dev.weft.allocator.services.ServiceRecord;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.scheduling.pool.Memory;
import java.util.List;

/**
 * What one cycle changed, to be stored and sent in one transaction.
 *
 * @param memoryChanged whether {@code memory}, {@code rules} or {@code lastFarewell} may differ from what is stored
 * @param held the held jobs that were announced, for the first time or again
 * @param endedHolds the jobs that were released or cancelled while they were held
 */
public record Writes(
        String pool,
        boolean memoryChanged,
        Memory memory,
        PoolRules rules,
        SetVersion lastFarewell,
        List<String> removedHosts,
        List<HostRecord> hosts,
        List<TrackedJob> arrived,
        List<TrackedJob> changed,
        List<JobHeld> held,
        List<String> endedHolds,
        List<ServiceRecord> services,
        List<Message> messages) {
    public boolean isEmpty() {
        return !memoryChanged
                && removedHosts.isEmpty()
                && hosts.isEmpty()
                && arrived.isEmpty()
                && changed.isEmpty()
                && held.isEmpty()
                && endedHolds.isEmpty()
                && services.isEmpty()
                && messages.isEmpty();
    }
}
