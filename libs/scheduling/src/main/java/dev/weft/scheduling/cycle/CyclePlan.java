package dev.weft.scheduling.cycle;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.fast.FastPlanner;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.order.FairShares;
import dev.weft.scheduling.order.JobOrder;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.reservations.FitCheck;
import dev.weft.scheduling.reservations.FitResult;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs the fast planner for one cycle. The planned starts go into the draft, and the rest of the result is here.
 *
 * @param reordered whether the plan departs from the fair-share order, which it does only for a gain larger than the
 *     errors of its estimates could explain
 * @param replicas for each service, the GPUs that the plan gives it now
 */
record CyclePlan(boolean reordered, Map<String, Block> replicas) {
    static final CyclePlan NONE = new CyclePlan(false, Map.of());

    private static final FastPlanner PLANNER = new FastPlanner();

    /**
     * Skips the planner if there is nothing to choose: no job could start, or the pool has no services and just one
     * waiting job with a fixed GPU count.
     */
    static CyclePlan of(Draft draft, FitCheck check) {
        if (draft.freeCount() == 0) {
            return NONE;
        }
        List<PlannedStart> last = List.copyOf(draft.plan().values());
        draft.replacePlan(List.of());
        List<WaitingLine.Place> front = front(draft, check);
        boolean replicasWait = draft.pool().backlog().lines().stream()
                .anyMatch(line -> line.first().job().preemptionClass() == PreemptionClass.REPLICA);
        if (!replicasWait && front.stream().noneMatch(place -> mightStart(place, check))) {
            draft.replacePlan(last);
            return NONE;
        }
        if (draft.pool().services().isEmpty()
                && front.size() <= 1
                && front.stream().allMatch(place -> place.job().gpus().widths().length == 1)) {
            return NONE;
        }
        var live = new LiveProblem(draft, check, front);
        // A job's planned value is uncertain for two reasons: its own run time, and those of the runs that it waits
        // for.
        double spreadOfRuns = draft.pool().inventory().runs().stream()
                        .mapToDouble(run -> run.width() * run.job().work().spread())
                        .sum()
                / draft.sizes().total();
        FastPlanner.Improvement found = PLANNER.improve(
                live.problem(),
                live.suggestions(draft.pool().initialPlan()),
                job -> Math.hypot(
                        spreadOfRuns, draft.job(new JobId(job.id())).work().spread()));
        Map<String, Block> replicas = new HashMap<>();
        GpuSet unpredictableGpus = unpredictableGpus(draft, check);
        int index = 0;
        for (Service service : draft.pool().services()) {
            List<List<Integer>> gpus = found.plan().services().get(index++).gpusByStep();
            replicas.put(service.name(), draft.sizes().block(gpus.get(0)));
            // Uncertain demand makes the service's GPUs unpredictable. So does a cap, which the planner ignores.
            if (service.needs().stream().anyMatch(need -> need.deviation() > 0)
                    || draft.pool().queue(service.queue()).maxGpus() < Queue.NO_CAP) {
                gpus.forEach(held -> unpredictableGpus.add(draft.sizes().block(held)));
            }
        }
        draft.replacePlan(markFirmStarts(live, found.plan(), front, unpredictableGpus, draft));
        return new CyclePlan(found.reordered(), replicas);
    }

    /**
     * For a job with a narrow estimate any free block counts, even a claimed one, since a firm plan overrides claims.
     */
    private static boolean mightStart(WaitingLine.Place place, FitCheck check) {
        Job job = place.job();
        return hasNarrowEstimate(place)
                ? check.hasFreeBlock(job, job.gpus().min())
                : check.check(job) instanceof FitResult.Fit;
    }

    /**
     * The jobs to plan: the first in the order that lack only GPUs, with the held jobs that will soon be released. The
     * planner treats all hosts as alike, so a job that its checkpoint ties to certain hosts is left out. So is a fraction, since it knows only whole GPUs.
     */
    static List<WaitingLine.Place> front(Draft draft, FitCheck check) {
        List<WaitingLine.Place> front = new ArrayList<>();
        int most = SchedulerTuning.MAX_PLANNED_JOBS;
        FairShares shares = check.newShares();
        var turns = new JobOrder(draft, shares);
        for (WaitingLine.Place place = turns.next(); place != null && front.size() < most; place = turns.next()) {
            Job job = place.job();
            if (job.preemptionClass() == PreemptionClass.REPLICA
                    || job.needs().checkpoint() != null
                    || job.isFraction()
                    || check.caps().room(job) < job.gpus().min()) {
                turns.skipLine();
            } else if (check.couldStart(job) || waitsForLowServiceDemand(job, check)) {
                front.add(place);
                shares.assumeStarted(job.owner(), job.gpus().min());
            } else {
                turns.skipIdenticalJobs();
            }
        }
        draft.pool().held().releasedSoon().values().stream()
                .sorted(WaitingLine.IN_ORDER)
                .limit(most / 2)
                .filter(held -> check.couldStart(held.job()))
                .forEach(held -> front.add(
                        (int) front.stream()
                                .takeWhile(place -> shares.bandForClaims(place) >= held.band())
                                .count(),
                        held));
        return front;
    }

