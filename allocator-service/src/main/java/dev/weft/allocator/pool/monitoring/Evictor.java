package dev.weft.allocator.pool.monitoring;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.contracts.bus.AttemptId;
import java.time.Instant;
import java.util.List;

/**
 * Stops the on-demand jobs of hosts whose drain evicts. This is an admin's order and no choice of the scheduler, which
 * may stop only spot jobs, and does so for any drain. Replicas are moved by their services.
 */
public final class Evictor {
    private Evictor() {}

    /** A job on several hosts is stopped on all of them. */
    public static void evictDue(PoolRecords records, Instant now) {
        for (TrackedHost host : records.hosts().all()) {
            if (host.record().upkeep().isEvicting(now)) {
                for (AttemptId attempt : List.copyOf(host.attempts())) {
                    TrackedJob job = records.job(attempt.jobId());
                    if (mayBeEvicted(job)) {
                        records.update(
                                job.with(requireNonNull(job.launch()).stopped("for the drain of " + host.name())));
                    }
                }
            }
        }
    }

    /** A job that is known only from a host's history could not be started again, so evicting it would lose it. */
    private static boolean mayBeEvicted(TrackedJob job) {
        return job.stop() == null
                && !job.isSpot()
                && job.spec().policy().evictable()
                && !job.isReplica()
                && !job.submission().wasFound();
    }
}
