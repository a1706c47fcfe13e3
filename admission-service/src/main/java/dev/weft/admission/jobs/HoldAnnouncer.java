package dev.weft.admission.jobs;

import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.platform.outbox.Outbox;
import jakarta.persistence.EntityManager;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/**
 * Tells the allocator about held jobs, so that it can plan for them. The transaction that holds or changes a job only
 * marks it; {@link DependencyReleaser} announces the marked jobs, in the same thread that releases jobs.
 */
@Component
class HoldAnnouncer {
    /** How many of an array's held jobs the allocator knows at a time. They are the next to be released. */
    private static final int JOBS_PER_ARRAY = 32;

    private final JobRows rows;
    private final EntityManager entities;
    private final JdbcTemplate jdbc;
    private final Outbox outbox;

    /** An unended job or array that a held one waits for. */
    private record Awaited(String id, boolean inSamePool) {}

    HoldAnnouncer(JobRows rows, EntityManager entities, JdbcTemplate jdbc, Outbox outbox) {
        this.rows = rows;
        this.entities = entities;
        this.jdbc = jdbc;
        this.outbox = outbox;
    }

    /** Marks those of the array's next jobs that the allocator has not been told of. */
    void markNextOf(JobArray array) {
        jdbc.update("""
                update job set announcement_due = true
                where id in (select id from job where array_id = ? and held order by position limit ?)
                  and held and announcements = 0 and not announcement_due""", array.id(), JOBS_PER_ARRAY);
    }

    /** Marks a job, or an array's jobs, to be announced again. It skips those that were never announced. */
    void markAgain(String id) {
        jdbc.update(
                "update job set announcement_due = true where (id = ? or array_id = ?) and held and announcements > 0",
                id,
                id);
    }

    boolean hasDue() {
        return Boolean.TRUE.equals(
                jdbc.queryForObject("select exists (select from job where announcement_due)", Boolean.class));
    }

    /** Oldest first, so that the allocator hears of a job before it hears of those that wait for it. */
    void announceSome() {
        List<String> ids = jdbc.query(
                "select id from job where announcement_due order by position limit ?",
                (row, number) -> row.getString(1),
                JobRows.BATCH);
        if (ids.isEmpty()) {
            return;
        }
        List<JobRow> due = rows.findLockedByIdInOrderByPosition(ids).stream()
                .filter(JobRow::isAnnouncementDue)
                .toList();
        Map<String, List<Awaited>> awaited =
                awaitedBy(due.stream().map(HoldAnnouncer::waiter).distinct().toList());
        outbox.add(due.stream()
                .map(row -> announce(row, awaited.getOrDefault(waiter(row), List.of())))
                .toList());
        entities.flush();
        entities.clear();
    }

    /** An array's dependencies are kept on its head. */
    private static String waiter(JobRow row) {
        JobArray array = row.array();
        return array == null ? row.id() : array.id();
    }

    private static JobHeld announce(JobRow row, List<Awaited> awaited) {
        List<String> inPool =
                awaited.stream().filter(Awaited::inSamePool).map(Awaited::id).toList();
        return row.announce(inPool, inPool.size() < awaited.size());
    }

    private Map<String, List<Awaited>> awaitedBy(List<String> waiters) {
        Map<String, List<Awaited>> awaited = new HashMap<>();
        jdbc.query(
                """
                select waiter.id, awaited.id, awaited.pool = waiter.pool and not awaited.queue_open
                from job as waiter join job as awaited on awaited.id = any (waiter.waits_for)
                where waiter.id = any (?) order by awaited.position""",
                row -> {
                    awaited.computeIfAbsent(row.getString(1), id -> new ArrayList<>())
                            .add(new Awaited(row.getString(2), row.getBoolean(3)));
                },
                (Object) waiters.toArray(String[]::new));
        return awaited;
    }
}
