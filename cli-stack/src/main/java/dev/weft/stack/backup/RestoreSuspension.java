package dev.weft.stack.backup;

import java.sql.Timestamp;
import java.time.Instant;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Suspends a backup's tokens and queued jobs until an admin confirms the restore, because they may have been revoked or
 * cancelled after the backup.
 */
public final class RestoreSuspension {
    private RestoreSuspension() {}

    /** Whether the stack was restored from a backup, and no admin has confirmed that yet. */
    public static boolean isInForce(JdbcTemplate jdbc) {
        return !jdbc.queryForList("select 1 from allocator.restore where not confirmed")
                .isEmpty();
    }

    /** The schemas must already be migrated to this release. */
    static void begin(JdbcTemplate jdbc, Instant backupTakenAt) {
        jdbc.update("update gateway.token set suspended = true");
        // restored_at must be later than every time in the backup, even if this machine's clock is behind the old
        // one's.
        jdbc.update("""
                with earlier as (delete from allocator.restore returning restored_at)
                insert into allocator.restore (backup_taken_at, restored_at)
                select taken, greatest(now(), taken, (select max(submitted_at) from admission.job),
                                       (select max(restored_at) + interval '1 second' from earlier))
                from (values (?::timestamptz)) as backup (taken)""", Timestamp.from(backupTakenAt));
    }
}
