package dev.weft.scheduling.cycle;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.model.Hold;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;
import dev.weft.scheduling.model.Suggestion;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Horizon;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.HostSizes;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.Work;
import dev.weft.scheduling.reservations.FitCheck;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A live pool as the planner's problem: its services, the front of its order, and holds for all else. It keeps nothing of the pool. */
public final class LiveProblem {
    private static final int STEPS = 24;
    private static final double DECAY_PER_STEP = 0.97;

    /** A step is an hour, or so many halvings of one that the longest job of the front still fits in this many. */
    private static final int STEPS_OF_LONGEST = 12;

    private static final int MOST_HALVINGS = 12;

    /** A service's budget is kept by its margin, so the planner is never to trade its demand away. */
    private static final double SHORTFALL_WEIGHT = 1000;

    private final Instant now;
    private final Duration step;
    private final int steps;
    private final HostSizes sizes;
    private final Problem problem;

    LiveProblem(Draft draft, FitCheck check, List<Line.Place> front) {
        now = draft.now();
        sizes = draft.sizes();
        Horizon horizon = draft.pool().horizon().orElseGet(() -> suiting(front));
        step = horizon.step();
        steps = (int) Math.max(1, Duration.between(now, horizon.end()).dividedBy(step));
        List<Hold> holds = new ArrayList<>();
        GpuSet open = draft.unpromised();
        var lasting = check.placement().hostsWhere(host -> true).remove(draft.working());
        holds.add(new Hold(sizes.numbers(lasting.toBlock()), 0, steps + 1));
        for (Host host : draft.pool().inventory().hosts()) {
            if (host.drainAt() != null) {
                holds.add(new Hold(
                        sizes.numbers(Block.of(host.whole())),
                        (int) Math.min(steps + 1, Times.hours(now, host.drainAt()) / Times.hours(step)),
                        Integer.MAX_VALUE));
                open.remove(host.whole());
            }
        }
        Map<String, GpuSet> serving = new HashMap<>();
        draft.pool().services().forEach(service -> serving.put(service.name(), new GpuSet(sizes)));
        for (Run run : Stream.concat(draft.pool().inventory().runs().stream(), draft.bookings().stream())
                .toList()) {
            GpuSet ofService = run.job().tenure() == Tenure.REPLICA
                    ? serving.get(run.job().owner().user())
                    : null;
            if (ofService != null && open.contains(run.block()) && !draft.isStopping(run)) {
                ofService.add(run.block());
            } else {
                int end = Math.max(1, steps(draft.hoursLeft(run)));
                holds.add(new Hold(sizes.numbers(run.block()), 0, end));
                lasting.add(end > steps && run.job().tenure() == Tenure.ON_DEMAND ? run.block() : Block.NONE);
            }
        }
        int laterPeaks = 0;
        List<ServiceDemand> services = new ArrayList<>();
        for (Service service : draft.pool().services()) {
            ServiceDemand demand = demand(service, requireNonNull(serving.get(service.name())), draft, check);
            services.add(demand);
            laterPeaks += service.gpusDuring(horizon.end(), Instant.MAX) - demand.peak();
        }
        List<Integer> hosts =
                draft.pool().inventory().hosts().stream().map(Host::gpus).toList();
        problem = new Problem(
                hosts,
                steps,
                Times.hours(step) * 60,
                horizon.decay(),
                SHORTFALL_WEIGHT,
                services,
                demands(front, draft, check),
                holds,
                laterPeaks + lasting.count());
    }

    private Horizon suiting(List<Line.Place> front) {
        double longest = front.stream()
                .mapToDouble(place -> place.job().hoursLeft(place.job().gpus().min(), 0, Work.MEDIAN))
                .max()
                .orElse(STEPS);
        int halvings = Math.max(0, Math.min(MOST_HALVINGS, Math.getExponent(STEPS_OF_LONGEST / longest)));
        Duration length = Times.ofHours(1.0 / (1 << halvings));
        return new Horizon(length, now.plus(length.multipliedBy(STEPS)), DECAY_PER_STEP);
    }

