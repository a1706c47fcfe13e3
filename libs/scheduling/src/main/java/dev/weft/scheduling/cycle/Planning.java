package dev.weft.scheduling.cycle;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.fast.FastPlanner;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.order.Shares;
import dev.weft.scheduling.order.Turns;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.reservations.FitCheck;
import dev.weft.scheduling.reservations.Verdict;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * One cycle's plan. Its starts are in the draft.
 *
 * @param reordered whether it beats the order by more than the errors of its estimates could explain
 * @param replicas for each service, the GPUs that it is to have now
 */
record Planning(boolean reordered, Map<String, Block> replicas) {
    static final Planning NONE = new Planning(false, Map.of());

    private static final FastPlanner PLANNER = new FastPlanner();

    /** Plans if there is a choice: something could start, and it is not just one job of an exact count in a pool without services. */
    static Planning of(Draft draft, FitCheck check) {
        if (draft.freeCount() == 0) {
            return NONE;
        }
        List<PlannedStart> last = List.copyOf(draft.plan().values());
        draft.follow(List.of());
        List<Line.Place> front = front(draft, check);
        boolean replicasWait = draft.pool().backlog().lines().stream()
                .anyMatch(line -> line.first().job().tenure() == Tenure.REPLICA);
        if (!replicasWait && front.stream().noneMatch(place -> mightStart(place, draft, check))) {
            draft.follow(last);
            return NONE;
        }
        if (draft.pool().services().isEmpty()
                && front.size() <= 1
                && front.stream().allMatch(place -> place.job().gpus().widths().length == 1)) {
            return NONE;
        }
        var live = new LiveProblem(draft, check, front);
        // A change in a job's value is in doubt by the spread of its own length, and that of the work that it waits
        // for.
        double ofRuns = draft.pool().inventory().runs().stream()
                        .mapToDouble(run -> run.width() * run.job().work().spread())
                        .sum()
                / draft.sizes().total();
        FastPlanner.Improvement found = PLANNER.improve(
                live.problem(),
                live.suggestions(draft.pool().startingPoint()),
                job -> Math.hypot(ofRuns, draft.job(new JobId(job.id())).work().spread()));
        Map<String, Block> replicas = new HashMap<>();
        GpuSet unsure = unsure(draft, check);
        int index = 0;
        for (Service service : draft.pool().services()) {
            List<List<Integer>> gpus = found.plan().services().get(index++).gpusByStep();
            replicas.put(service.name(), draft.sizes().block(gpus.get(0)));
            // The planner knows no caps, so it may have given a service GPUs that it cannot take.
            if (service.needs().stream().anyMatch(need -> need.deviation() > 0)
                    || draft.pool().queue(service.queue()).maxGpus() < Queue.NO_CAP) {
                gpus.forEach(held -> unsure.add(draft.sizes().block(held)));
            }
        }
        draft.follow(firmed(live, found.plan(), front, unsure, draft));
        return new Planning(found.reordered(), replicas);
    }

    /** A job of known length might also get GPUs that a better plan takes from a claim. */
    private static boolean mightStart(Line.Place place, Draft draft, FitCheck check) {
        Job job = place.job();
        return isSure(place, draft)
                ? check.hasFreeBlock(job, job.gpus().min())
                : check.check(job) instanceof Verdict.Fit;
    }

    /**
     * The first jobs in the order that only lack GPUs, and among them the held jobs that are about to be released. To the
     * planner all hosts are alike, so a job that its checkpoint ties to some of them is left to take its turn.
     */
    static List<Line.Place> front(Draft draft, FitCheck check) {
        List<Line.Place> front = new ArrayList<>();
        int most = draft.policy().frontJobs();
        Shares shares = check.newShares();
        var turns = new Turns(draft, shares);
        for (Line.Place place = turns.next(); place != null && front.size() < most; place = turns.next()) {
            Job job = place.job();
            if (job.tenure() == Tenure.REPLICA
                    || job.needs().checkpoint() != null
                    || check.caps().room(job) < job.gpus().min()) {
                turns.skipLine();
            } else if (check.couldStart(job) || waitsForATrough(job, check)) {
                front.add(place);
                shares.assumeStarted(job.owner(), job.gpus().min());
            } else {
                turns.skipTwins();
            }
        }
        draft.pool().held().coming().values().stream()
                .sorted(Line.IN_ORDER)
                .limit(most / 2)
                .filter(held -> check.couldStart(held.job()))
                .forEach(held -> front.add(
                        (int) front.stream()
                                .takeWhile(place -> place.band() >= held.band())
                                .count(),
                        held));
        return front;
    }

