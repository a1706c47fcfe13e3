package dev.weft.admission.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.json.Json;
import dev.weft.platform.outbox.Outbox;
import dev.weft.platform.web.ApiException;
import jakarta.persistence.EntityManager;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/**
 * Makes an array's jobs, and passes them to the allocator within {@code maxRunning}. The array has a row of its own, the
 * head, so that whatever takes a job's id takes an array's too.
 */
@Component
class JobArrays {
    /** Each job keeps a copy of the spec, and all are stored in one transaction. */
    private static final int MAX_SPEC_MIB = 16;

    private final JobRows rows;
    private final EntityManager entities;
    private final JdbcTemplate jdbc;
    private final Outbox outbox;
    private final HoldAnnouncer announcer;

    JobArrays(JobRows rows, EntityManager entities, JdbcTemplate jdbc, Outbox outbox, HoldAnnouncer announcer) {
        this.rows = rows;
        this.entities = entities;
        this.jdbc = jdbc;
        this.outbox = outbox;
        this.announcer = announcer;
    }

    static void checkSize(JobSpec spec, JobRequest.ArrayRequest copies) {
        int most = (MAX_SPEC_MIB << 20) / Json.MAPPER.writeValueAsBytes(spec).length;
        if (copies.count() > most) {
            throw new ApiException(
                    HttpStatus.UNPROCESSABLE_CONTENT,
                    "array_too_large",
                    "the specs of an array's jobs may take %d MiB together, which is %d of this one"
                            .formatted(MAX_SPEC_MIB, most),
                    "array.count");
        }
    }

    /** Stores the jobs of a new head. */
    void fill(JobRow head, JobSubmitted template) {
        JobArray array = requireNonNull(head.array());
        QueueChoice choice = head.queueChoice();
        for (int index = 0; index < array.count(); index++) {
            var job = new JobRow(
                    new JobSubmitted(
                            template.pool(),
                            array.jobId(index),
                            template.user(),
                            template.runAs(),
                            template.submittedAt(),
                            template.spec(),
                            null,
                            template.byAdmin()),
                    null);
            job.join(array.at(index));
            if (choice != null) {
                job.offer(choice);
            }
            job.hold(template.runAs(), null);
            entities.persist(job);
        }
        update(head);
    }

    /** The ids in the list that belong to an array's head. */
    List<String> among(List<String> ids) {
        return ids.isEmpty()
                ? List.of()
                : jdbc.query(
                        "select id from job where head and id = any (?)", (row, number) -> row.getString(1), (Object)
                                ids.toArray(String[]::new));
    }

    void update(String id) {
        rows.findLockedById(id).ifPresent(this::update);
        entities.flush();
        entities.clear();
    }

    private void update(JobRow head) {
        entities.flush();
        JobArray array = requireNonNull(head.array());
        if (head.state() == JobState.STOPPING) {
            Reason why = requireNonNull(head.reason());
            outbox.add(lockHeld(array, array.count(), true).stream()
                    .flatMap(job -> job.cancel(why).stream())
                    .toList());
        } else if (!head.isHeld()) {
            Instant now = Instant.now();
            outbox.add(lockHeld(array, releasable(array), false).stream()
                    .flatMap(job -> job.release(now).stream())
                    .toList());
        }
        entities.flush();
        if (!head.isQueueOpen()) {
            announcer.markNextOf(array);
        }
        String why = Json.write(head.isHeld() ? requireNonNull(head.reason()) : HeldReasons.limitedBy(array));
        jdbc.update(
                "update job set reason = ? where array_id = ? and held and not choice_due and reason is distinct from ?",
                why,
                array.id(),
                why);
        head.record(countStates(array));
        if (head.state().hasEnded()) {
            head.recordLastEnd(head.hasDeadline() ? lastEnd(array) : null);
        }
    }

    private @Nullable Instant lastEnd(JobArray array) {
        Timestamp end = jdbc.queryForObject(
                "select max((attempts::json -> -1 ->> 'endedAt')::timestamptz) from job where array_id = ?",
                Timestamp.class,
                array.id());
        return end == null ? null : end.toInstant();
    }

    /**
     * How many more jobs may be released. A job counts against maxRunning from its release, since the allocator may
     * start it at once.
     */
    private int releasable(JobArray array) {
        JobFilter.Sql unended =
                JobFilter.inArray(array.id(), StoredJobs.UNENDED).sql(false);
        int out = requireNonNull(jdbc.queryForObject(
                "select count(*) from job where (not held or choice_due) and " + unended.conditions(),
                Integer.class,
                unended.values().toArray()));
        return Math.max(0, requireNonNullElse(array.maxRunning(), array.count()) - out);
    }

    /**
     * A job that was cancelled in the meantime is left out. Its cancellation's event makes the array be updated again.
     */
    private List<JobRow> lockHeld(JobArray array, int most, boolean alsoThoseAwaitingAQueue) {
        List<String> ids = jdbc.query(
                "select id from job where array_id = ? and held and (? or not choice_due) order by position limit ?",
                (row, number) -> row.getString(1),
                array.id(),
                alsoThoseAwaitingAQueue,
                most);
        return ids.isEmpty()
                ? List.of()
                : rows.findLockedByIdInOrderByPosition(ids).stream()
                        .filter(JobRow::isHeld)
                        .toList();
    }

    private ArrayStateCounts countStates(JobArray array) {
        Map<JobState, Integer> counts = new EnumMap<>(JobState.class);
        jdbc.query(
                "select state, count(*) from job where array_id = ? group by state",
                row -> {
                    counts.put(JobState.valueOf(row.getString(1)), row.getInt(2));
                },
                array.id());
        return new ArrayStateCounts(counts);
    }
}
