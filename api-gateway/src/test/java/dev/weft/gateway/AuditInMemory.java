package dev.weft.gateway;

import dev.weft.contracts.access.AuditRecord;
import dev.weft.gateway.audit.AuditStore;
import java.util.List;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;

/** Stands in for the audit table, which the system tests cover. */
final class AuditInMemory implements AuditStore {
    private final NavigableMap<Long, AuditRecord> byId = new ConcurrentSkipListMap<>();
    private final AtomicLong lastId = new AtomicLong();

    @Override
    public long begin(AuditRecord action) {
        long id = lastId.incrementAndGet();
        byId.put(id, action.with(id, null, null));
        return id;
    }

    @Override
    public void finish(long id, int status, String detail) {
        byId.computeIfPresent(id, (key, action) -> action.with(id, status, detail));
    }

    @Override
    public void discard(long id) {
        byId.remove(id);
    }

    @Override
    public List<AuditRecord> list(String user, long before, int limit) {
        return byId.headMap(before, false).descendingMap().values().stream()
                .filter(action -> user == null || action.user().equals(user))
                .limit(limit)
                .toList();
    }
}
