package dev.weft.allocator.pool.records;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.contracts.api.RestorePoint;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Says which hosts and jobs must wait after a restore from a backup, because the pool does not know what has happened
 * since.
 */
public final class RestoreState {
    private @Nullable RestorePoint point;

    /** {@code point} is null for a stack that was never restored. */
    public RestoreState(@Nullable RestorePoint point) {
        this.point = point;
    }

    public RestorePoint point() {
        return requireNonNull(point);
    }

    public boolean wasRestored() {
        return point != null;
    }

    public boolean isUnconfirmed() {
        return point != null && !point.confirmed();
    }

    void confirm() {
        point = new RestorePoint(point().backupTakenAt(), point().restoredAt(), true);
    }

    /**
     * Added to a leader's epoch, so that its assignment sets have higher versions than any that were written between
     * the backup and the restore.
     */
    long epochOffset() {
        return point == null ? 0 : point.restoredAt().getEpochSecond();
    }

    /** The value of {@link HostRecord#historyTakenUp} for a host whose history has been replayed. */
    public @Nullable Instant restoredAt() {
        return point == null ? null : point.restoredAt();
    }

    /**
     * Whether the host's history has yet to be replayed. It is sent no assignments until then, since it would stop any
     * work that the backup does not list.
     */
    public boolean owesHistory(TrackedHost host) {
        return point != null && !point.restoredAt().equals(host.record().historyTakenUp());
    }

    /**
     * Whether the host must get no new work. A joined host waits for an admin's confirmation, since its token may have
     * been revoked after the backup.
     */
    public boolean blocks(TrackedHost host) {
        return owesHistory(host) || (isUnconfirmed() && host.isJoined());
    }

    /**
     * Whether the job must not start. One from before the restore may have run, or been cancelled, without any host
     * knowing. One that is known only from a host's history never starts again.
     */
    public boolean holds(TrackedJob job) {
        return job.submission().wasFound()
                || (isUnconfirmed()
                        && !job.isReplica()
                        && !job.submission().submittedAt().isAfter(point().restoredAt()));
    }
}