    private static boolean waitsForATrough(Job job, FitCheck check) {
        return check.placement().narrowest(job).stream()
                .anyMatch(width -> check.evenWhenIdle(job, width)
                        .filter(idle -> idle.kind() == Verdict.Kind.SERVICE_PEAK)
                        .isPresent());
    }

    private static boolean isSure(Line.Place place, Draft draft) {
        return place.job().work().spread() <= draft.policy().narrowSpread();
    }

    /** The GPUs of which it is not known when they will be free. A spot job's are among them, since it might be stopped, and so are those that a job outside the plan waits for. */
    private static GpuSet unsure(Draft draft, FitCheck check) {
        GpuSet unsure = check.placement()
                .hostsWhere(host -> host.drainAt() != null && !host.isDrained(draft.now()))
                .add(check.setAside());
        draft.bookings().forEach(run -> unsure.add(run.block()));
        for (Line line : draft.pool().backlog().lines()) {
            Job job = line.first().job();
            if (job.needs().checkpoint() != null && check.couldStart(job)) {
                unsure.add(check.placement().hostsWhere(job.needs()::accepts).toBlock());
            }
        }
        for (Run run : draft.pool().inventory().runs()) {
            Job job = run.job();
            double slack = draft.policy().narrowSpread();
            double done = job.past().gpuHoursDone() + run.hoursRun(draft.now()) * run.width();
            if (job.tenure().isSpot()
                    || job.work().spread() > slack
                    || job.work().isOutlasted(done * (1 - slack))) {
                unsure.add(run.block());
            }
        }
        return unsure;
    }

    /** A start is firm if the job's length is known, and that of all work before it on its GPUs. */
    private static List<PlannedStart> firmed(
            LiveProblem live, Plan plan, List<Line.Place> front, GpuSet unsure, Draft draft) {
        Map<JobId, PlannedStart> starts = new LinkedHashMap<>();
        for (PlannedStart start : live.starts(plan)) {
            Line.Place place = requireNonNull(draft.place(start.job()));
            boolean now = !start.at().isAfter(draft.now());
            boolean firm = isSure(place, draft) && (now || (mayWait(place, draft) && unsure.count(start.block()) == 0));
            starts.put(start.job(), new PlannedStart(start.job(), start.at(), start.block(), start.width(), firm));
            if (!firm || place.job().tenure().isSpot()) {
                unsure.add(start.block());
            }
        }
        for (Line.Place place : front) {
            boolean firm = isSure(place, draft)
                    && mayWait(place, draft)
                    && unsure.count() == 0
                    && place.job().tenure() == Tenure.ON_DEMAND;
            starts.putIfAbsent(
                    place.job().id(),
                    new PlannedStart(place.job().id(), live.at(live.problem().steps()), Block.NONE, 0, firm));
        }
        return List.copyOf(starts.values());
    }

    private static boolean mayWait(Line.Place place, Draft draft) {
        return !place.isRaised() && !isOwedNow(place.job(), draft);
    }

    /** The planner knows no guarantees, so it may put a job off within one only while no other queue wants GPUs. */
    static boolean isOwedNow(Job job, Draft draft) {
        return draft.isGuaranteed(job, job.gpus().min())
                && Stream.concat(
                                draft.pool().services().stream().map(Service::queue),
                                draft.pool().backlog().lines().stream()
                                        .map(line -> line.first().job().queue()))
                        .anyMatch(queue -> !queue.equals(job.queue()));
    }
}