    private static boolean waitsForLowServiceDemand(Job job, FitCheck check) {
        return check.placement().narrowest(job).stream()
                .anyMatch(width -> check.refusalWhenIdle(job, width)
                        .filter(idle -> idle.kind() == FitResult.Kind.SERVICE_PEAK)
                        .isPresent());
    }

    private static boolean hasNarrowEstimate(WaitingLine.Place place) {
        return place.job().work().spread() <= SchedulerTuning.NARROW_SPREAD;
    }

    /**
     * The GPUs on which no later start can be firm, because it is not known when they will be free. They include those
     * of spot jobs, which may be preempted, and those that a job outside the plan is waiting for.
     */
    private static GpuSet unpredictableGpus(Draft draft, FitCheck check) {
        GpuSet unpredictableGpus = check.placement()
                .hostsWhere(host -> host.drainAt() != null && !host.isDrained(draft.now()))
                .add(check.largeJobHosts());
        draft.bookings().forEach(run -> unpredictableGpus.add(run.block()));
        for (WaitingLine line : draft.pool().backlog().lines()) {
            Job job = line.first().job();
            if ((job.needs().checkpoint() != null || job.isFraction()) && check.couldStart(job)) {
                unpredictableGpus.add(
                        check.placement().hostsWhere(job.needs()::accepts).toBlock());
            }
        }
        for (Run run : draft.pool().inventory().runs()) {
            Job job = run.job();
            double slack = SchedulerTuning.NARROW_SPREAD;
            double done = job.past().gpuHoursDone() + run.hoursRun(draft.now()) * run.width();
            if (job.preemptionClass().isSpot()
                    || job.isFraction()
                    || job.work().spread() > slack
                    || job.work().isOutlasted(done * (1 - slack))) {
                unpredictableGpus.add(run.block());
            }
        }
        return unpredictableGpus;
    }

    /**
     * Marks a start firm if the job's run time is known closely, and so is that of all work before it on its GPUs. A
     * job that the plan leaves out gets an entry with no block.
     */
    private static List<PlannedStart> markFirmStarts(
            LiveProblem live, Plan plan, List<WaitingLine.Place> front, GpuSet unpredictableGpus, Draft draft) {
        Map<JobId, PlannedStart> starts = new LinkedHashMap<>();
        for (PlannedStart start : live.starts(plan)) {
            WaitingLine.Place place = requireNonNull(draft.place(start.job()));
            boolean now = !start.at().isAfter(draft.now());
            boolean firm = hasNarrowEstimate(place)
                    && (now || (mayBeDeferred(place, draft) && unpredictableGpus.count(start.block()) == 0));
            starts.put(start.job(), new PlannedStart(start.job(), start.at(), start.block(), start.width(), firm));
            if (!firm || place.job().preemptionClass().isSpot()) {
                unpredictableGpus.add(start.block());
            }
        }
        for (WaitingLine.Place place : front) {
            boolean firm = hasNarrowEstimate(place)
                    && mayBeDeferred(place, draft)
                    && unpredictableGpus.count() == 0
                    && place.job().preemptionClass() == PreemptionClass.ON_DEMAND;
            starts.putIfAbsent(
                    place.job().id(),
                    new PlannedStart(place.job().id(), live.at(live.problem().steps()), Block.NONE, 0, firm));
        }
        return List.copyOf(starts.values());
    }

    /** The planner sees only consecutive GPUs, so it may not put off a job that could start now on scattered ones. */
    private static boolean mayBeDeferred(WaitingLine.Place place, Draft draft) {
        Job job = place.job();
        // A planned start keeps only GPUs, so a job that needs cores too keeps its claim while CPU jobs wait.
        boolean needsItsClaim = job.needs().reservesResources()
                && !draft.pool().backlog().cpuLines().isEmpty();
        return !place.isRaised()
                && !place.hasOpenDeadline()
                && !needsItsClaim
                && !needsGuaranteeNow(job, draft)
                && (draft.sizes().contiguous()
                        || IntStream.of(job.gpus().widths())
                                .noneMatch(
                                        width -> draft.blockFinder(job, width).fitsOnlyScattered(draft.free())));
    }

    /** The planner knows no deadlines, so only a job that yields anyway may lose its turn to a better plan. */
    static boolean isPressedForTime(WaitingLine.Place place) {
        return place.hasOpenDeadline() && !place.isYielding();
    }

    /**
     * Whether the job fits in its queue's guarantee while another queue wants GPUs. The plan may not defer such a job,
     * because the planner ignores guarantees and could give its GPUs to the other queue.
     */
    static boolean needsGuaranteeNow(Job job, Draft draft) {
        return draft.isGuaranteed(job, job.gpus().min())
                && Stream.concat(
                                draft.pool().services().stream().map(Service::queue),
                                draft.pool().backlog().lines().stream()
                                        .map(line -> line.first().job().queue()))
                        .anyMatch(queue -> !queue.equals(job.queue()));
    }
}
