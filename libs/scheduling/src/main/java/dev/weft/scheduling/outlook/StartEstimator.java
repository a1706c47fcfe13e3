package dev.weft.scheduling.outlook;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.order.FairShares;
import dev.weft.scheduling.order.JobOrder;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.pool.WorkEstimate;
import dev.weft.scheduling.reservations.FitCheck;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Estimates start times by list scheduling: in order, each waiting job takes the GPUs that fall free first, with every
 * run time at a fixed quantile. It mostly counts GPUs and does not place them, so it is quick enough for a queue of any
 * length. It goes only as far down the queue as it is asked to.
 */
public final class StartEstimator {
    /** The run-time quantiles of {@link #latest}. That of waiting jobs is lower, because their errors partly cancel. */
    private static final double LATEST_QUANTILE = 0.9;

    private static final double LATEST_QUANTILE_OF_WAITING = 0.75;

    /**
     * In turnovers. It is added to every wait before the allowance for future arrivals, since those can overtake even
     * the next job in the order.
     */
    private static final double SHORTEST_WAIT = 0.2;

    private static final int CHARGES_PER_DOUBLING = 32;

    private final Draft draft;
    private final FitCheck check;
    private final FairShares shares;
    private final JobOrder order;
    private final FreeTimes free;
    private final DeadlineTurns deadlines;
    private final double quantile;
    private final Map<JobId, Double> starts = new HashMap<>();
    private final Map<WaitingLine.Kind, List<WaitingLine.Place>> lines = new HashMap<>();
    private final Map<JobId, Double> ends = new HashMap<>();
    private final Map<JobOwner, Integer> uncharged = new HashMap<>();

    /**
     * The held jobs that have yet to be scheduled, highest priority first. Each goes before the jobs of a lower band.
     */
    private final Deque<Job> held;

    /**
     * The held jobs that wait for a time, earliest first. Each is scheduled only once the starts have reached its time, since
     * the GPUs that it takes are lost to every job that is scheduled after it.
     */
    private final Deque<Job> timed;

    private double lastStart;
    private int chargeAt;
    private boolean complete;

    private StartEstimator(PoolState pool, double quantile) {
        this.quantile = quantile;
        draft = new Draft(pool, pool.advance());
        check = new FitCheck(draft);
        shares = check.newShares();
        order = new JobOrder(draft, shares);
        free = new FreeTimes(draft, check, quantile, Math.min(quantile, LATEST_QUANTILE_OF_WAITING));
        deadlines = new DeadlineTurns(draft, shares, check.shares(), free);
        held = pool.held().all().stream()
                .map(Change.JobHeld::job)
                .filter(job -> hoursToTime(job) == 0)
                .sorted(Comparator.comparingInt(job -> -job.priority()))
                .collect(Collectors.toCollection(ArrayDeque::new));
        timed = pool.held().byTime(draft.now()).stream()
                .filter(job -> hoursToTime(job) > 0)
                .collect(Collectors.toCollection(ArrayDeque::new));
    }

    private double hoursToTime(Job job) {
        return Times.hours(draft.now(), job.submittedAt());
    }

    /** Median estimates. The pool must not change while the result is in use. */
    public static StartEstimator likely(PoolState pool) {
        return new StartEstimator(pool, WorkEstimate.MEDIAN);
    }

    /** Pessimistic estimates: about nine jobs in ten start by then. */
    public static StartEstimator latest(PoolState pool) {
        return new StartEstimator(pool, LATEST_QUANTILE);
    }

    /** Empty for a job that could never start in the pool as it is. */
    public synchronized Optional<Instant> start(JobId job) {
        Promise promise = draft.promises().get(job);
        if (promise != null) {
            // The job waits only for spot jobs to save. The pessimistic estimate doubles their last save time.
            double saving = draft.runsOn(promise.block()).stream()
                    .mapToDouble(run -> Times.hours(run.job().past().saveTime()))
                    .max()
                    .orElse(0);
            return Optional.of(draft.now().plus(Times.ofHours(quantile == LATEST_QUANTILE ? 2 * saving : saving)));
        }
        while (!starts.containsKey(job) && !complete) {
            WaitingLine.Place place = order.next();
            complete = place == null;
            if (place == null) {
                draft.pool().held().byTime(draft.now()).forEach(this::add);
            } else {
                while (!held.isEmpty() && held.element().priority() > place.band()) {
                    add(held.remove());
                }
                while (!timed.isEmpty() && hoursToTime(timed.element()) <= lastStart) {
                    Job due = timed.remove();
                    if (due.priority() > place.band()) {
                        add(due);
                    }
                }
                lines.computeIfAbsent(WaitingLine.Kind.of(place.job()), kind -> new ArrayList<>())
                        .add(place);
                deadlines.before(place, starts::containsKey).forEach(id -> add(draft.job(id)));
                add(place.job());
            }
        }
        return Optional.ofNullable(starts.get(job)).map(hours -> draft.now().plus(Times.ofHours(hours)));
    }

