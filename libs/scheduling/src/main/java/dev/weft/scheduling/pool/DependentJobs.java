package dev.weft.scheduling.pool;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The held jobs: those that wait for other jobs to end or for a time, and are then released to the queue. */
public final class DependentJobs {
    /**
     * GPUs are kept for a job for at most this long after its dependencies end, in case admission, which releases it,
     * is down.
     */
    private static final Duration RELEASED_WITHIN = Duration.ofSeconds(30);

    /** How long before its time a job may begin to collect GPUs, whatever else is waiting. */
    private static final double LEAD_TURNOVERS = 2;

    /** The quantile of a waiting job's run time by which it is judged to be in a later job's way. */
    private static final double IN_THE_WAY_QUANTILE = 0.9;

    private final Map<JobId, Change.JobHeld> jobs = new LinkedHashMap<>();
    private final Map<JobId, Instant> dueSince = new HashMap<>();
    private final Map<JobId, WaitingLine.Place> releasedSoon = new LinkedHashMap<>();

    void put(Change.JobHeld held) {
        jobs.put(held.job().id(), held);
    }

    void remove(JobId id) {
        jobs.remove(id);
        dueSince.remove(id);
        releasedSoon.remove(id);
    }

    /**
     * Puts each job whose dependencies have ended into the backlog. It cannot start there until it is released, but it
     * can be promised GPUs, so that a pipeline does not lose them between stages.
     */
    void advance(PoolState pool, Instant now) {
        releasedSoon.clear();
        double leadHours = nextTime(now).isPresent() ? leadHours(pool) : 0;
        for (Change.JobHeld held : jobs.values()) {
            Job job = held.job();
            double hours = hoursToRelease(job.id(), pool, now);
            boolean due = hours == 0
                    && now.isBefore(
                            dueSince.computeIfAbsent(job.id(), id -> now).plus(RELEASED_WITHIN));
            if (due) {
                pool.enqueue(job);
            } else if (pool.backlog().place(job.id()) != null) {
                pool.leaveQueue(job.id());
            }
            if (hours > 0) {
                dueSince.remove(job.id());
            }
            if (hours > 0
                    && hours < Double.POSITIVE_INFINITY
                    && !job.isCpuOnly()
                    && !job.isFraction()
                    && Times.hours(now, job.submittedAt()) <= leadHours) {
                releasedSoon.put(job.id(), WaitingLine.Place.unqueued(job));
            }
        }
    }

    /**
     * How far ahead a job's time may be for room to be made for it: as far as running or waiting jobs are likely to reach.
     * A queue has only one claim, which a job for next week must not take from those that wait now.
     */
    private static double leadHours(PoolState pool) {
        return pool.backlog().lines().stream()
                .map(line -> line.first().job())
                .filter(job -> !job.isCpuOnly() && job.preemptionClass() != PreemptionClass.REPLICA)
                .mapToDouble(job -> job.hoursLeft(job.gpus().min(), 0, IN_THE_WAY_QUANTILE))
                .reduce(LEAD_TURNOVERS * pool.turnoverHours(), Math::max);
    }

    /** The next time that a held job waits for. */
    public Optional<Instant> nextTime(Instant now) {
        return jobs.values().stream()
                .map(held -> held.job().submittedAt())
                .filter(time -> Times.hours(now, time) > 0)
                .min(Comparator.naturalOrder());
    }

    /** The held jobs by the time that they or their dependencies wait for. Each comes after its dependencies. */
    public List<Job> byTime(Instant now) {
        Map<JobId, Double> hours = new HashMap<>();
        jobs.forEach((id, held) -> hours.put(
                id,
                held.after().stream()
                        .mapToDouble(other -> hours.getOrDefault(other, 0.0))
                        .reduce(Times.hours(now, held.job().submittedAt()), Math::max)));
        return jobs.values().stream()
                .map(Change.JobHeld::job)
                .sorted(Comparator.comparingDouble(job -> hours.getOrDefault(job.id(), 0.0)))
                .toList();
    }

    /**
     * By median estimates. Zero for a job that is not held, and infinite if it depends on a job that has yet to start.
     */
    public double hoursToRelease(JobId id, PoolState pool, Instant now) {
        return hoursToRelease(id, pool, now, run -> run.hoursLeft(now, WorkEstimate.MEDIAN), Map.of());
    }

    /**
     * The same by the caller's estimates. {@code ends} has the hours until jobs that have yet to start will be done.
     */
    public double hoursToRelease(
            JobId id, PoolState pool, Instant now, ToDoubleFunction<Run> hoursLeft, Map<JobId, Double> ends) {
        Change.JobHeld held = jobs.get(id);
        return held == null
                ? 0
                : Math.max(Times.hours(now, held.job().submittedAt()), hoursToEnds(held, pool, hoursLeft, ends));
    }

    private double hoursToEnds(
            Change.JobHeld held, PoolState pool, ToDoubleFunction<Run> hoursLeft, Map<JobId, Double> ends) {
        if (held.after().size() <= held.spare()) {
            return 0;
        }
        double[] hours = new double[held.after().size()];
        for (int index = 0; index < hours.length; index++) {
            JobId other = held.after().get(index);
            Run run = pool.inventory().run(other);
            boolean waits = jobs.containsKey(other) || pool.backlog().place(other) != null;
            hours[index] = run != null
                    ? hoursLeft.applyAsDouble(run)
                    : waits ? ends.getOrDefault(other, Double.POSITIVE_INFINITY) : 0;
        }
        Arrays.sort(hours);
        return hours[hours.length - held.spare() - 1];
    }

    public Change.@Nullable JobHeld get(JobId id) {
        return jobs.get(id);
    }

    public Collection<Change.JobHeld> all() {
        return Collections.unmodifiableCollection(jobs.values());
    }

    /** The jobs of whole GPUs that wait only for running jobs or for a time that is near, so that their release can be planned for. */
    public Map<JobId, WaitingLine.Place> releasedSoon() {
        return Collections.unmodifiableMap(releasedSoon);
    }
}
