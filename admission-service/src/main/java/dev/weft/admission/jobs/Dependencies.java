package dev.weft.admission.jobs;

import dev.weft.contracts.bus.Message;
import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.jobs.JobRequest;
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
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/**
 * Holds a job until its {@code after} have succeeded and its {@code afterAny} have ended. It is cancelled if one of its
 * {@code after} does not succeed.
 */
@Component
public class Dependencies {
    private final JobRows rows;
    private final EntityManager entities;
    private final JdbcTemplate jdbc;
    private final Outbox outbox;
    private final HoldAnnouncer announcer;

    private record Dependency(JobState state, String pool) {}

    Dependencies(JobRows rows, EntityManager entities, JdbcTemplate jdbc, Outbox outbox, HoldAnnouncer announcer) {
        this.rows = rows;
        this.entities = entities;
        this.jdbc = jdbc;
        this.outbox = outbox;
        this.announcer = announcer;
    }

    /** Checks the dependencies of new work. Only stored jobs can be named, so dependencies cannot form a cycle. */
    public DependencyStatus check(List<String> after, List<String> afterAny) {
        List<String> all =
                Stream.concat(after.stream(), afterAny.stream()).distinct().toList();
        Map<String, Dependency> found = find(all);
        for (String id : all) {
            if (!found.containsKey(id)) {
                String field = after.contains(id) ? "after" : "afterAny";
                throw new ApiException(
                        HttpStatus.UNPROCESSABLE_CONTENT,
                        "no_such_job",
                        field + " names " + id + ", and there is no such job",
                        field);
            }
        }
        return standingOf(all, after, found);
    }

    /** For jobs that were checked before, and must all succeed. */
    public DependencyStatus checkAgain(List<String> after) {
        return checkAgain(after, List.of());
    }

    DependencyStatus checkAgain(List<String> after, List<String> afterAny) {
        List<String> all =
                Stream.concat(after.stream(), afterAny.stream()).distinct().toList();
        return standingOf(all, after, find(all));
    }

    /** Why a job that was submitted now would be held or cancelled. */
    Optional<Reason> obstacleTo(JobRequest asked) {
        return check(asked.after(), asked.afterAny())
                .obstacle()
                .or(() -> Optional.ofNullable(asked.spec().policy().notBefore())
                        .filter(Instant.now()::isBefore)
                        .map(HeldReasons::waitsUntil));
    }

    /**
     * Releases or cancels a held job, or notes what it still waits for. Returns the message for the allocator, if one is
     * due.
     */
    static Optional<? extends Message> settle(JobRow row, DependencyStatus status) {
        if (status.failure() != null) {
            return row.cancel(status.failure());
        }
        Optional<Reason> obstacle = status.obstacle();
        obstacle.ifPresent(why -> row.waitFor(status.unended(), why));
        return obstacle.isPresent() ? Optional.empty() : row.releaseIfDue(Instant.now());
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
                    .<Message>flatMap(row -> settle(row, standingOf(row.waitsFor(), row.after(), found)).stream())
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

    /** A job that has been deleted had ended, but is not known to have succeeded. */
    private static DependencyStatus standingOf(List<String> ids, List<String> after, Map<String, Dependency> found) {
        Set<String> mustSucceed = Set.copyOf(after);
        List<String> toSucceed = new ArrayList<>();
        List<String> toEnd = new ArrayList<>();
        for (String id : ids) {
            Dependency dependency = found.get(id);
            JobState state = dependency == null ? JobState.CANCELLED : dependency.state();
            if (!state.hasEnded()) {
                (mustSucceed.contains(id) ? toSucceed : toEnd).add(id);
            } else if (state != JobState.SUCCEEDED && mustSucceed.contains(id)) {
                return new DependencyStatus(List.of(), List.of(), HeldReasons.failed(id, state));
            }
        }
        return new DependencyStatus(toSucceed, toEnd, null);
    }

    private Map<String, Dependency> find(List<String> ids) {
        Map<String, Dependency> found = new HashMap<>();
        if (!ids.isEmpty()) {
            jdbc.query(
                    // A job whose queue is open is in no pool yet.
                    "select id, state, case when queue_open then '' else pool end from job where id = any (?)",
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
