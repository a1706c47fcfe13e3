package dev.weft.scheduling.pool;

import java.time.Duration;

/**
 * A queue's part of the pool.
 *
 * @param maxGpus the most that its jobs and replicas may hold at once
 * @param maxGpusPerUser the same for the jobs of each of its users
 * @param weight its share of contended GPUs over time, relative to the other queues' weights
 * @param reclaimWithin how soon other queues must return the idle part of its guarantee that they borrow
 * @param strict whether a borrower needs a time limit for that, or may rely on its estimate
 * @param maxPriority the highest priority that its jobs may ask for, and so the highest that a deadline can win them
 */
public record Queue(
        String name,
        int guaranteedGpus,
        int maxGpus,
        int maxGpusPerUser,
        double weight,
        Duration reclaimWithin,
        boolean strict,
        int maxPriority) {
    public static final int NO_CAP = Integer.MAX_VALUE;

    private static final int TOP_PRIORITY = 10;

    /** A queue that allows every priority. */
    public Queue(
            String name,
            int guaranteedGpus,
            int maxGpus,
            int maxGpusPerUser,
            double weight,
            Duration reclaimWithin,
            boolean strict) {
        this(name, guaranteedGpus, maxGpus, maxGpusPerUser, weight, reclaimWithin, strict, TOP_PRIORITY);
    }

    /** A queue with no guarantee and no cap. */
    public static Queue open(String name) {
        return new Queue(name, 0, NO_CAP, NO_CAP, 1, Duration.ZERO, true);
    }
}
