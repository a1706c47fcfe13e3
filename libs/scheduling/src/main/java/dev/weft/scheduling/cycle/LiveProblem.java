package dev.weft.scheduling.cycle;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.SharedGpus;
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
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.HostSizes;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PlanningHorizon;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.pool.WorkEstimate;
import dev.weft.scheduling.reservations.FitCheck;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Translates a live pool into a planner's {@link Problem}: its services, the first waiting jobs, and a {@link Hold} for
 * every GPU that is busy or out of use. It keeps no reference to the pool, so another thread may use it.
 */
public final class LiveProblem {
    private static final int STEPS = 24;
    private static final double DECAY_PER_STEP = 0.97;

    /** A step starts as an hour, and is halved for as long as the longest planned job still fits in this many steps. */
    private static final int STEPS_OF_LONGEST = 12;

    private static final int MAX_HALVINGS = 12;

    /**
     * High enough that the planner never leaves demand unmet to run a job. A service's shortfall budget is already used
     * in the safety margin of its demand.
     */
    private static final double SHORTFALL_WEIGHT = 1000;

    private final Instant now;
    private final Duration step;
    private final int steps;
    private final HostSizes sizes;
    private final Problem problem;

    LiveProblem(Draft draft, FitCheck check, List<WaitingLine.Place> front) {
        now = draft.now();
        sizes = draft.sizes();
        PlanningHorizon horizon = draft.pool().horizon().orElseGet(() -> horizonFor(front));
        step = horizon.step();
        steps = (int) Math.max(1, Duration.between(now, horizon.end()).dividedBy(step));
        List<Hold> holds = new ArrayList<>();
        GpuSet open = draft.unpromised();
        var keptPastHorizon = check.placement().hostsWhere(host -> true).remove(draft.working());
        holds.add(new Hold(sizes.numbers(keptPastHorizon.toBlock()), 0, steps + 1));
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
        for (Run run : draft.runsAndBookings().toList()) {
            GpuSet ofService = run.job().preemptionClass() == PreemptionClass.REPLICA
                    ? serving.get(run.job().owner().user())
                    : null;
            if (ofService != null
                    && open.contains(run.block())
                    && !draft.isStopping(run)
                    && !sharesWithOtherWork(run, draft)) {
                ofService.add(run.block());
            } else {
                int end = Math.max(1, steps(draft.hoursLeft(run)));
                holds.add(new Hold(sizes.numbers(run.block()), 0, end));
                keptPastHorizon.add(
                        end > steps && run.job().preemptionClass() == PreemptionClass.ON_DEMAND
                                ? run.block()
                                : Block.NONE);
            }
        }
        int laterPeaks = 0;
        List<ServiceDemand> services = new ArrayList<>();
        for (Service service : draft.pool().services()) {
            ServiceDemand demand = demand(service, requireNonNull(serving.get(service.name())), draft, check);
            services.add(demand);
            laterPeaks += service.gpusDuring(horizon.end(), Instant.MAX) - demand.peak();
        }
        List<Integer> hosts = draft.pool().inventory().hosts().stream()
                .map(Host::gpus)
                .filter(gpus -> gpus > 0)
                .toList();
        problem = new Problem(
                hosts,
                steps,
                Times.hours(step) * 60,
                horizon.decay(),
                SHORTFALL_WEIGHT,
                services,
                demands(front, draft, check),
                holds,
                laterPeaks + keptPastHorizon.count());
    }

    /** The planner gives a GPU one owner, so such a replica's GPU is a hold and not its service's. */
    private static boolean sharesWithOtherWork(Run replica, Draft draft) {
        return replica.job().isFraction()
                && draft.runsOn(replica.block()).stream()
                        .anyMatch(other -> !SharedGpus.isReplica(other)
                                || !other.job().owner().equals(replica.job().owner())
                                || draft.isStopping(other));
    }