    /** Only its scaler stops a replica, so at first it has at least those that run or wait. */
    private ServiceDemand demand(Service service, GpuSet running, Draft draft, FitCheck check) {
        int ordered = running.count();
        for (Line line : draft.pool().backlog().lines()) {
            ordered += line.first().job().isReplicaOf(service)
                            && !service.failing()
                            && check.couldStart(line.first().job())
                    ? line.bySeniority().size() * service.gpusPerReplica()
                    : 0;
        }
        List<Integer> demand = new ArrayList<>();
        for (int index = 0; index < steps; index++) {
            demand.add(Math.max(index == 0 ? ordered : 0, service.gpusDuring(at(index), at(index + 1))));
        }
        int swap = (int) Math.min(
                sizes.total(), Math.ceil(service.swapsPerHour() * Times.hours(step) - 1e-6) * service.gpusPerReplica());
        // No job's id begins with a space.
        return new ServiceDemand(
                " " + service.name(), 0, sizes.total(), swap, demand, sizes.numbers(running.toBlock()));
    }

    /** A job is worth its band, and at least what any job after it is, so that the planner's first draft keeps the order. */
    private List<JobDemand> demands(List<Line.Place> front, Draft draft, FitCheck check) {
        var demands = new JobDemand[front.size()];
        int band = 1;
        for (int index = demands.length - 1; index >= 0; index--) {
            Job job = front.get(index).job();
            band = Math.max(band, front.get(index).band());
            int least = check.placement().narrowest(job).orElseThrow();
            int earliest = steps(draft.pool().held().hoursToRelease(job.id(), draft.pool(), now));
            int most = Math.max(
                    least,
                    Math.min(
                            job.gpus().max(),
                            earliest > 0 ? sizes.total() : check.caps().room(job)));
            GpuRange gpus =
                    job.needs().exclusive() ? GpuRange.exactly(draft.mostHeld(job, least)) : new GpuRange(least, most);
            // Unless the steps are fixed, GPUs are used again as soon as they are free. So a job of less than a step
            // wastes
            // none of it, and is still the quicker for being wide.
            int widest =
                    IntStream.of(gpus.widths()).filter(sizes::canHold).max().orElse(least);
            double gpuHours = Math.max(
                    gpus.min() * job.hoursLeft(least, 0, Work.MEDIAN),
                    draft.pool().horizon().isPresent() ? 0 : widest * Times.hours(step));
            Claim claim = draft.claims().get(job.queue());
            int due = claim != null
                            && claim.job().equals(job.id())
                            && !claim.since().isAfter(now)
                            && !check.shares().isOver(job.owner())
                    ? steps(check.hoursUntilWhole(claim))
                    : JobDemand.NOT_DUE;
            demands[index] = new JobDemand(job.id().value(), band, gpuHours, gpus, earliest, due, List.of());
        }
        return List.of(demands);
    }

    /** Rounded up, and cut to one step past the horizon: what lies beyond is all the same to the planner. */
    private int steps(double hours) {
        return (int) Math.min(steps + 1, Math.ceil(hours / Times.hours(step) - 1e-6));
    }

    Instant at(int index) {
        return now.plus(step.multipliedBy(index));
    }

    public Problem problem() {
        return problem;
    }

    /** A plan's starts in the pool's own terms, the earliest first. None is firm yet. */
    public List<PlannedStart> starts(Plan plan) {
        return plan.jobs().stream()
                .sorted(Comparator.comparingInt(Plan.Placement::startStep))
                .map(placed -> new PlannedStart(
                        new JobId(placed.job()),
                        at(placed.startStep()),
                        sizes.block(placed.gpus()),
                        placed.gpus().size(),
                        false))
                .toList();
    }

    List<Suggestion> suggestions(List<PlannedStart> starts) {
        return starts.stream()
                .map(start -> new Suggestion(
                        start.job().value(),
                        (int) Math.min(steps, Math.round(Times.hours(now, start.at()) / Times.hours(step))),
                        start.width()))
                .toList();
    }
}
