package dev.weft.simulator.replay;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.api.Names;
import dev.weft.contracts.jobs.JobType;
import dev.weft.forecasting.hours.GpuHourEstimator;
import dev.weft.forecasting.hours.Histories;
import dev.weft.forecasting.hours.Prediction;
import dev.weft.forecasting.hours.Workload;
import dev.weft.scheduling.cycle.Scheduler;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.Past;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.Work;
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
import java.util.TreeSet;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Plays the cluster's part against the real scheduler. A job's duration stays in this class until the job ends: the
 * scheduler is given only an estimate, made from the jobs that have ended.
 */
final class Replay {
    static final int PRIORITY = 5;

    /** The run time that is assumed until enough jobs have ended. */
    private static final double DEFAULT_HOURS = Times.hours(JobType.TRAINING.defaultRunTime());

    /** Waiting alone changes the order, so there is a cycle at least this often while jobs wait. */
    private static final long IDLE_CYCLE_SECONDS = 600;

    static final long NEVER = Long.MAX_VALUE;

    /** A job that has been submitted and has not ended. */
    private static final class Active {
        final TraceJob job;
        final JobId id;
        final long arrival;
        long secondsLeft;
        boolean restores;
        long startedAt;
        long leavesAt;
        boolean saving;

        Active(TraceJob job, long arrival) {
            this.job = job;
            this.arrival = arrival;
            id = new JobId(job.id());
            secondsLeft = job.duration();
        }

        long worksFrom() {
            return startedAt + (restores ? Cluster.SAVE_SECONDS : 0);
        }
    }

    private final Cluster cluster;
    private final PoolState pool = new PoolState(() -> Instant.ofEpochSecond(this.now));
    private final GpuHourEstimator estimator = new GpuHourEstimator(Histories.inMemory());
    private final Map<JobId, Active> active = new HashMap<>();
    private final NavigableSet<Active> running =
            new TreeSet<>(Comparator.<Active>comparingLong(job -> job.leavesAt).thenComparingLong(job -> job.arrival));
    private final List<Schedule.Entry> entries = new ArrayList<>();
    private final @Nullable ReplayedService service;
    private long now;
    private long lastCycle;
    private int submitted;

    Replay(Cluster cluster) {
        this.cluster = cluster;
        service = cluster.service() == null ? null : new ReplayedService(cluster.service(), pool);
        IntStream.rangeClosed(1, cluster.hosts())
                .forEach(host ->
                        pool.apply(new Change.HostChanged(Host.healthy("host-" + host, cluster.gpusPerHost()))));
    }

    Schedule run(List<TraceJob> trace, IntConsumer progress) {
        Deque<TraceJob> future = new ArrayDeque<>(trace);
        while (!future.isEmpty() || !active.isEmpty() || nextTick() < NEVER) {
            long jobsEvent = nextEvent(future);
            now = Math.min(jobsEvent, nextTick());
            while (!running.isEmpty() && running.first().leavesAt <= now) {
                leave(requireNonNull(running.pollFirst()));
            }
            while (!future.isEmpty() && future.element().submit() <= now) {
                submit(future.remove());
            }
            boolean scaled = service != null && now == service.nextTick() && service.tick();
            if ((scaled || now == jobsEvent) && pool.backlog().size() > 0) {
                Scheduler.decide(pool).forEach(this::carryOut);
                lastCycle = now;
            }
            progress.accept(submitted - active.size());
        }
        return new Schedule(cluster, entries, service == null ? List.of() : service.replicas());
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
        return pool.backlog().size() > 0 ? Math.min(next, lastCycle + IDLE_CYCLE_SECONDS) : next;
    }

    private void submit(TraceJob job) {
        int width = cluster.width(job);
        Prediction prediction = estimator.predict(workload(job));
        var work = new Work(
                prediction.p50GpuHours(), prediction.p90GpuHours(), prediction.likeness() != Prediction.Likeness.NONE);
        var arrived = new Active(job, submitted++);
        active.put(arrived.id, arrived);
        Instant at = Instant.ofEpochSecond(now);
        pool.apply(new Change.JobQueued(new Job(
                arrived.id,
                Names.DEFAULT_QUEUE,
                PRIORITY,
                cluster.isSpot(job) ? Tenure.SPOT_SAVING : Tenure.ON_DEMAND,
                Needs.of(GpuRange.exactly(width)),
                at,
                work,
                null,
                Past.none(at))));
    }

    private void carryOut(Change.Decision decision) {
        pool.apply(decision);
        if (decision instanceof Change.JobStarted start && active.containsKey(start.job())) {
            Active job = requireNonNull(active.get(start.job()));
            job.startedAt = now;
            job.leavesAt = job.worksFrom() + job.secondsLeft;
            running.add(job);
        } else if (decision instanceof Change.JobStopped stop) {
            Active job = requireNonNull(active.get(stop.job()));
            running.remove(job);
            job.secondsLeft -= Math.max(0, now - job.worksFrom());
            job.saving = true;
            job.leavesAt = now + Cluster.SAVE_SECONDS;
            running.add(job);
        }
    }

    private void leave(Active job) {
        Run run = requireNonNull(pool.floor().run(job.id));
        entries.add(new Schedule.Entry(
                job.job, job.startedAt, now, pool.floor().sizes().numbers(run.block())));
        if (job.saving) {
            job.saving = false;
            job.restores = true;
            Instant at = Instant.ofEpochSecond(now);
            pool.apply(new Change.JobQueued(run.requeued(at.minusSeconds(Cluster.SAVE_SECONDS), at)));
            return;
        }
        active.remove(job.id);
        pool.apply(new Change.JobLeft(job.id));
        estimator.learn(workload(job.job), job.job.duration() / Times.SECONDS_PER_HOUR * run.width(), job.job.ending());
    }

    /** A trace without users is learned from by queue: a team's jobs are alike too. */
    private Workload workload(TraceJob job) {
        return new Workload(
                job.type(),
                job.user().isEmpty() ? job.queue() : job.user(),
                job.name(),
                cluster.width(job),
                null,
                null,
                DEFAULT_HOURS * cluster.width(job),
                null);
    }
}