    private PlanningHorizon horizonFor(List<WaitingLine.Place> front) {
        double longest = front.stream()
                .mapToDouble(place -> place.job().hoursLeft(place.job().gpus().min(), 0, WorkEstimate.MEDIAN))
                .max()
                .orElse(STEPS);
        int halvings = Math.max(0, Math.min(MAX_HALVINGS, Math.getExponent(STEPS_OF_LONGEST / longest)));
        Duration length = Times.ofHours(1.0 / (1 << halvings));
        return new PlanningHorizon(length, now.plus(length.multipliedBy(STEPS)), DECAY_PER_STEP);
    }

    /**
     * At step 0 the demand covers at least the replicas that run or wait, because only a service's scaler removes one.
     */
    private ServiceDemand demand(Service service, GpuSet running, Draft draft, FitCheck check) {
        int ordered = running.count();
        for (WaitingLine line : draft.pool().backlog().lines()) {
            ordered += line.first().job().isReplicaOf(service)
                            && !service.failing()
                            && check.couldStart(line.first().job())
                    ? service.gpusFor(line.bySeniority().size())
                    : 0;
        }
        List<Integer> demand = new ArrayList<>();
        for (int index = 0; index < steps; index++) {
            demand.add(Math.max(index == 0 ? ordered : 0, service.gpusDuring(at(index), at(index + 1))));
        }
        int swap = (int) Math.min(
                sizes.total(), Math.ceil(service.swapsPerHour() * Times.hours(step) - 1e-6) * service.gpusPerReplica());
        // The space keeps a service's id apart from every job's.
        return new ServiceDemand(
                " " + service.name(), 0, sizes.total(), swap, demand, sizes.numbers(running.toBlock()));
    }

    /**
     * A job's priority in the problem is its band, raised to that of any job after it. Priorities then never rise along
     * the list, so the planner's first schedule keeps the fair-share order.
     */
    private List<JobDemand> demands(List<WaitingLine.Place> front, Draft draft, FitCheck check) {
        var demands = new JobDemand[front.size()];
        int band = 1;
        for (int index = demands.length - 1; index >= 0; index--) {
            Job job = front.get(index).job();
            band = Math.max(band, check.shares().bandForClaims(front.get(index)));
            int least = check.placement().narrowest(job).orElseThrow();
            int earliest = steps(draft.pool().held().hoursToRelease(job.id(), draft.pool(), now));
            int most = Math.max(
                    least,
                    Math.min(
                            job.gpus().max(),
                            earliest > 0 ? sizes.total() : check.caps().room(job)));
            GpuRange gpus = job.needs().exclusive()
                    ? GpuRange.exactly(draft.maxGpusHeld(job, least))
                    : new GpuRange(least, most);
            // A live pool reuses GPUs as soon as they are free, and not at the next step. So a job shorter than a step
            // is rounded up to fill one at its widest: otherwise the planner would see no gain in running it wider. A
            // scenario with fixed steps needs no such correction.
            int widest =
                    IntStream.of(gpus.widths()).filter(sizes::canHold).max().orElse(least);
            double gpuHours = Math.max(
                    gpus.min() * job.hoursLeft(least, 0, WorkEstimate.MEDIAN),
                    draft.pool().horizon().isPresent() ? 0 : widest * Times.hours(step));
            Claim claim = draft.claimOf(job);
            int due = claim != null
                            && !claim.since().isAfter(now)
                            && !check.shares().isOverShare(job.owner())
                    ? steps(check.hoursUntilFree(claim))
                    : JobDemand.NOT_DUE;
            demands[index] = new JobDemand(job.id().value(), band, gpuHours, gpus, earliest, due, List.of());
        }
        return List.of(demands);
    }

    /** Rounded up, and capped at one step past the horizon, since the planner treats all later times alike. */
    private int steps(double hours) {
        return (int) Math.min(steps + 1, Math.ceil(hours / Times.hours(step) - 1e-6));
    }

    Instant at(int index) {
        return now.plus(step.multipliedBy(index));
    }

    public Problem problem() {
        return problem;
    }

    /** Translates a plan's starts back into times and blocks, the earliest first. None is marked firm. */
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
