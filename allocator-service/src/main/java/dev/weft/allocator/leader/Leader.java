package dev.weft.allocator.leader;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.JobForecast;
import dev.weft.allocator.pool.Patience;
import dev.weft.allocator.pool.Pool;
import dev.weft.allocator.pool.PoolViews;
import dev.weft.allocator.pool.Refinement;
import dev.weft.allocator.pool.StoredPool;
import dev.weft.allocator.pool.Writes;
import dev.weft.allocator.store.EarlyNews;
import dev.weft.allocator.store.StoredPools;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.contracts.bus.GatewayHeartbeat;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobCancelled;
import dev.weft.contracts.bus.JobEstimated;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.PriorityChanged;
import dev.weft.contracts.bus.Topic;
import dev.weft.platform.bus.Partitions;
import dev.weft.platform.inbox.Handler;
import dev.weft.platform.inbox.Lease;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one writer of a partition's pools. A batch of messages is one cycle and one transaction. */
public final class Leader implements Handler {
    private static final Logger LOG = LoggerFactory.getLogger(Leader.class);

    /** The most silence that one confirmation from Kafka vouches for. A longer gap was an outage, or a pause of ours. */
    private static final Duration MAX_LISTENING_STEP = Duration.ofSeconds(1);

    /** How long a pool that has failed is left alone before it is loaded again. */
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(30);

    private final Lease lease;
    private final StoredPools store;
    private final Leaders leaders;
    private final Patience patience;
    private final InstantSource clock;

    /** Times silence, which a jump of the clock must not lengthen. */
    private final LongSupplier nanoTime;

    private final Map<String, Pool> pools = new TreeMap<>();
    private final Set<String> unstoredPools = new HashSet<>();

    /** The pools that failed with no message to blame, each with the time at which it is loaded again. */
    private final Map<String, Long> pausedUntilNanos = new HashMap<>();

    private @Nullable RestorePoint restore;
    private boolean pastBacklog;
    private long listenedUntilNanos;

    private Leader(
            Lease lease,
            StoredPools store,
            Leaders leaders,
            Patience patience,
            InstantSource clock,
            LongSupplier nanoTime) {
        this.lease = lease;
        this.store = store;
        this.leaders = leaders;
        this.patience = patience;
        this.clock = clock;
        this.nanoTime = nanoTime;
        restore = store.latestRestore().orElse(null);
    }

    public static Leader start(
            Lease lease,
            StoredPools store,
            Leaders leaders,
            Patience patience,
            InstantSource clock,
            LongSupplier nanoTime) {
        var leader = new Leader(lease, store, leaders, patience, clock, nanoTime);
        store.load(lease.partition()).forEach(leader::openOrPause);
        if (Partitions.of(Names.DEFAULT_POOL) == lease.partition() && !leader.isPaused(Names.DEFAULT_POOL)) {
            leader.pool(Names.DEFAULT_POOL);
        }
        leaders.add(leader);
        return leader;
    }

    private Pool open(StoredPool stored) {
        return new Pool(stored, lease.epoch(), restore, patience, clock).watchedBy(leaders.watcher());
    }

    private void openOrPause(StoredPool stored) {
        List<EarlyNews> ofHeld = stored.held().isEmpty()
                ? List.of()
                : store.earlyNews(stored.held().stream().map(JobHeld::jobId).toList());
        try {
            Pool pool = open(stored);
            ofHeld.forEach(news -> apply(pool, news));
            pools.put(stored.name(), pool);
        } catch (RuntimeException failure) {
            pause(stored.name(), failure);
        }
    }

    /** Drops what the pool has in memory, so that the partition's other pools go on. Its messages are postponed. */
    private void pause(String pool, RuntimeException failure) {
        LOG.error("pool {} has failed, and is loaded again in {}", pool, PAUSE_AFTER_FAILURE, failure);
        pools.remove(pool);
        pausedUntilNanos.put(pool, nanoTime.getAsLong() + PAUSE_AFTER_FAILURE.toNanos());
    }

    private void resumeDuePools() {
        if (pausedUntilNanos.isEmpty()) {
            return;
        }
        long now = nanoTime.getAsLong();
        if (pausedUntilNanos.values().removeIf(until -> now - until >= 0)) {
            store.load(lease.partition()).stream()
                    .filter(stored -> !pools.containsKey(stored.name()) && !isPaused(stored.name()))
                    .forEach(this::openOrPause);
        }
    }

    synchronized boolean isPaused(String pool) {
        return pausedUntilNanos.containsKey(pool);
    }

    @Override
    public synchronized Optional<String> trouble() {
        return pausedUntilNanos.isEmpty()
                ? Optional.empty()
                : Optional.of("a pool keeps failing, and the log says why");
    }

    private Pool pool(String name) {
        return pools.computeIfAbsent(name, created -> {
            unstoredPools.add(name);
            return open(StoredPool.empty(name));
        });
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
        hold(Message.among(messages, JobHeld.class));
        List<EarlyNews> used = admit(messages);
        List<EarlyNews> early = new ArrayList<>();
        for (Message message : messages) {
            Pool pool = pool(message.key());
            if (message instanceof HostReport report) {
                pool.hosts().report(report, pastBacklog);
            } else if (message instanceof GatewayHeartbeat heartbeat) {
                pool.hosts().heard(heartbeat);
            } else if (message instanceof HostOrder order) {
                pool.hosts().obey(order);
            } else if (message instanceof PoolRules rules) {
                pool.obey(rules);
            } else if (message instanceof PriorityChanged change) {
                pool.obey(change);
            } else if (message instanceof JobCancelled cancel) {
                pool.cancelHeld(cancel.jobId());
                tell(pool, new EarlyNews(cancel.jobId(), true, null), early);
            } else if (message instanceof JobEstimated made) {
                var forecast = new JobForecast(made.estimate(), made.curve(), made.revision());
                tell(pool, new EarlyNews(made.jobId(), false, forecast), early);
            } else {
                pool.services().hear(message);
            }
        }
        cycle(
                messages.stream()
                        .filter(message -> message.topic() != Topic.TELEMETRY)
                        .map(Message::key)
                        .collect(Collectors.toSet()),
                used,
                early);
    }

