package dev.weft.allocator.leader;

import dev.weft.allocator.pool.Pool;
import dev.weft.allocator.pool.PoolWrites;
import dev.weft.allocator.pool.StoredPool;
import dev.weft.allocator.store.EarlyMessages;
import dev.weft.allocator.store.StoredPools;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.platform.bus.Partitions;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The pools of one partition that are in memory. It loads them, and sets one that fails aside so that the others go on.
 */
final class PartitionPools {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionPools.class);

    /** How long a pool that has failed is left alone before it is loaded again. */
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(30);

    private final int partition;
    private final StoredPools store;
    private final Opener opener;
    private final LongSupplier nanoTime;
    private final Map<String, Pool> pools = new TreeMap<>();
    private final Set<String> neverStored = new HashSet<>();

    /** The pools that have failed, each with the time at which it is loaded again. */
    private final Map<String, Long> pausedUntilNanos = new HashMap<>();

    private @Nullable RestorePoint restore;

    interface Opener {
        Pool open(StoredPool stored, @Nullable RestorePoint restore);
    }

    PartitionPools(int partition, StoredPools store, Opener opener, LongSupplier nanoTime) {
        this.partition = partition;
        this.store = store;
        this.opener = opener;
        this.nanoTime = nanoTime;
    }

    void load() {
        restore = store.latestRestore().orElse(null);
        store.load(partition).forEach(this::openOrPause);
        if (Partitions.of(Names.DEFAULT_POOL) == partition && !isPaused(Names.DEFAULT_POOL)) {
            get(Names.DEFAULT_POOL);
        }
    }

    private void openOrPause(StoredPool stored) {
        List<EarlyMessages> ofHeld = stored.held().isEmpty()
                ? List.of()
                : store.earlyNews(stored.held().stream().map(JobHeld::jobId).toList());
        try {
            Pool pool = opener.open(stored, restore);
            ofHeld.forEach(news -> news.applyTo(pool));
            pools.put(stored.name(), pool);
        } catch (RuntimeException failure) {
            pause(stored.name(), failure);
        }
    }

    /** Creates the pool if it does not exist yet. */
    Pool get(String name) {
        return pools.computeIfAbsent(name, created -> {
            neverStored.add(name);
            return opener.open(StoredPool.empty(name), restore);
        });
    }

    /** In the order of their names, and without the paused ones. */
    Map<String, Pool> byName() {
        return Collections.unmodifiableMap(pools);
    }

    /** Call this inside the lease's transaction. */
    void save(PoolWrites writes) {
        store.save(writes, partition, neverStored.remove(writes.pool()));
    }

    /** Drops the pool from memory, which its failure may have left half changed. */
    void pause(String pool, RuntimeException failure) {
        LOG.error("pool {} has failed, and is loaded again in {}", pool, PAUSE_AFTER_FAILURE, failure);
        pools.remove(pool);
        pausedUntilNanos.put(pool, nanoTime.getAsLong() + PAUSE_AFTER_FAILURE.toNanos());
    }

    void resumeDuePools() {
        if (!anyIsPaused()) {
            return;
        }
        long now = nanoTime.getAsLong();
        if (pausedUntilNanos.values().removeIf(until -> now - until >= 0)) {
            store.load(partition).stream()
                    .filter(stored -> !pools.containsKey(stored.name()) && !isPaused(stored.name()))
                    .forEach(this::openOrPause);
        }
    }

    boolean isPaused(String pool) {
        return pausedUntilNanos.containsKey(pool);
    }

    boolean anyIsPaused() {
        return !pausedUntilNanos.isEmpty();
    }

    /**
     * Gives the pools what their recovery from a restore needs of the database: an admin's confirmation, and which jobs
     * have ended.
     */
    void followRestore() {
        if (restore != null && !restore.confirmed()) {
            restore = store.latestRestore().orElseThrow();
            if (restore.confirmed()) {
                pools.values().forEach(Pool::confirmRestore);
            }
        }
        for (Pool pool : pools.values()) {
            Set<String> unknown = pool.recovery().unknownJobs();
            if (!unknown.isEmpty()) {
                Set<String> ended = new HashSet<>(store.known(unknown));
                store.earlyNews(unknown).stream()
                        .filter(EarlyMessages::cancelled)
                        .forEach(news -> ended.add(news.jobId()));
                pool.recovery().haveEnded(ended);
            }
        }
    }
}
