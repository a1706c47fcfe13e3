package dev.weft.admission.events;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.json.Json;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import tools.jackson.core.type.TypeReference;

/** The stored events. A trigger on the table of jobs notes each change of state, and it is numbered here once committed. */
@Component
public class EventLog {
    private static final Duration KEPT_FOR = Duration.ofDays(7);
    private static final int MAX_KEPT = 1_000_000;
    private static final int BATCH_ROWS = 500;
    private static final int PRUNE_ROWS = 10_000;
    private static final TypeReference<TreeMap<String, String>> LABELS = new TypeReference<>() {};

    private static final String NUMBER = """
            with taken as (delete from new_event where id = any (array(select id from new_event order by id limit ?)) returning *),
            numbered as (
                insert into event
                select ? + row_number() over (order by taken.id), job_id, array_id, spec::json ->> 'name', owner, queue, labels,
                       taken.state, taken.reason, at, warning
                from taken join job on job.id = job_id
                returning *)
            select * from numbered order by id""";

    /** Times are not quite in the order of ids, so it deletes up to an id, which leaves no gap. */
    private static final String PRUNE = """
            with edge as (
                select max(id) as id from event, event_range
                where id <= (select forgotten from event_range) + ? and (at < ?::timestamptz or id <= latest - ?)),
            moved as (update event_range set forgotten = edge.id from edge where edge.id > forgotten)
            delete from event where id <= (select id from edge)""";

    private final JdbcTemplate jdbc;
    private final Semaphore changes = new Semaphore(1);
    private final TransactionSynchronization announcer = new TransactionSynchronization() {
        @Override
        public void afterCommit() {
            announce();
        }
    };

    /** The events after {@code forgotten} are kept, up to {@code latest}. */
    public record Range(long forgotten, long latest) {}

    public EventLog(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    /** Wakes the worker when the current transaction commits, so that its changes do not wait for the next poll. */
    public void announceOnCommit() {
        TransactionSynchronizationManager.registerSynchronization(announcer);
    }

    public void announce() {
        changes.release();
    }

    public void awaitChanges(Duration timeout) throws InterruptedException {
        var unused = changes.tryAcquire(timeout.toMillis(), TimeUnit.MILLISECONDS);
        changes.drainPermits();
    }

    /** Notes a warning in the current transaction, after the changes of state that have been flushed. */
    public void warn(String jobId, Reason warning) {
        jdbc.update(
                "insert into new_event (job_id, state, reason, warning) select id, state, reason, ? from job where id = ?",
                Json.write(warning),
                jobId);
    }

    public boolean hasUnnumbered() {
        return Boolean.TRUE.equals(jdbc.queryForObject("select exists (select from new_event)", Boolean.class));
    }

    /** Numbers the oldest changes and returns them. No other instance numbers any until the current transaction ends. */
    public List<JobEvent> numberSome() {
        Long latest = jdbc.queryForObject("select latest from event_range for update", Long.class);
        List<JobEvent> events = jdbc.query(NUMBER, (row, number) -> event(row), BATCH_ROWS, latest);
        jdbc.update("update event_range set latest = latest + ?", events.size());
        return events;
    }

    public Range range() {
        return requireNonNull(jdbc.queryForObject(
                "select forgotten, latest from event_range",
                (row, number) -> new Range(row.getLong(1), row.getLong(2))));
    }

    /** Forgets some of the events that are too old or too many, and returns whether more may be. */
    public boolean prune(Instant now) {
        return jdbc.update(PRUNE, PRUNE_ROWS, now.minus(KEPT_FOR).toString(), MAX_KEPT) == PRUNE_ROWS;
    }

    List<JobEvent> after(long id) {
        return jdbc.query(
                "select * from event where id > ? order by id limit ?", (row, number) -> event(row), id, BATCH_ROWS);
    }

    private static JobEvent event(ResultSet row) throws SQLException {
        String labels = row.getString("labels");
        return new JobEvent(
                row.getLong("id"),
                row.getString("job_id"),
                row.getString("array_id"),
                row.getString("name"),
                row.getString("owner"),
                row.getString("queue"),
                labels == null ? Map.of() : Json.MAPPER.readValue(labels, LABELS),
                JobState.valueOf(row.getString("state")),
                reason(row.getString("reason")),
                row.getTimestamp("at").toInstant(),
                reason(row.getString("warning")));
    }

    private static @Nullable Reason reason(@Nullable String json) {
        return json == null ? null : Json.read(json, Reason.class);
    }
}
