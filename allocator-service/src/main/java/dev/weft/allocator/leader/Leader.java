package dev.weft.allocator.leader;

import dev.weft.allocator.pool.DeadlineWatch;
import dev.weft.allocator.pool.PlanRefinement;
import dev.weft.allocator.pool.Pool;
import dev.weft.allocator.pool.PoolWrites;
import dev.weft.allocator.pool.hosts.SilenceLimits;
import dev.weft.allocator.pool.queries.PoolQueries;
import dev.weft.allocator.store.StoredPools;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.Topic;
import dev.weft.platform.inbox.Handler;
import dev.weft.platform.inbox.Lease;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** The one writer of a partition's pools. A batch of messages is one cycle and one transaction. */
public final class Leader implements Handler {
    /**
     * The most time that one tick adds to the hosts' silence. A longer gap was an outage of Kafka, or a pause of this
     * process.
     */
    private static final Duration MAX_SILENCE_STEP = Duration.ofSeconds(1);

    private final Lease lease;
    private final StoredPools store;
    private final Leaders leaders;
    private final PartitionPools pools;

    /** Silence is timed with a monotonic clock, so that a jump of the time of day cannot make a host look lost. */
    private final LongSupplier nanoTime;

    private boolean pastBacklog;
    private long countedUntilNanos;

    private Leader(Lease lease, StoredPools store, Leaders leaders, PartitionPools pools, LongSupplier nanoTime) {
        this.lease = lease;
        this.store = store;
        this.leaders = leaders;
        this.pools = pools;
        this.nanoTime = nanoTime;
    }

    public static Leader start(
            Lease lease,
            StoredPools store,
            Leaders leaders,
            SilenceLimits limits,
            InstantSource clock,
            LongSupplier nanoTime) {
        var pools = new PartitionPools(
                lease.partition(),
                store,
                (stored, restore) -> new Pool(stored, lease.epoch(), restore, limits, leaders.listener(), clock),
                nanoTime);
        pools.load();
        var leader = new Leader(lease, store, leaders, pools, nanoTime);
        leaders.add(leader);
        return leader;
    }

    synchronized boolean isPaused(String pool) {
        return pools.isPaused(pool);
    }

    @Override
    public synchronized Optional<String> trouble() {
        return pools.anyIsPaused() ? Optional.of("a pool keeps failing, and the log says why") : Optional.empty();
    }

    @Override
    public synchronized void handle(List<Message> batch) {
        List<Message> messages = new ArrayList<>();
        for (Message message : batch) {
            if (isPaused(message.key())) {
                lease.postpone(message);
            } else {
                messages.add(message);
            }
        }
        cycle(messages);
    }

    @Override
    public synchronized void tick() {
        pools.resumeDuePools();
        if (!pools.byName().isEmpty() && lease.caughtUp()) {
            long now = nanoTime.getAsLong();
            Duration time =
                    Duration.ofNanos(pastBacklog ? Math.min(now - countedUntilNanos, MAX_SILENCE_STEP.toNanos()) : 0);
            pools.byName().values().forEach(pool -> pool.hosts().advanceTime(time));
            countedUntilNanos = now;
            pastBacklog = true;
        }
        pools.followRestore();
        cycle(List.of());
    }

    private void cycle(List<Message> messages) {
        var dispatcher = new MessageDispatcher(pools, store);
        dispatcher.dispatch(messages, pastBacklog);
        List<PoolWrites> writes = new ArrayList<>();
        for (String name : List.copyOf(pools.byName().keySet())) {
            try {
                Optional.of(pools.get(name).cycle())
                        .filter(changes -> !changes.isEmpty())
                        .ifPresent(writes::add);
            } catch (RuntimeException failure) {
                // If a message may have caused the failure, the inbox must see it in order to find that message.
                // Telemetry is not worth finding, since its sender soon repeats it.
                if (messages.stream()
                        .anyMatch(message -> message.topic() != Topic.TELEMETRY
                                && message.key().equals(name))) {
                    throw failure;
                }
                pools.pause(name, failure);
            }
        }
        if (!writes.isEmpty() || dispatcher.hasEarlyNewsToStore()) {
            lease.commit(() -> {
                writes.forEach(pools::save);
                dispatcher.storeEarlyNews();
            });
        }
    }

    /** Puts the question to each pool that is not deleted, between cycles. */
    synchronized <T> List<T> ask(BiFunction<String, PoolQueries, List<T>> question) {
        return pools.byName().entrySet().stream()
                .filter(pool -> !pool.getValue().isDeleted())
                .flatMap(pool -> question.apply(pool.getKey(), pool.getValue().queries()).stream())
                .toList();
    }

    synchronized List<PlanRefinement> refinements() {
        return pools.byName().values().stream().map(Pool::refinement).toList();
    }

    synchronized List<DeadlineWatch> deadlineWatches() {
        return pools.byName().values().stream().map(Pool::deadlines).toList();
    }

    synchronized <T> T betweenCycles(Supplier<T> action) {
        return action.get();
    }

    synchronized void runBetweenCycles(Runnable action) {
        action.run();
    }

    int partition() {
        return lease.partition();
    }

    @Override
    public void close() {
        leaders.remove(this);
    }
}
