package dev.weft.scheduling.outlook;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.order.FairShares;
import dev.weft.scheduling.order.JobOrder;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.DeadlineBooking;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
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
import java.util.PriorityQueue;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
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

    /** A deadline can make jobs of one kind start at different widths. */
    private record Request(WaitingLine.Kind kind, int width) {}

    private final Draft draft;
    private final FitCheck check;
    private final FairShares shares;
    private final JobOrder order;
    private final DeadlineTurns deadlines;
    private final double quantile;
    private final Map<JobId, Double> starts = new HashMap<>();
    private final Map<WaitingLine.Kind, List<WaitingLine.Place>> lines = new HashMap<>();
    private final Map<JobId, Double> ends = new HashMap<>();
    private final Map<Map.Entry<Needs, Integer>, Double> firstBlocks = new HashMap<>();

    /** For the pool and for each capped queue and user: when each GPU that it may use falls free, in hours from now. */
    private final Map<Object, PriorityQueue<Double>> freeTimes = new HashMap<>();

    private final int batchGpus;

    /** By queue, its services' peaks together. */
    private final Map<String, Integer> peaks = new HashMap<>();

    private final Map<Request, JobProfile> profiles = new HashMap<>();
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
        deadlines = new DeadlineTurns(draft, shares);
        held = pool.held().all().stream()
                .map(Change.JobHeld::job)
                .filter(job -> hoursToTime(job) == 0)
                .sorted(Comparator.comparingInt(job -> -job.priority()))
                .collect(Collectors.toCollection(ArrayDeque::new));
        timed = pool.held().byTime(draft.now()).stream()
                .filter(job -> hoursToTime(job) > 0)
                .collect(Collectors.toCollection(ArrayDeque::new));
        pool.services()
                .forEach(service ->
                        peaks.merge(service.queue(), service.gpusDuring(draft.now(), Instant.MAX), Integer::sum));
        peaks.replaceAll((queue, gpus) -> Math.min(gpus, pool.queue(queue).maxGpus()));
        int working = draft.working().count();
        batchGpus = Math.max(
                working - peaks.values().stream().mapToInt(Integer::intValue).sum(),
                Math.min(
                        working,
                        pool.queues().stream().mapToInt(this::guaranteedToJobs).sum()));
    }

    private double hoursToTime(Job job) {
        return Times.hours(draft.now(), job.submittedAt());
    }

    private int guaranteedToJobs(Queue queue) {
        return Math.max(0, queue.guaranteedGpus() - peaks.getOrDefault(queue.name(), 0));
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
                deadlines
                        .before(place, booking -> wouldBeLate(booking, place.job()))
                        .forEach(id -> add(draft.job(id)));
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
        double hours = draft.pool().held().hoursToRelease(job, draft.pool(), draft.now(), this::hoursLeft, ends);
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

    /**
     * What identical jobs have in common, and is computed once for them.
     *
     * @param firstBlock the hours until the running jobs first leave a block of its width
     * @param limits the free times of the pool and of each cap that it counts towards
     */
    private record JobProfile(
            WorkEstimate work,
            double done,
            int width,
            double length,
            double firstBlock,
            List<PriorityQueue<Double>> limits) {}

    private JobProfile profile(Job job) {
        int width = check.minWidth(job);
        Queue queue = draft.pool().queue(job.queue());
        int others = draft.pool().queues().stream()
                .filter(other -> !other.name().equals(queue.name()))
                .mapToInt(this::guaranteedToJobs)
                .sum();
        int ofQueue = Math.min(
                queue.maxGpus() - peaks.getOrDefault(queue.name(), 0),
                job.preemptionClass().isSpot() ? batchGpus : Math.max(guaranteedToJobs(queue), batchGpus - others));
        List<PriorityQueue<Double>> limits = new ArrayList<>(List.of(freeTimes(this, batchGpus, any -> true)));
        if (ofQueue < batchGpus) {
            limits.add(freeTimes(job.queue(), ofQueue, other -> other.queue().equals(job.queue())));
        }
        if (queue.maxGpusPerUser() < ofQueue) {
            limits.add(freeTimes(
                    job.owner(), queue.maxGpusPerUser(), other -> other.owner().equals(job.owner())));
        }
        double length = job.hoursLeft(Math.max(1, width), 0, Math.min(quantile, LATEST_QUANTILE_OF_WAITING));
        boolean anyGpu = width == 0 || (width == 1 && draft.freeCount() == 0);
        return new JobProfile(
                job.work(),
                job.past().gpuHoursDone(),
                width == 0 ? 0 : draft.maxGpusHeld(job, width),
                length,
                anyGpu ? 0 : firstBlock(job, width),
                limits);
    }

    private JobProfile cachedProfile(Job job) {
        int narrowest = check.placement().narrowest(job).orElse(0);
        return profiles.compute(
                new Request(WaitingLine.Kind.of(job), narrowest),
                (kind, last) -> last != null
                                && last.work().equals(job.work())
                                && last.done() == job.past().gpuHoursDone()
                        ? last
                        : profile(job));
    }

    /** Whether too few GPUs would be free by the booking's start if {@code next} went first, or it is lined up already. */
    private boolean wouldBeLate(DeadlineBooking booking, Job next) {
        if (starts.containsKey(booking.job().id())) {
            return true;
        }
        double startBy = Times.hours(draft.now(), booking.startBy());
        JobProfile first = cachedProfile(next);
        for (PriorityQueue<Double> free : cachedProfile(booking.job()).limits()) {
            if (first.limits().contains(free)
                    && Math.max(free.element(), first.firstBlock()) + first.length() > startBy
                    && free.stream().filter(hours -> hours <= startBy).count()
                            < first.width() + booking.gpus() + booking.gpusAhead()) {
                return true;
            }
        }
        return false;
    }

    private void add(Job job) {
        if (job.isCpuOnly()) {
            // A held CPU job waits for no GPU, so for those that depend on it, it is taken to start on its release.
            ends.put(
                    job.id(),
                    draft.pool().held().hoursToRelease(job.id(), draft.pool(), draft.now(), this::hoursLeft, ends)
                            + job.hoursLeft(0, 0, WorkEstimate.MEDIAN));
            return;
        }
        JobProfile profile = cachedProfile(job);
        double hours = draft.pool().held().hoursToRelease(job.id(), draft.pool(), draft.now(), this::hoursLeft, ends);
        if (starts.containsKey(job.id()) || profile.width() == 0 || hours == Double.POSITIVE_INFINITY) {
            return;
        }
        int[] taken = new int[profile.limits().size()];
        for (int limit = 0; limit < taken.length; limit++) {
            for (PriorityQueue<Double> free = profile.limits().get(limit);
                    taken[limit] < profile.width() && !free.isEmpty();
                    taken[limit]++) {
                hours = Math.max(hours, free.remove());
            }
        }
        for (int limit = 0; limit < taken.length; limit++) {
            profile.limits()
                    .get(limit)
                    .addAll(Collections.nCopies(
                            taken[limit], hours + profile.length() * job.needs().gpuFraction()));
        }
        PlannedStart planned = draft.plan().get(job.id());
        hours = Math.max(
                Math.max(hours, profile.firstBlock()),
                planned != null && planned.firm() ? Times.hours(draft.now(), planned.at()) : 0);
        ends.put(job.id(), hours + profile.length());
        lastStart = hours;
        starts.put(job.id(), quantile == LATEST_QUANTILE ? withOvertaking(job, hours) : hours);
        charge(job, profile.width());
    }

    /**
     * Allows for future arrivals that overtake the job. Where spot jobs run, those mostly preempt them instead. A
     * deadline lets them pass only until the start that it has booked.
     */
    private double withOvertaking(Job job, double hours) {
        double overtaken = draft.pool().inventory().hasSpotRuns()
                ? hours
                : hours
                        + SchedulerTuning.OVERTAKING_ALLOWANCE
                                * (hours
                                        - hoursToTime(job)
                                        + SHORTEST_WAIT * draft.pool().turnoverHours());
        WaitingLine.Place place = draft.place(job.id());
        if (place == null || !place.hasOpenDeadline()) {
            return overtaken;
        }
        double booked = bookedStart(job.id())
                .map(time -> Times.hours(draft.now(), time))
                .orElse(-1.0);
        if (hours <= booked) {
            return place.isYielding() ? booked : Math.min(booked, overtaken);
        }
        return check.shares().isUrgentWithinShare(place.whenUrgent()) ? hours : overtaken;
    }

    /** The latest start that GPUs are reserved for. Empty unless the job has a deadline and is not urgent yet. */
    Optional<Instant> bookedStart(JobId job) {
        return Optional.ofNullable(draft.pool().deadlines().bookingOf(job)).map(DeadlineBooking::startBy);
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

    /**
     * If more than {@code size} GPUs are in use, the first to fall free only bring the usage down to the limit, and are
     * dropped.
     */
    private PriorityQueue<Double> freeTimes(Object key, int size, Predicate<Job> counts) {
        return freeTimes.computeIfAbsent(key, any -> {
            List<Double> ends = new ArrayList<>();
            Map<Block, Double> shared = new HashMap<>();
            draft.runsAndBookings()
                    .filter(run -> run.job().preemptionClass() != PreemptionClass.REPLICA && counts.test(run.job()))
                    .forEach(run -> {
                        if (run.job().isFraction()) {
                            shared.merge(run.block(), hoursLeft(run), Math::max);
                        } else {
                            ends.addAll(Collections.nCopies(run.block().width(), hoursLeft(run)));
                        }
                    });
            ends.addAll(shared.values());
            ends.addAll(Collections.nCopies(Math.max(0, Math.max(1, size) - ends.size()), 0.0));
            var free = new PriorityQueue<>(ends);
            while (free.size() > Math.max(1, size)) {
                free.remove();
            }
            return free;
        });
    }

    /** The hours until the running jobs first leave a block for the job. */
    private double firstBlock(Job job, int width) {
        return firstBlocks.computeIfAbsent(Map.entry(job.needs(), width), key -> {
            ToDoubleFunction<Block.Part> hours = part -> {
                double last = 0;
                for (Run run : draft.runsOn(part.host())) {
                    last = run.block().overlaps(part) ? Math.max(last, hoursLeft(run)) : last;
                }
                return last;
            };
            GpuSet open =
                    check.availableTo(job, width, check.placement().onSuitableHosts(job.needs(), draft.working()));
            return draft.blockFinder(job, width).cheapest(open, hours).stream()
                    .flatMap(block -> block.parts().stream())
                    .mapToDouble(hours)
                    .max()
                    .orElse(0);
        });
    }

    /**
     * A replica is assumed to stay for a day. A spot job that saves gets a lower quantile, since it may be preempted.
     */
    private double hoursLeft(Run run) {
        PreemptionClass preemptionClass = run.job().preemptionClass();
        if (draft.isStopping(run) || preemptionClass == PreemptionClass.REPLICA) {
            return draft.isStopping(run) ? 0 : Projection.ROWS;
        }
        return run.hoursLeft(
                draft.now(),
                preemptionClass == PreemptionClass.SPOT_SAVING
                        ? Math.min(quantile, LATEST_QUANTILE_OF_WAITING)
                        : quantile);
    }
}
