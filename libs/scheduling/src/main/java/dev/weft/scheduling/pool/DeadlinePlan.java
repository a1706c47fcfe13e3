package dev.weft.scheduling.pool;

import java.time.Instant;

/**
 * What a waiting job's deadline means for its turn. {@link Deadlines} keeps it up to date.
 *
 * @param due its {@code finishBy}, or the earlier time by which a held job that waits for it needs it to end
 * @param width the fewest GPUs that it should start on
 * @param maxPriority its queue's, which is the band that it has while it is urgent and within its share
 */
public record DeadlinePlan(Stage stage, Instant due, int width, int maxPriority) {
    /** A job goes through these in order, and may skip any. */
    public enum Stage {
        /** It is 98% likely to finish in time even if all other jobs go first, so they do. */
        YIELDING,
        /** It has its ordinary place. */
        ORDINARY,
        /** It must start soon. */
        URGENT,
        /** It can no longer finish in time, and has its ordinary place. */
        LOST
    }

    public DeadlinePlan urgent() {
        return new DeadlinePlan(Stage.URGENT, due, width, maxPriority);
    }
}
