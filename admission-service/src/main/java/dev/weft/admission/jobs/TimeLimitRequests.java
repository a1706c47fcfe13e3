package dev.weft.admission.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.admission.allocator.AllocatorQueries;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.bus.TimeLimitRequested;
import dev.weft.contracts.bus.TimeLimitStatus;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.json.Json;
import dev.weft.platform.outbox.Outbox;
import dev.weft.platform.web.ApiException;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Asks the allocator for another time limit, and waits for its answer. The request follows the jobs' submissions through the
 * outbox, and the answer is read from their stored status, so both survive a crash of either service.
 */
@Component
class TimeLimitRequests {
    /** Leaves time to reply before the gateway gives up. */
    private static final Duration ANSWER_WITHIN = Duration.ofSeconds(10);

    /** A request that is repeated later than this might not be answered in time. */
    private static final Duration REPEAT_WITHIN = Duration.ofSeconds(6);

    private static final Duration POLL = Duration.ofMillis(50);
    private static final Duration REPEAT_AFTER = Duration.ofMillis(250);
    private static final Reason OVERTAKEN =
            new Reason(TimeLimitStatus.NOT_YET, "another request is changing the time limit");

    private final JdbcTemplate jdbc;
    private final Outbox outbox;
    private final TransactionTemplate transactions;
    private final AllocatorQueries allocator;

    private record Answer(String id, boolean ended, TimeLimitStatus status) {}

    TimeLimitRequests(JdbcTemplate jdbc, Outbox outbox, TransactionTemplate transactions, AllocatorQueries allocator) {
        this.jdbc = jdbc;
        this.outbox = outbox;
        this.transactions = transactions;
        this.allocator = allocator;
    }

    /** Those that are not held. They are never held again, and their submissions are in the outbox or beyond. */
    Set<String> releasedAmong(List<String> ids) {
        return new LinkedHashSet<>(jdbc.query(
                "select id from job where id = any (?) and not held order by position",
                (row, number) -> row.getString(1),
                (Object) ids.toArray(String[]::new)));
    }

    /** Returns once the limit holds for the {@code ids}, which are the job or some of the array's, and otherwise throws. */
    void ask(JobView job, Set<String> ids, TimeLimit limit, boolean force) {
        if (ids.isEmpty()) {
            return;
        } else if (allocator.jobs(List.of()).isEmpty()) {
            throw ApiException.unavailable("the allocator does not answer, so nothing was changed; try again");
        }
        long began = System.nanoTime();
        byPool(ids).forEach((pool, there) -> askPool(job, pool, there, limit, force, began));
    }

    /** The jobs of an array that names several queues may be in several pools. */
    private Map<String, Set<String>> byPool(Set<String> ids) {
        Map<String, Set<String>> pools = new TreeMap<>();
        jdbc.query(
                "select pool, id from job where id = any (?) order by position",
                row -> {
                    pools.computeIfAbsent(row.getString(1), pool -> new LinkedHashSet<>())
                            .add(row.getString(2));
                },
                (Object) ids.toArray(String[]::new));
        return pools;
    }

    private void askPool(JobView job, String pool, Set<String> ids, TimeLimit limit, boolean force, long began) {
        while (true) {
            Reason refusal =
                    await(job, ids, send(pool, ids, limit, force), began).orElse(null);
            if (refusal == null) {
                return;
            } else if (!refusal.code().equals(TimeLimitStatus.NOT_YET) || hasPassed(REPEAT_WITHIN, began)) {
                throw Set.of(TimeLimitStatus.NOT_YET, TimeLimitStatus.UNAVAILABLE)
                                .contains(refusal.code())
                        ? ApiException.unavailable(refusal.message() + "; try again")
                        : new ApiException(HttpStatus.CONFLICT, refusal.code(), refusal.message(), "timeLimit");
            }
            pause(REPEAT_AFTER);
        }
    }

    private long send(String pool, Set<String> ids, TimeLimit limit, boolean force) {
        return requireNonNull(transactions.execute(status -> {
            long request = requireNonNull(jdbc.queryForObject("select nextval('time_limit_request')", Long.class));
            outbox.add(List.of(new TimeLimitRequested(pool, request, List.copyOf(ids), limit, force)));
            return request;
        }));
    }

    /** Empty if the request was granted. */
    private Optional<Reason> await(JobView job, Set<String> ids, long request, long began) {
        Set<String> open = new HashSet<>(ids);
        while (!open.isEmpty()) {
            if (hasPassed(ANSWER_WITHIN, began)) {
                throw new ApiException(
                        HttpStatus.SERVICE_UNAVAILABLE,
                        "not_confirmed",
                        "the allocator or a host has not confirmed the time limit, which may still take effect; nothing else was changed."
                                + " Read the job, or send the same request again");
            }
            pause(POLL);
            for (Answer answer : answers(job, open)) {
                TimeLimitStatus status = answer.status();
                if (status.granted() == request) {
                    open.remove(answer.id());
                } else if (answer.ended() && !job.standsForArray()) {
                    throw ended(job.id() + " ended before the time limit took effect");
                } else if (status.latest() == request && status.refusal() != null) {
                    return Optional.of(status.refusal());
                } else if (answer.ended()) {
                    open.remove(answer.id());
                } else if (status.latest() > request
                        && (status.pending() == null || status.pending().request() != request)) {
                    return Optional.of(OVERTAKEN);
                }
            }
        }
        return Optional.empty();
    }

    private List<Answer> answers(JobView job, Set<String> ids) {
        return jdbc.query(
                "select id, state, time_limit_status from job where id = any (?)",
                (row, number) -> new Answer(
                        row.getString(1),
                        JobState.valueOf(row.getString(2)).hasEnded(),
                        row.getString(3) == null
                                ? TimeLimitStatus.unchanged(TimeLimit.of(job.spec()))
                                : Json.read(row.getString(3), TimeLimitStatus.class)),
                (Object) ids.toArray(String[]::new));
    }

    static ApiException ended(String detail) {
        return new ApiException(HttpStatus.CONFLICT, "job_ended", detail);
    }

    private static boolean hasPassed(Duration time, long sinceNanos) {
        return System.nanoTime() - sinceNanos > time.toNanos();
    }

    private static void pause(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
            throw ApiException.unavailable("admission is stopping, and the time limit may still take effect");
        }
    }
}
