package dev.weft.admission.jobs;

import dev.weft.contracts.bus.Message;
import dev.weft.platform.outbox.Outbox;
import jakarta.persistence.EntityManager;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** Releases the jobs that wait only for their {@code notBefore}. The times are stored, so a restart misses none. */
@Component
class TimedReleases {
    private final JobRows rows;
    private final EntityManager entities;
    private final JdbcTemplate jdbc;
    private final Outbox outbox;

    TimedReleases(JobRows rows, EntityManager entities, JdbcTemplate jdbc, Outbox outbox) {
        this.rows = rows;
        this.entities = entities;
        this.jdbc = jdbc;
        this.outbox = outbox;
    }

    /** The earliest time that a job waits for. */
    Optional<Instant> next() {
        return Optional.ofNullable(jdbc.queryForObject(
                        "select min(held_until) from job where held_until is not null", Timestamp.class))
                .map(Timestamp::toInstant);
    }

    /** Releases one batch of the jobs that are due, and returns the heads of arrays among them. */
    List<String> releaseSome(Instant now) {
        List<String> ids = jdbc.query(
                "select id from job where held_until <= ? order by held_until, position limit ?",
                (row, number) -> row.getString(1),
                Timestamp.from(now),
                JobRows.BATCH);
        if (ids.isEmpty()) {
            return List.of();
        }
        List<JobRow> due = rows.findLockedByIdInOrderByPosition(ids).stream()
                .filter(JobRow::isHeld)
                .toList();
        outbox.add(
                due.stream().<Message>flatMap(row -> row.release(now).stream()).toList());
        entities.flush();
        entities.clear();
        return due.stream().filter(JobRow::isHead).map(JobRow::id).toList();
    }
}
