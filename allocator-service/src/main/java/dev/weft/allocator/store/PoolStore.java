package dev.weft.allocator.store;

import dev.weft.allocator.pool.PoolWrites;
import dev.weft.allocator.pool.StoredPool;
import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.services.ServiceRecord;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.json.Json;
import dev.weft.platform.outbox.Outbox;
import dev.weft.scheduling.pool.StoredSchedulerState;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** Loads and saves pools. Hosts and jobs change in every cycle, so they are written as SQL batches. */
@Component
public class PoolStore implements StoredPools {
    private final PoolRows pools;
    private final RestoreTable restores;
    private final JdbcTemplate jdbc;
    private final Outbox outbox;

    PoolStore(PoolRows pools, RestoreTable restores, JdbcTemplate jdbc, Outbox outbox) {
        this.restores = restores;
        this.pools = pools;
        this.jdbc = jdbc;
        this.outbox = outbox;
    }

    @Override
    public List<StoredPool> load(int partition) {
        return pools.findByPartition(partition).stream().map(this::load).toList();
    }

    Optional<StoredPool> find(String name) {
        return pools.findById(name).map(this::load);
    }

    private StoredPool load(PoolRow pool) {
        return new StoredPool(
                pool.name,
                jdbc.query(
                        "select document from host where pool = ?",
                        (row, number) -> Json.read(row.getString(1), HostRecord.class),
                        pool.name),
                jdbc.query(
                        "select submission, progress from job where pool = ? and progress is not null",
                        (row, number) -> new TrackedJob(
                                Json.read(row.getString(1), JobSubmitted.class),
                                Json.read(row.getString(2), TrackedJob.Progress.class)),
                        pool.name),
                jdbc.query(
                        "select document from held_job where pool = ?",
                        (row, number) -> Json.read(row.getString(1), JobHeld.class),
                        pool.name),
                jdbc.query(
                        "select document from service where pool = ?",
                        (row, number) -> Json.read(row.getString(1), ServiceRecord.class),
                        pool.name),
                Json.read(pool.memory, StoredSchedulerState.class),
                Json.read(pool.rules, PoolRules.class),
                Json.read(pool.farewell, SetVersion.class));
    }

    @Override
    public Optional<RestorePoint> latestRestore() {
        return restores.latest();
    }

    @Override
    public Set<String> known(Collection<String> jobIds) {
        return Set.copyOf(
                jdbc.query("select id from job where id = any (?)", (row, number) -> row.getString(1), array(jobIds)));
    }

    @Override
    public List<EarlyMessages> earlyNews(Collection<String> jobIds) {
        return jdbc.query(
                "select job_id, cancelled, estimate, estimate_curve, estimate_revision from early_news where job_id = any (?)",
                (row, number) -> new EarlyMessages(
                        row.getString(1),
                        row.getBoolean(2),
                        row.getString(3) == null
                                ? null
                                : new JobForecast(
                                        Json.read(row.getString(3), Estimate.class),
                                        row.getString(4) == null
                                                ? null
                                                : Arrays.asList(Json.read(row.getString(4), Double[].class)),
                                        row.getLong(5))),
                array(jobIds));
    }

    @Override
    public void keep(List<EarlyMessages> news) {
        batch("""
                insert into early_news (job_id, cancelled, estimate, estimate_curve, estimate_revision)
                select ?, ?, ?, ?, ? where not exists (select from job where id = ?)
                on conflict (job_id) do update
                set cancelled = early_news.cancelled or excluded.cancelled,
                    (estimate, estimate_curve, estimate_revision) = (
                        select estimate, curve, revision
                        from (values (0, early_news.estimate, early_news.estimate_curve, early_news.estimate_revision),
                                     (1, excluded.estimate, excluded.estimate_curve, excluded.estimate_revision))
                            as heard (turn, estimate, curve, revision)
                        order by estimate is null, revision desc, turn desc limit 1)""", news, PoolStore::columns);
    }

    private static @Nullable Object[] columns(EarlyMessages news) {
        JobForecast forecast = news.forecast();
        return new @Nullable Object[] {
            news.jobId(),
            news.cancelled(),
            forecast == null ? null : Json.write(forecast.estimate()),
            forecast == null || forecast.curve() == null ? null : Json.write(forecast.curve()),
            forecast == null ? 0 : forecast.revision(),
            news.jobId()
        };
    }

    @Override
    public void forget(List<EarlyMessages> used) {
        batch("delete from early_news where job_id = ?", used, early -> new Object[] {early.jobId()});
    }

    @Override
    public void save(PoolWrites writes, int partition, boolean isNew) {
        String pool = writes.pool();
        if (isNew || writes.poolRowChanged()) {
            pools.save(new PoolRow(
                    pool,
                    partition,
                    Json.write(writes.memory()),
                    Json.write(writes.rules()),
                    Json.write(writes.lastDismissal())));
        }
        batch("delete from host where pool = ? and name = ?", writes.records().removedHosts(), name ->
                new Object[] {pool, name});
        batch(
                "insert into host values (?, ?, ?) on conflict (pool, name) do update set document = excluded.document",
                writes.records().hosts(),
                host -> new Object[] {pool, host.name(), Json.write(host)});
        Map<String, Message> statuses = statuses(writes.messages());
        batch(
                "insert into job (id, pool, submission, progress, last_status) values (?, ?, ?, ?, ?)",
                writes.records().newJobs(),
                job -> new @Nullable Object[] {
                    job.id(),
                    pool,
                    unlessEnded(job, job.submission()),
                    unlessEnded(job, job.progress()),
                    lastStatus(job, statuses)
                });
        batch(
                "update job set progress = ?, last_status = ?, submission = case when ? then null else submission end where id = ?",
                writes.records().updatedJobs(),
                job -> new @Nullable Object[] {
                    unlessEnded(job, job.progress()),
                    lastStatus(job, statuses),
                    job.state().hasEnded(),
                    job.id()
                });
        batch(
                "insert into held_job values (?, ?, ?) on conflict (id) do update set document = excluded.document",
                writes.records().heldJobs(),
                job -> new Object[] {job.jobId(), pool, Json.write(job)});
        batch("delete from held_job where id = ?", writes.records().endedHolds(), id -> new Object[] {id});
        batch(
                "insert into service values (?, ?, ?) on conflict (pool, name) do update set document = excluded.document",
                writes.services(),
                service -> new Object[] {pool, service.name(), Json.write(service)});
        outbox.add(writes.messages());
    }

    /** The status messages among these, by the id of their job or replica. */
    private static Map<String, Message> statuses(List<Message> messages) {
        Map<String, Message> statuses = new HashMap<>();
        Message.among(messages, JobChanged.class).forEach(status -> statuses.put(status.jobId(), status));
        Message.among(messages, ReplicaChanged.class).forEach(status -> statuses.put(status.replica(), status));
        return statuses;
    }

    private static @Nullable String lastStatus(TrackedJob job, Map<String, Message> statuses) {
        Message status = statuses.get(job.id());
        return status != null && job.state().hasEnded() ? Json.write(status) : null;
    }

    private static @Nullable String unlessEnded(TrackedJob job, Object part) {
        return job.state().hasEnded() ? null : Json.write(part);
    }

    private <T> void batch(String sql, List<T> items, Function<T, @Nullable Object[]> values) {
        if (!items.isEmpty()) {
            jdbc.batchUpdate(sql, items.stream().map(values).toList());
        }
    }

    /** Typed as one object, so that it is bound as one parameter. */
    private static Object array(Collection<String> ids) {
        return ids.toArray(String[]::new);
    }
}
