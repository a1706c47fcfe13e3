package dev.weft.allocator.pool.records;

import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.contracts.bus.PoolRules;

/** Is told of each change to a pool's records once it is made, so that it can keep derived state without a rebuild. */
public interface RecordListener {
    /** The job is new, has changed or has ended, or other hosts than before can read its checkpoint. */
    default void jobChanged(TrackedJob job) {}

    /** The job has given up its place, and {@link #jobChanged} is about to give its new one. */
    default void jobWithdrawn(TrackedJob job) {}

    /** {@code job} still has the attempt that ended, even if it is then queued for another. */
    default void attemptEnded(TrackedJob job) {}

    /** The host is new, or its record, its attempts or what was observed of it may have changed. */
    default void hostChanged(TrackedHost host) {}

    default void hostRemoved(TrackedHost host) {}

    default void rulesChanged(PoolRules previous) {}
}
