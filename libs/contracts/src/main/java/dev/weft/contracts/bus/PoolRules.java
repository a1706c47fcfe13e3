package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that the scheduler needs of a pool's settings and its queues. Of two, the one with the higher {@code revision} is
 * the later, and replaces the other whole.
 */
public record PoolRules(
        String pool, long revision, boolean deleted, int largeJobHosts, List<Share> queues, Boolean contiguous)
        implements PoolMessage.ToAllocator {
    /**
     * A queue's part of the pool.
     *
     * @param maxPriority absent from the rules that release 0.1.0 stored
     */
    public record Share(
            String queue,
            int guaranteedGpus,
            @Nullable Integer maxGpus,
            @Nullable Integer maxGpusPerUser,
            double weight,
            Duration reclaimWithin,
            boolean strict,
            @Nullable Integer maxPriority) {
        public Share(
                String queue,
                int guaranteedGpus,
                @Nullable Integer maxGpus,
                @Nullable Integer maxGpusPerUser,
                double weight,
                Duration reclaimWithin,
                boolean strict) {
            this(queue, guaranteedGpus, maxGpus, maxGpusPerUser, weight, reclaimWithin, strict, null);
        }
    }

    public PoolRules {
        requireNonNull(pool, "pool");
        queues = List.copyOf(queues);
        // Release 0.1.0 stored rules without it.
        contiguous = requireNonNullElse(contiguous, true);
    }

    public PoolRules(String pool, long revision, boolean deleted, int largeJobHosts, List<Share> queues) {
        this(pool, revision, deleted, largeJobHosts, queues, true);
    }

    /** The rules of a pool until admission has sent any. */
    public static PoolRules none(String pool) {
        return new PoolRules(pool, 0, false, 0, List.of());
    }
}
