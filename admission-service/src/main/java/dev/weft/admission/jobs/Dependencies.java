package dev.weft.admission.jobs;

import dev.weft.contracts.bus.Message;
import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import dev.weft.platform.outbox.Outbox;
import dev.weft.platform.web.ApiException;
import jakarta.persistence.EntityManager;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** Holds a job until all of its {@code after} have succeeded, and cancels it if one does not. */
@Component
class Dependencies {
    private final JobRows rows;
    private final EntityManager entities;
    private final JdbcTemplate jdbc;
    private final Outbox outbox;
    private final HoldAnnouncer announcer;

    private record Dependency(JobState state, String pool) {}

    /** The dependencies that a job still waits for, or the reason why it can never run. */
    record DependencyStatus(List<String> unended, @Nullable Reason failure) {
        Optional<Reason> obstacle() {
            return Optional.ofNullable(failure == null && !unended.isEmpty() ? HeldReasons.waitsFor(unended) : failure);
        }

        /**
         * Releases or cancels a held job, or notes what it still waits for. Returns the message for the allocator, if
         * one is due.
         */
        Optional<? extends Message> applyTo(JobRow row) {
            if (failure != null) {
                return row.cancel(failure);
            } else if (unended.isEmpty()) {
                return row.release(Instant.now());
            }
            row.waitFor(unended);
            return Optional.empty();
        }
    }

    Dependencies(JobRows rows, EntityManager entities, JdbcTemplate jdbc, Outbox outbox, HoldAnnouncer announcer) {
        this.rows = rows;
        this.entities = entities;
        this.jdbc = jdbc;
        this.outbox = outbox;
        this.announcer = announcer;
    }

    /** Checks the dependencies of a new job. Only stored jobs can be named, so dependencies cannot form a cycle. */
    DependencyStatus check(List<String> after) {
        Map<String, Dependency> found = find(after);
        for (String id : after) {
            if (!found.containsKey(id)) {
                throw new ApiException(
                        HttpStatus.UNPROCESSABLE_CONTENT,
                        "no_such_job",
                        "after names " + id + ", and there is no such job",
                        "after");
            }
        }
        return standingOf(after, found);
    }

    /**
     * Checks again the held jobs whose dependency has just ended, and those that have just been accepted. The second
     * kind covers a dependency that ended while the submission had not yet committed.
     *
     * @return the heads of arrays among them
     */
    List<String> follow(List<JobEvent> events) {
        List<String> waiting = jdbc.query(
                "select id from job where waits_for is not null and (waits_for && ?::text[] or id = any (?)) order by position",
                (row, number) -> row.getString(1),
                ids(events, JobState::hasEnded),
                ids(events, state -> state == JobState.QUEUED));
        List<String> heads = new ArrayList<>();
        for (List<String> batch : JobRows.batches(waiting)) {
            List<JobRow> held = rows.findLockedByIdInOrderByPosition(batch).stream()
                    .filter(JobRow::isHeld)
                    .toList();
            Map<String, Dependency> found = find(held.stream()
                    .flatMap(row -> row.waitsFor().stream())
                    .distinct()
                    .toList());
            List<JobRow> waitedForOtherPools =
                    held.stream().filter(row -> waitsForOtherPool(row, found)).toList();
            outbox.add(held.stream()
                    .<Message>flatMap(row -> standingOf(row.waitsFor(), found).applyTo(row).stream())
                    .toList());
            held.stream().filter(JobRow::isHead).map(JobRow::id).forEach(heads::add);
            entities.flush();
            // The allocator sees its own pool's jobs end, and has to be told only of the others.
            waitedForOtherPools.stream()
                    .filter(row -> !waitsForOtherPool(row, found))
                    .forEach(row -> announcer.markAgain(row.id()));
            entities.clear();
        }
        return heads;
    }

    private static boolean waitsForOtherPool(JobRow row, Map<String, Dependency> found) {
        return row.waitsFor().stream()
                .flatMap(id -> Stream.ofNullable(found.get(id)))
                .anyMatch(dependency -> !dependency.pool().equals(row.pool()));
    }

    private static DependencyStatus standingOf(List<String> ids, Map<String, Dependency> found) {
        List<String> unended = new ArrayList<>();
        for (String id : ids) {
            Dependency dependency = found.get(id);
            JobState state = dependency == null ? JobState.CANCELLED : dependency.state();
            if (!state.hasEnded()) {
                unended.add(id);
            } else if (state != JobState.SUCCEEDED) {
                return new DependencyStatus(List.of(), HeldReasons.failed(id, state));
            }
        }
        return new DependencyStatus(unended, null);
    }

    private Map<String, Dependency> find(List<String> ids) {
        Map<String, Dependency> found = new HashMap<>();
        if (!ids.isEmpty()) {
            jdbc.query(
                    "select id, state, pool from job where id = any (?)",
                    row -> {
                        found.put(
                                row.getString(1), new Dependency(JobState.valueOf(row.getString(2)), row.getString(3)));
                    },
                    (Object) ids.toArray(String[]::new));
        }
        return found;
    }

    private static String[] ids(List<JobEvent> events, Predicate<JobState> entered) {
        return events.stream()
                .filter(event -> entered.test(event.state()))
                .map(JobEvent::jobId)
                .toArray(String[]::new);
    }
}