    /** When a held job's dependencies should have ended. Empty for any other job, or if that is not known. */
    synchronized Optional<Instant> release(JobId job) {
        if (draft.pool().held().get(job) == null) {
            return Optional.empty();
        }
        start(job);
        double hours = draft.pool().held().hoursToRelease(job, draft.pool(), draft.now(), free::hoursLeft, ends);
        return hours == Double.POSITIVE_INFINITY
                ? Optional.empty()
                : Optional.of(draft.now().plus(Times.ofHours(hours)));
    }

    /** The narrowest width at which the job could start, or 0 if there is none. */
    synchronized int minWidth(Job job) {
        return job.isCpuOnly() ? 0 : check.minWidth(job);
    }

    /**
     * The job itself if it has an estimate. For a job that arrived after this estimator was made, the job next to it in
     * the same line, if there is one.
     */
    synchronized JobId nearest(WaitingLine.Place place) {
        List<WaitingLine.Place> line =
                start(place.job().id()).isPresent() ? null : lines.get(WaitingLine.Kind.of(place.job()));
        if (line == null) {
            return place.job().id();
        }
        int found = Collections.binarySearch(line, place, WaitingLine.IN_ORDER);
        return line.get(Math.min(found < 0 ? -found - 1 : found, line.size() - 1))
                .job()
                .id();
    }

    private void add(Job job) {
        if (job.isCpuOnly()) {
            // A held CPU job waits for no GPU, so for those that depend on it, it is taken to start on its release.
            ends.put(
                    job.id(),
                    draft.pool().held().hoursToRelease(job.id(), draft.pool(), draft.now(), free::hoursLeft, ends)
                            + job.hoursLeft(0, 0, WorkEstimate.MEDIAN));
            return;
        }
        FreeTimes.JobProfile profile = free.profile(job);
        double hours = draft.pool().held().hoursToRelease(job.id(), draft.pool(), draft.now(), free::hoursLeft, ends);
        if (starts.containsKey(job.id()) || profile.width() == 0 || hours == Double.POSITIVE_INFINITY) {
            return;
        }
        hours = free.take(job, profile, hours);
        PlannedStart planned = draft.plan().get(job.id());
        hours = Math.max(
                Math.max(hours, profile.firstBlock()),
                planned != null && planned.firm() ? Times.hours(draft.now(), planned.at()) : 0);
        ends.put(job.id(), hours + profile.length());
        lastStart = hours;
        starts.put(job.id(), quantile == LATEST_QUANTILE ? withOvertaking(job, hours) : hours);
        charge(job, profile.width());
    }

    /** Allows for future arrivals that overtake the job. Where spot jobs run, those mostly preempt them instead. */
    private double withOvertaking(Job job, double hours) {
        double overtaken = draft.pool().inventory().hasSpotRuns()
                ? hours
                : hours
                        + SchedulerTuning.OVERTAKING_ALLOWANCE
                                * (hours
                                        - hoursToTime(job)
                                        + SHORTEST_WAIT * draft.pool().turnoverHours());
        return deadlines.latestStart(job.id(), hours, overtaken);
    }

    /** Each charge sorts the users again, so far down the queue the charges of several jobs are applied together. */
    private void charge(Job job, int gpus) {
        uncharged.merge(job.owner(), gpus, Integer::sum);
        if (starts.size() >= chargeAt) {
            uncharged.forEach(shares::assumeStarted);
            uncharged.clear();
            chargeAt = starts.size() + starts.size() / CHARGES_PER_DOUBLING;
        }
    }
}
