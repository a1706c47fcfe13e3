package dev.weft.scheduling.order;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.WaitingLine;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Iterates over the waiting jobs in scheduling order, replicas first. The next job is chosen only when it is asked for,
 * because each start changes the fair shares.
 */
public final class JobOrder {
    private record Cursor(WaitingLine line, WaitingLine.Place head, int tries) {}

    /** One user's lines, or those of all replicas. */
    private static final class Lines {
        final PriorityQueue<Cursor> cursors =
                new PriorityQueue<>(Comparator.comparing(Cursor::head, WaitingLine.IN_ORDER));

        WaitingLine.Place head() {
            return cursors.element().head();
        }
    }

    private final Draft draft;
    private final FairShares shares;
    private final Comparator<Lines> order;
    private final Lines replicas = new Lines();

    /**
     * Each queue's users, ordered by the shares as they were at {@code version}. The user of the job that was returned
     * last is kept out, in {@code owner}, until the next call.
     */
    private final Map<String, PriorityQueue<Lines>> byQueue = new LinkedHashMap<>();

    private int version;
    private Lines owner = replicas;
    private @Nullable Cursor latest;

    public JobOrder(Draft draft, FairShares shares) {
        this.draft = draft;
        this.shares = shares;
        order = Comparator.comparing(Lines::head, shares::compare);
        version = shares.version();
        Map<JobOwner, Lines> users = new LinkedHashMap<>();
        for (WaitingLine line : draft.pool().backlog().lines()) {
            Job job = line.first().job();
            (job.preemptionClass() == PreemptionClass.REPLICA
                            ? replicas
                            : users.computeIfAbsent(job.owner(), user -> new Lines()))
                    .cursors.add(new Cursor(line, line.first(), 0));
        }
        users.values().forEach(this::enqueue);
    }

    private void enqueue(Lines user) {
        if (!user.equals(replicas) && !user.cursors.isEmpty()) {
            byQueue.computeIfAbsent(user.head().job().queue(), queue -> new PriorityQueue<>(order))
                    .add(user);
        }
    }

    /** Null when no job is left. */
    public WaitingLine.@Nullable Place next() {
        do {
            if (latest != null) {
                resume(latest.line(), latest.line().after(latest.head()), latest.tries());
            }
            enqueue(owner);
            owner = replicas.cursors.isEmpty() ? firstUser() : replicas;
            latest = owner.cursors.poll();
        } while (latest != null && !draft.isWaiting(latest.head().job().id()));
        return latest == null ? null : latest.head();
    }

    private Lines firstUser() {
        if (version != shares.version()) {
            version = shares.version();
            List<Lines> all =
                    byQueue.values().stream().flatMap(Collection::stream).toList();
            byQueue.values().forEach(Collection::clear);
            all.forEach(this::enqueue);
        }
        PriorityQueue<Lines> first = null;
        for (PriorityQueue<Lines> users : byQueue.values()) {
            first = !users.isEmpty() && (first == null || order.compare(users.element(), first.element()) < 0)
                    ? users
                    : first;
        }
        return first == null ? replicas : first.remove();
    }

    private void resume(WaitingLine line, WaitingLine.@Nullable Place head, int tries) {
        if (head != null) {
            owner.cursors.add(new Cursor(line, head, tries));
        }
    }

    /** Skips the other jobs in the line of the job that was returned last. */
    public void skipLine() {
        latest = null;
    }

    /**
     * Skips the jobs of that line that have the same band and estimate. After {@link SchedulerTuning#LOOKAHEAD_JOBS}
     * such skips, it skips the rest of the line.
     */
    public void skipIdenticalJobs() {
        Cursor cursor = requireNonNull(latest);
        if (cursor.tries() < SchedulerTuning.LOOKAHEAD_JOBS) {
            resume(cursor.line(), cursor.line().afterIdenticalJobs(cursor.head()), cursor.tries() + 1);
        }
        latest = null;
    }
}
