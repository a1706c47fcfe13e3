package dev.weft.allocator.pool.records;

import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.contracts.bus.PoolRules;
import java.util.Collection;
import java.util.Optional;

/** Read access to a pool's records, for code that must not change them: the scheduler's view, and the API's queries. */
public interface RecordReader {
    String pool();

    PoolRules rules();

    RestoreState restore();

    HostRegistry hosts();

    HeldJobIndex held();

    CheckpointTracker checkpoints();

    /** The jobs that have been submitted and have not ended, replicas included. */
    Collection<TrackedJob> jobs();

    Optional<TrackedJob> findJob(String id);

    TrackedJob job(String id);
}
