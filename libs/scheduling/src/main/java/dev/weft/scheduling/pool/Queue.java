package dev.weft.scheduling.pool;

import java.time.Duration;

/**
 * A queue's part of the pool.
 *
 * @param maxGpus the most that its jobs and replicas may hold at once
 * @param maxGpusPerUser the same for the jobs of each of its users
 * @param weight its share of contended GPUs over time, beside the other queues' weights
 * @param reclaimWithin how soon the idle part of its guarantee must come back, if it is lent
 * @param strict whether that loan needs a time limit, rather than an estimate
 */
public record Queue(
        String name,
        int guaranteedGpus,
        int maxGpus,
        int maxGpusPerUser,
        double weight,
        Duration reclaimWithin,
        boolean strict) {
    public static final int NO_CAP = Integer.MAX_VALUE;

    /** A queue with no guarantee and no cap. */
    public static Queue open(String name) {
        return new Queue(name, 0, NO_CAP, NO_CAP, 1, Duration.ZERO, true);
    }
}
