package dev.weft.allocator.pool;

import dev.weft.allocator.pool.records.RecordChanges;
import dev.weft.allocator.pool.services.ServiceRecord;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.scheduling.pool.StoredSchedulerState;
import java.util.List;

/**
 * What one cycle changed, to be stored and sent in one transaction.
 *
 * @param poolRowChanged whether {@code memory}, {@code rules} or {@code lastDismissal} may differ from what is stored
 */
public record PoolWrites(
        String pool,
        boolean poolRowChanged,
        StoredSchedulerState memory,
        PoolRules rules,
        SetVersion lastDismissal,
        RecordChanges records,
        List<ServiceRecord> services,
        List<Message> messages) {
    public boolean isEmpty() {
        return !poolRowChanged && records.isEmpty() && services.isEmpty() && messages.isEmpty();
    }
}
