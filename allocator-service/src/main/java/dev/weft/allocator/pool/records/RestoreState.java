package dev.weft.allocator.pool.records;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.TrackedJob;
import static java.util.Objects.requireNonNull;

import dev.weft.contracts.api.RestorePoint;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What a pool holds back because its stack was restored from a backup, and so does not know what has happened since. */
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

    /** Is added to a leader's epoch, which puts its sets above all that were written between the backup and the restore. */
    long epochOffset() {
        return point == null ? 0 : point.restoredAt().getEpochSecond();
    }

    /** What {@link HostRecord#historyTakenUp} is once a host has nothing more to tell. */
    public @Nullable Instant restoredAt() {
        return point == null ? null : point.restoredAt();
    }

    /** Such a host is sent no assignments, since it would stop the work that the backup does not know. */
    public boolean owesHistory(TrackedHost host) {
        return point != null && !point.restoredAt().equals(host.record().historyTakenUp());
    }

    /** A joined host's credential may have been revoked since the backup. */
    public boolean blocks(TrackedHost host) {
        return owesHistory(host) || (isUnconfirmed() && host.isJoined());
    }

    /** A job from before the restore may have run, or been cancelled, where no host can tell of it. */
    public boolean holds(TrackedJob job) {
        return job.submission().wasFound()
                || (isUnconfirmed()
                        && !job.isReplica()
                        && !job.submission().submittedAt().isAfter(point().restoredAt()));
    }
}
