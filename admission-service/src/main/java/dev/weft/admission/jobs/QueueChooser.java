package dev.weft.admission.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.DryRun;
import dev.weft.platform.Worker;
import dev.weft.platform.outbox.Outbox;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Gives each job that names several queues one of them, at the moment when it is free to start. No pool hears of the job
 * before that, and only one afterwards, so it cannot run twice.
 */
@Component
class QueueChooser extends Worker {
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

    /** After this a submission is stored with its queue open, and this worker chooses. */
    private static final Duration LONGEST_WAIT_FOR_A_TURN = Duration.ofSeconds(2);

    /**
     * How many of an array's jobs wait in one queue. They are enough to take GPUs as those fall free, and the rest stay
     * free to go to whichever queue moves, however wrong the estimates were. An array with a deadline has no such limit:
     * a pool books time only for the jobs that it has, and would let a few yield until the rest were too late.
     */
    private static final int WAITING_OF_AN_ARRAY = 4;

    /** How long an array that must wait is left alone, unless one of its jobs changes its state. */
    private static final Duration ARRAY_RECHECK = Duration.ofSeconds(15);

    /** Of an array only the next job, so that a large one does not hold up the others. */
    private static final String DUE = """
            select id, array_id, queue_choice from (
                select distinct on (coalesce(array_id, id)) id, array_id, queue_choice, position from job
                where choice_due order by coalesce(array_id, id), position) as due
            order by position""";

    private final JobRows rows;
    private final QueueOffers offers;
    private final QueueComparison comparison;
    private final JdbcTemplate jdbc;
    private final Outbox outbox;
    private final TransactionTemplate transactions;

    /** Held from asking the pools until the choice is committed, so that each choice counts the jobs of those before it. */
    private final ReentrantLock turn = new ReentrantLock(true);

    private final Map<String, Pause> pausedArrays = new HashMap<>();

    private record Due(String id, @Nullable String arrayId, QueueChoice choice) {}

    private record Pause(List<String> states, Instant until) {}

    QueueChooser(
            JobRows rows,
            QueueOffers offers,
            QueueComparison comparison,
            JdbcTemplate jdbc,
            Outbox outbox,
            TransactionTemplate transactions) {
        super("admission-queue-chooser");
        this.rows = rows;
        this.offers = offers;
        this.comparison = comparison;
        this.jdbc = jdbc;
        this.outbox = outbox;
        this.transactions = transactions;
    }

    /** Chooses for a new job, which {@code store} commits. It is given no choice if none can be made in good time. */
    <T> T chooseAndStore(List<JobSubmitted> usable, Function<Optional<DryRun>, T> store) {
        if (usable.size() == 1 || !awaitTurn()) {
            return store.apply(Optional.empty());
        }
        try {
            return store.apply(comparison.quickly(usable));
        } finally {
            turn.unlock();
        }
    }

    private boolean awaitTurn() {
        try {
            return turn.tryLock(LONGEST_WAIT_FOR_A_TURN.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** The offer that the dry run was made for, unless that queue has changed meanwhile. */
    static Optional<JobSubmitted> offerFor(DryRun chosen, List<JobSubmitted> usable) {
        return usable.stream()
                .filter(job -> job.pool().equals(chosen.pool())
                        && job.spec().queue().equals(chosen.spec().queue()))
                .findFirst();
    }

    /** Call this after committing changes of jobs' states, which may have made a choice due. */
    void jobsChanged() {
        wake();
    }

    @Override
    protected void round() throws InterruptedException {
        List<Due> due = jdbc.query(
                DUE,
                (row, number) ->
                        new Due(row.getString(1), row.getString(2), Json.read(row.getString(3), QueueChoice.class)));
        Set<String> dueArrays =
                due.stream().flatMap(job -> Stream.ofNullable(job.arrayId())).collect(Collectors.toSet());
        pausedArrays.keySet().retainAll(dueArrays);
        Set<String> silentPools = new HashSet<>();
        boolean released = false;
        for (Due job : due) {
            if (Collections.disjoint(job.choice().pools(), silentPools)) {
                turn.lockInterruptibly();
                try {
                    released |= job.arrayId() == null
                            ? chooseForJob(job.id(), silentPools)
                            : chooseInArray(job.id(), job.arrayId(), silentPools);
                } finally {
                    turn.unlock();
                }
            }
        }
        if (!released) {
            var unused = awaitWake(POLL_INTERVAL);
        }
    }

    private boolean chooseForJob(String id, Set<String> silentPools) {
        return best(id, silentPools).map(chosen -> release(id, chosen)).orElse(false);
    }

    private boolean chooseInArray(String id, String arrayId, Set<String> silentPools) {
        List<String> states = jdbc.query(
                "select state || count(*) from job where array_id = ? and not held group by state order by state",
                (row, number) -> row.getString(1),
                arrayId);
        Pause pause = pausedArrays.get(arrayId);
        if (pause != null && pause.states().equals(states) && Instant.now().isBefore(pause.until())) {
            return false;
        }
        Optional<DryRun> best = best(id, silentPools);
        if (best.isPresent()
                && best.get().spec().policy().finishBy() == null
                && !QueueComparison.startsAtOnce(best.get())
                && waitingIn(best.get().spec().queue(), arrayId) >= WAITING_OF_AN_ARRAY) {
            pausedArrays.put(arrayId, new Pause(states, Instant.now().plus(ARRAY_RECHECK)));
            return false;
        }
        return best.map(chosen -> release(id, chosen)).orElse(false);
    }

    private int waitingIn(String queue, String arrayId) {
        return requireNonNull(jdbc.queryForObject(
                "select count(*) from job where array_id = ? and queue = ? and state = 'QUEUED' and not held",
                Integer.class,
                arrayId,
                queue));
    }

    /** No row is locked while the pools are asked, so a cancellation never waits for them. */
    private Optional<DryRun> best(String id, Set<String> silentPools) {
        return rows.findById(id)
                .filter(JobRow::isChoiceDue)
                .flatMap(row -> comparison.patiently(offers.toHeld(row), silentPools));
    }

    /** False if the job was cancelled or changed meanwhile, or another instance was first. */
    private boolean release(String id, DryRun chosen) {
        return Boolean.TRUE.equals(transactions.execute(status -> {
            JobRow row = rows.findLockedById(id).filter(JobRow::isChoiceDue).orElse(null);
            JobSubmitted offer =
                    row == null ? null : offerFor(chosen, offers.toHeld(row)).orElse(null);
            if (row == null || offer == null) {
                return false;
            }
            row.choose(offer, chosen.estimate());
            outbox.add(row.release(Instant.now()).stream().toList());
            return true;
        }));
    }
}
