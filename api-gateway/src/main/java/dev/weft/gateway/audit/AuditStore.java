package dev.weft.gateway.audit;

import dev.weft.contracts.access.AuditRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where the audit record is kept. */
public interface AuditStore {
    /** Returns the id that the record is given, which is higher than all before it. */
    long begin(AuditRecord action);

    void finish(long id, int status, @Nullable String detail);

    /** Takes back a record that was begun for what turned out to be no admin's action. */
    void discard(long id);

    /** Newest first, from below the id {@code before}; of one user, or of all. */
    List<AuditRecord> list(@Nullable String user, long before, int limit);
}
