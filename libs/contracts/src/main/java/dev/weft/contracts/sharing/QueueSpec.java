package dev.weft.contracts.sharing;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A queue's rules, with the defaults filled in.
 *
 * @param members the users who may use it, or null for everyone
 * @param maxGpus the most that its jobs and replicas may hold at once, or null for no cap
 * @param maxGpusPerUser the most that one user's jobs in it may hold at once, or null for no cap
 * @param weight its share of contended GPUs over time, beside the other queues' weights
 * @param reclaimWithin how soon the idle part of its guarantee must come back, if it is lent
 * @param strict whether that loan needs a time limit, rather than an estimate
 */
public record QueueSpec(
        String pool,
        @Nullable List<String> members,
        int guaranteedGpus,
        @Nullable Integer maxGpus,
        @Nullable Integer maxGpusPerUser,
        double weight,
        int maxPriority,
        @Nullable Duration defaultTimeLimit,
        @Nullable Duration maxTimeLimit,
        Duration reclaimWithin,
        boolean strict) {
    /** Long enough for a short job to borrow an idle guarantee. */
    public static final Duration DEFAULT_RECLAIM_WITHIN = Duration.ofMinutes(15);
}
