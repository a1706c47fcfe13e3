package dev.weft.forecast.hours;

import dev.weft.contracts.bus.JobEstimated;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.json.Json;
import dev.weft.forecasting.hours.Ending;
import dev.weft.forecasting.hours.Prediction;
import dev.weft.forecasting.hours.Workload;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Repository;

/** Stores each job's submission, start and end. Their messages may come in any order, and more than once. */
@Repository
class JobStore {
    private final JdbcTemplate jdbc;

    /** The estimate is scored later only if it was made {@code inTime}. */
    record Submitted(JobEstimated estimated, Workload workload, Prediction prediction, boolean inTime) {}

    record Queued(String pool, String id, Workload workload) {}

    record Ended(String id, double gpuHours, Ending ending) {}

    /** A job whose submission and end are both known, so that the estimator can learn from it. */
    record FinishedRun(Workload workload, @Nullable Estimate forecast, double gpuHours, Ending ending) {}

    JobStore(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    /** Stores them, and returns those that were not stored before. */
    List<Submitted> submitted(List<Submitted> jobs, int partition) {
        return upsertNew("""
                insert into job (id, pool, partition, workload, forecast) values (?, ?, ?, ?, ?)
                on conflict (id) do update
                set pool = excluded.pool, partition = excluded.partition,
                    workload = excluded.workload, forecast = excluded.forecast
                where job.workload is null""", jobs, job -> new @Nullable Object[] {
            job.estimated().jobId(),
            job.estimated().pool(),
            partition,
            Json.write(job.workload()),
            job.inTime() ? Json.write(job.estimated().estimate()) : null
        });
    }

    /** Stores them, and returns those that were not stored before. */
    List<Ended> ended(List<Ended> jobs) {
        return upsertNew("""
                insert into job (id, gpu_hours, ending, ended_at) values (?, ?, ?, now())
                on conflict (id) do update
                set gpu_hours = excluded.gpu_hours, ending = excluded.ending, ended_at = excluded.ended_at
                where job.ending is null""", jobs, job ->
                new Object[] {job.id(), job.gpuHours(), job.ending().name()});
    }

    /** Replaces the jobs' workloads, even ahead of their submissions, and returns those that have not ended. */
    List<Queued> revised(List<Queued> jobs, int partition) {
        return upsertNew("""
                insert into job (id, pool, partition, workload) values (?, ?, ?, ?)
                on conflict (id) do update
                set pool = excluded.pool, partition = excluded.partition, workload = excluded.workload
                where job.ending is null""", jobs, job -> new Object[] {job.id(), job.pool(), partition, Json.write(job.workload())});
    }

    void started(List<String> ids) {
        upsertNew("""
                insert into job (id, started) values (?, true)
                on conflict (id) do update set started = true where not job.started""", ids, id -> new Object[] {id});
    }

    /** The ids of the jobs that are not known to have started or ended. */
    Set<String> queuedAmong(List<String> ids) {
        return Set.copyOf(jdbc.query(
                "select id from job where id = any (?) and not started and ended_at is null",
                (row, number) -> row.getString(1),
                (Object) ids.toArray(String[]::new)));
    }

    List<Queued> queuedIn(int partition) {
        return jdbc.query(
                """
                select pool, id, workload from job
                where partition = ? and not started and ended_at is null order by heard_at, id""",
                (row, number) ->
                        new Queued(row.getString(1), row.getString(2), Json.read(row.getString(3), Workload.class)),
                partition);
    }

    /** Increments and returns each job's estimate revision. The first estimate remains the one that is scored. */
    Map<String, Long> nextRevisions(List<String> ids) {
        return jdbc
                .query("""
                        update job set estimate_revision = estimate_revision + 1 where id = any (?)
                        returning id, estimate_revision""", (row, number) -> Map.entry(row.getString(1), row.getLong(2)), (Object)
                        ids.toArray(String[]::new))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    private <T> List<T> upsertNew(String upsert, List<T> jobs, Function<T, @Nullable Object[]> values) {
        if (jobs.isEmpty()) {
            return jobs;
        }
        int[] written = jdbc.batchUpdate(upsert, jobs.stream().map(values).toList());
        return IntStream.range(0, written.length)
                .filter(row -> written[row] > 0)
                .mapToObj(jobs::get)
                .toList();
    }

    /**
     * The jobs among these whose submission and end are both stored, in the order given. Jobs that never ran are left
     * out.
     */
    List<FinishedRun> finishedRuns(List<String> ids) {
        if (ids.isEmpty()) {
            return List.of();
        }
        return jdbc.query(
                """
                select workload, forecast, gpu_hours, ending
                from unnest(?) with ordinality as asked (id, turn) join job using (id)
                where workload is not null and (gpu_hours > 0 or ending = 'SUCCEEDED')
                order by turn""",
                (row, number) -> new FinishedRun(
                        Json.read(row.getString(1), Workload.class),
                        row.getString(2) == null ? null : Json.read(row.getString(2), Estimate.class),
                        row.getDouble(3),
                        Ending.valueOf(row.getString(4))),
                (Object) ids.toArray(String[]::new));
    }
}
