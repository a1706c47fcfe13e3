package dev.weft.simulator.replay;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.api.Names;
import dev.weft.scheduling.cycle.Scheduler;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.EarlierAttempts;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Run;
import dev.weft.simulator.trace.TraceJob;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Simulates a cluster for the real scheduler. Only this class knows a job's true duration. The scheduler gets an
 * estimate, made from the jobs that have already ended.
 */
final class Replay {
    /**
     * The passing of time alone can let a job start. So while jobs wait, a cycle runs this long after the last event,
     * and then at doubling intervals.
     */
    private static final long FIRST_IDLE_CYCLE_SECONDS = 300;

    static final long NEVER = Long.MAX_VALUE;

    /** A job that has been submitted and has not ended. */
    private static final class ActiveJob {
        final TraceJob job;
        final JobId id;
        final long arrival;
        long gpuSecondsLeft;
        boolean restores;
        long startedAt;
        long leavesAt;
        boolean saving;

        ActiveJob(TraceJob job, long arrival, int width) {
            this.job = job;
            this.arrival = arrival;
            id = new JobId(job.id());
            gpuSecondsLeft = job.duration() * width;
        }

        long worksFrom() {
            return startedAt + (restores ? Cluster.SAVE_SECONDS : 0);
        }
    }

    private final Cluster cluster;
    private final PoolState pool = new PoolState(() -> Instant.ofEpochSecond(this.now), null);
    private final ReplayEstimator estimates;
    private final Map<JobId, ActiveJob> active = new HashMap<>();
    private final NavigableSet<ActiveJob> running = new TreeSet<>(
            Comparator.<ActiveJob>comparingLong(job -> job.leavesAt).thenComparingLong(job -> job.arrival));
    private final List<ReplaySchedule.Entry> entries = new ArrayList<>();
    private final @Nullable ReplayedService service;
    private long now;
    private long lastEvent;
    private long lastCycle;
    private int submitted;

    Replay(Cluster cluster) {
        this.cluster = cluster;
        estimates = new ReplayEstimator(cluster);
        service = cluster.service() == null ? null : new ReplayedService(cluster.service(), pool);
        IntStream.range(0, cluster.hosts())
                .forEach(host -> pool.apply(
                        new Change.HostChanged(Host.healthy(host, "host-" + (host + 1), cluster.gpusPerHost()))));
    }

    ReplaySchedule run(List<TraceJob> trace, IntConsumer progress) {
        Deque<TraceJob> future = new ArrayDeque<>(trace);
        while (!future.isEmpty() || !active.isEmpty() || nextTick() < NEVER) {
            long event = nextEvent(future);
            long idleCycle = pool.backlog().size() == 0
                    ? NEVER
                    : lastCycle + Math.max(FIRST_IDLE_CYCLE_SECONDS, lastCycle - lastEvent);
            now = Math.min(Math.min(event, idleCycle), nextTick());
            lastEvent = now == event ? now : lastEvent;
            while (!running.isEmpty() && running.first().leavesAt <= now) {
                leave(requireNonNull(running.pollFirst()));
            }
            estimates.renew(pool);
            List<JobId> arrived = new ArrayList<>();
            while (!future.isEmpty() && future.element().submit() <= now) {
                arrived.add(submit(future.remove()));
            }
            boolean scaled = service != null && now == service.nextTick() && service.tick();
            if ((scaled || now == event || now == idleCycle) && pool.backlog().size() > 0) {
                Scheduler.decide(pool).forEach(this::apply);
                estimates.recordLatestStarts(arrived, pool);
                estimates.recordDeadlineRisks(arrived, pool, Instant.ofEpochSecond(now));
                lastCycle = now;
            }
            progress.accept(submitted - active.size());
        }
        return new ReplaySchedule(
                cluster, entries, service == null ? List.of() : service.replicas(), estimates.accuracy());
    }

    private long nextTick() {
        return service == null ? NEVER : service.nextTick();
    }

    private long nextEvent(Deque<TraceJob> future) {
        long next = Math.min(
                future.isEmpty() ? NEVER : future.element().submit(),
                running.isEmpty() ? NEVER : running.first().leavesAt);
        if (next == NEVER && nextTick() == NEVER) {
            throw new IllegalStateException(active.size() + " jobs wait on an idle cluster");
        }
        return next;
    }

    private JobId submit(TraceJob job) {
        var arrived = new ActiveJob(job, submitted++, cluster.width(job));
        active.put(arrived.id, arrived);
        Instant at = Instant.ofEpochSecond(now);
        pool.apply(new Change.JobQueued(new Job(
                arrived.id,
                new JobOwner(Names.DEFAULT_QUEUE, job.userOrQueue()),
                job.priority(),
                cluster.isSpot(job) ? PreemptionClass.SPOT_SAVING : PreemptionClass.ON_DEMAND,
                new Needs(cluster.range(job), job.gpuFraction(), Resources.NONE, false, Set.of(), Set.of()),
                at,
                estimates.submitted(job),
                cluster.timeLimit(job),
                EarlierAttempts.none(at),
                Set.of(),
                cluster.deadlines().has(job)
                        ? Instant.ofEpochSecond(cluster.deadlines().finishBy(job))
                        : null)));
        return arrived.id;
    }

    private void apply(Change.Decision decision) {
        pool.apply(decision);
        if (decision instanceof Change.JobStarted start && active.containsKey(start.job())) {
            ActiveJob job = requireNonNull(active.get(start.job()));
            estimates.started(job.id, start.at());
            job.startedAt = now;
            job.leavesAt = job.worksFrom() + (job.gpuSecondsLeft + start.width() - 1) / start.width();
            running.add(job);
        } else if (decision instanceof Change.JobStopped stop) {
            ActiveJob job = requireNonNull(active.get(stop.job()));
            running.remove(job);
            job.gpuSecondsLeft -= Math.max(0, now - job.worksFrom())
                    * requireNonNull(pool.inventory().run(job.id)).width();
            job.saving = true;
            job.leavesAt = now + Cluster.SAVE_SECONDS;
            running.add(job);
        }
    }

    private void leave(ActiveJob job) {
        Run run = requireNonNull(pool.inventory().run(job.id));
        entries.add(new ReplaySchedule.Entry(
                job.job, job.startedAt, now, pool.inventory().sizes().numbers(run.block())));
        if (job.saving) {
            job.saving = false;
            job.restores = true;
            Instant at = Instant.ofEpochSecond(now);
            pool.apply(new Change.JobQueued(run.requeued(at.minusSeconds(Cluster.SAVE_SECONDS), at)));
            return;
        }
        active.remove(job.id);
        pool.apply(new Change.JobLeft(job.id));
        estimates.ended(job.job);
    }
}