    /**
     * Takes in the held jobs, except those that an earlier batch released or cancelled. This comes first, so that a
     * release or a cancellation in this batch has the last word.
     */
    private void hold(List<JobHeld> announced) {
        if (announced.isEmpty()) {
            return;
        }
        List<String> ids = announced.stream().map(JobHeld::jobId).toList();
        Set<String> over = new HashSet<>(store.known(ids));
        Map<String, EarlyNews> heard =
                store.earlyNews(ids).stream().collect(Collectors.toMap(EarlyNews::jobId, news -> news));
        heard.values().stream().filter(EarlyNews::cancelled).forEach(news -> over.add(news.jobId()));
        for (JobHeld job : announced) {
            if (!over.contains(job.jobId())) {
                Pool pool = pool(job.key());
                pool.hold(job);
                Optional.ofNullable(heard.get(job.jobId())).ifPresent(news -> apply(pool, news));
            }
        }
    }

    /** Takes in the batch's new jobs, with what was heard of them before, and returns the latter. */
    private List<EarlyNews> admit(List<Message> messages) {
        Map<String, JobSubmitted> submissions = new LinkedHashMap<>();
        for (Message message : messages) {
            if (message instanceof JobSubmitted submission) {
                submissions.putIfAbsent(submission.jobId(), submission);
            }
        }
        if (submissions.isEmpty()) {
            return List.of();
        }
        submissions.keySet().removeAll(store.known(submissions.keySet()));
        submissions.values().forEach(submission -> pool(submission.pool()).submit(submission));
        List<EarlyNews> heard = store.earlyNews(submissions.keySet());
        heard.forEach(news ->
                apply(pool(requireNonNull(submissions.get(news.jobId())).pool()), news));
        return heard;
    }

    private static void tell(Pool pool, EarlyNews news, List<EarlyNews> early) {
        boolean has = pool.has(news.jobId());
        apply(pool, news);
        if (!has) {
            early.add(news);
        }
    }

    private static void apply(Pool pool, EarlyNews news) {
        if (news.forecast() != null) {
            pool.estimate(news.jobId(), news.forecast());
        }
        if (news.cancelled()) {
            pool.cancel(news.jobId());
        }
    }

    @Override
    public synchronized void tick() {
        resumeDuePools();
        if (!pools.isEmpty() && lease.caughtUp()) {
            long now = nanoTime.getAsLong();
            Duration time = Duration.ofNanos(
                    pastBacklog ? Math.min(now - listenedUntilNanos, MAX_LISTENING_STEP.toNanos()) : 0);
            pools.values().forEach(pool -> pool.hosts().listened(time));
            listenedUntilNanos = now;
            pastBacklog = true;
        }
        followRestore();
        cycle(Set.of(), List.of(), List.of());
    }

    /** Looks for an admin's confirmation, and tells the pools which of the jobs that their hosts remember are over. */
    private void followRestore() {
        if (restore != null && !restore.confirmed()) {
            restore = store.latestRestore().orElseThrow();
            if (restore.confirmed()) {
                pools.values().forEach(pool -> pool.recovery().confirm());
            }
        }
        for (Pool pool : pools.values()) {
            Set<String> unknown = pool.recovery().unknownJobs();
            if (!unknown.isEmpty()) {
                Set<String> ended = new HashSet<>(store.known(unknown));
                store.earlyNews(unknown).stream().filter(EarlyNews::cancelled).forEach(news -> ended.add(news.jobId()));
                pool.recovery().haveEnded(ended);
            }
        }
    }

    /** The failure of a pool that was {@code told} something is thrown, so that the message at fault is found. Telemetry does not count, since it is soon repeated. */
    private void cycle(Set<String> told, List<EarlyNews> used, List<EarlyNews> early) {
        List<Writes> writes = new ArrayList<>();
        for (String name : List.copyOf(pools.keySet())) {
            try {
                Optional.of(pool(name).cycle())
                        .filter(changes -> !changes.isEmpty())
                        .ifPresent(writes::add);
            } catch (RuntimeException failure) {
                if (told.contains(name)) {
                    throw failure;
                }
                pause(name, failure);
            }
        }
        if (writes.isEmpty() && early.isEmpty()) {
            return;
        }
        lease.commit(() -> {
            writes.forEach(changes -> store.save(changes, lease.partition(), unstoredPools.remove(changes.pool())));
            store.forget(used);
            store.keep(early);
        });
    }

    /** Asks each pool, between cycles. */
    synchronized <T> List<T> ask(BiFunction<String, PoolViews, List<T>> question) {
        return pools.entrySet().stream()
                .filter(pool -> !pool.getValue().isDeleted())
                .flatMap(pool -> question.apply(pool.getKey(), pool.getValue().views()).stream())
                .toList();
    }

    synchronized List<Refinement> refinements() {
        return pools.values().stream().map(Pool::refinement).toList();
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
