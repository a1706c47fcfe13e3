package dev.weft.simulation;

import dev.weft.allocator.pool.PoolWrites;
import dev.weft.allocator.pool.StoredPool;
import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.services.ServiceRecord;
import dev.weft.allocator.store.EarlyMessages;
import dev.weft.allocator.store.StoredPools;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.Message;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Stands in for the allocator's tables, for one pool. */
final class SimulatedPoolStore implements StoredPools, BackupAndRestore.Restorable {
    private final SimulatedWorld world;
    private final Consumer<List<Message>> outbox;
    private final Map<String, HostRecord> hosts = new TreeMap<>();
    private final Set<String> jobIds = new HashSet<>();
    private final Map<String, TrackedJob> unendedJobs = new TreeMap<>();
    private final Map<String, JobHeld> heldJobs = new TreeMap<>();
    private final Map<String, ServiceRecord> services = new TreeMap<>();
    private final Map<String, EarlyMessages> earlyNews = new HashMap<>();
    private PoolWrites poolRow;
    private RestorePoint restore;

    SimulatedPoolStore(SimulatedWorld world, Consumer<List<Message>> outbox) {
        this.world = world;
        this.outbox = outbox;
    }

    @Override
    public List<StoredPool> load(int partition) {
        if (poolRow == null) {
            return List.of();
        }
        var pool = new StoredPool(
                poolRow.pool(),
                List.copyOf(hosts.values()),
                List.copyOf(unendedJobs.values()),
                List.copyOf(heldJobs.values()),
                List.copyOf(services.values()),
                poolRow.memory(),
                poolRow.rules(),
                poolRow.lastDismissal());
        return List.of(world.stored(pool, StoredPool.class));
    }

    @Override
    public Runnable save() {
        PoolWrites savedRow = poolRow;
        Set<String> savedIds = Set.copyOf(jobIds);
        List<Runnable> tables = Stream.of(hosts, unendedJobs, heldJobs, services, earlyNews)
                .map(SimulatedPoolStore::saveTable)
                .toList();
        return () -> {
            poolRow = savedRow;
            jobIds.retainAll(savedIds);
            tables.forEach(Runnable::run);
        };
    }

    static <V> Runnable saveTable(Map<String, V> table) {
        Map<String, V> saved = new LinkedHashMap<>(table);
        return () -> {
            table.clear();
            table.putAll(saved);
        };
    }

    void restored(RestorePoint point) {
        restore = point;
    }

    void confirm() {
        restore = new RestorePoint(restore.backupTakenAt(), restore.restoredAt(), true);
    }

    @Override
    public Optional<RestorePoint> latestRestore() {
        return Optional.ofNullable(restore);
    }

    @Override
    public Set<String> known(Collection<String> ids) {
        return ids.stream().filter(jobIds::contains).collect(Collectors.toSet());
    }

    @Override
    public List<EarlyMessages> earlyNews(Collection<String> ids) {
        return ids.stream().map(earlyNews::get).filter(Objects::nonNull).toList();
    }

    @Override
    public void keep(List<EarlyMessages> news) {
        news.stream()
                .filter(early -> !jobIds.contains(early.jobId()))
                .forEach(early -> earlyNews.merge(
                        early.jobId(),
                        early,
                        (old, next) -> new EarlyMessages(
                                old.jobId(),
                                old.cancelled() || next.cancelled(),
                                next.forecast() == null
                                                || (old.forecast() != null
                                                        && next.forecast().revision()
                                                                < old.forecast().revision())
                                        ? old.forecast()
                                        : next.forecast())));
    }

    @Override
    public void forget(List<EarlyMessages> used) {
        used.forEach(early -> earlyNews.remove(early.jobId()));
    }

    @Override
    public void save(PoolWrites writes, int partition, boolean isNew) {
        if (isNew || writes.poolRowChanged()) {
            poolRow = writes;
        }
        writes.records().removedHosts().forEach(hosts::remove);
        writes.records().hosts().forEach(host -> hosts.put(host.name(), host));
        for (TrackedJob job : writes.records().newJobs()) {
            if (!jobIds.add(job.id())) {
                throw new IllegalStateException("duplicate key " + job.id());
            }
            store(job);
        }
        writes.records().updatedJobs().forEach(this::store);
        writes.records().heldJobs().forEach(job -> heldJobs.put(job.jobId(), job));
        writes.records().endedHolds().forEach(heldJobs::remove);
        writes.services().forEach(service -> services.put(service.name(), service));
        outbox.accept(writes.messages());
    }

    private void store(TrackedJob job) {
        unendedJobs.compute(job.id(), (id, old) -> job.state().hasEnded() ? null : job);
    }
}
