package dev.weft.simulator.live;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.api.Names;
import dev.weft.contracts.services.ServiceSpec;
import dev.weft.scheduling.cycle.Scheduler;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Planner;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.EarlierAttempts;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PlanningHorizon;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WorkEstimate;
import dev.weft.scheduling.services.LoadForecast;
import dev.weft.scheduling.services.Scaler;
import dev.weft.scheduling.services.ServiceSizing;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Plans a scenario by running the production scheduler, with one cycle at the start of each step. The scheduler learns
 * of a job only at the job's earliest step, but with its exact work, and gets each service's demand as an exact
 * forecast.
 */
public final class LivePlanner implements Planner {
    @Override
    public Plan plan(Problem problem) {
        var simulation = new Simulation(problem);
        for (int step = 0; step < problem.steps(); step++) {
            simulation.begin(step);
            Scheduler.decide(simulation.pool).forEach(simulation::apply);
            simulation.recordServiceGpus();
        }
        return simulation.plan();
    }

    /** The pool just before the first cycle. */
    public static PoolState atFirstStep(Problem problem) {
        var simulation = new Simulation(problem);
        simulation.begin(0);
        return simulation.pool;
    }

    private record SimulatedService(
            ServiceDemand demand, Scaler scaler, SimulatedReplicas replicas, List<List<Integer>> gpusByStep) {}

    private static final class Simulation {
        private final Problem problem;

        /**
         * A step's length, rounded to the whole milliseconds of the scheduler's clock. Jobs' work is scaled to match.
         */
        private final Duration stepLength;

        private final PoolState pool;
        private final Map<JobId, JobDemand> jobs = new LinkedHashMap<>();
        private final Map<JobId, Integer> ends = new LinkedHashMap<>();
        private final List<SimulatedService> services = new ArrayList<>();
        private final List<Plan.Placement> placements = new ArrayList<>();
        private int step;

        Simulation(Problem problem) {
            this.problem = problem;
            stepLength = Times.ofHours(problem.stepMinutes() / 60);
            pool = new PoolState(
                    this::now,
                    new PlanningHorizon(
                            stepLength, Instant.EPOCH.plus(stepLength.multipliedBy(problem.steps())), problem.decay()));
            for (int host = 0; host < problem.hosts().size(); host++) {
                pool.apply(new Change.HostChanged(
                        Host.healthy(host, "host-" + (host + 1), problem.hosts().get(host))));
            }
            problem.jobs().forEach(job -> jobs.put(new JobId("job " + jobs.size()), job));
            problem.services().forEach(this::add);
        }

        private Instant now() {
            return Instant.EPOCH.plus(stepLength.multipliedBy(step));
        }

        private void add(ServiceDemand service) {
            var scaler = new Scaler(
                    service.id(),
                    new ServiceSizing(
                            Names.DEFAULT_QUEUE,
                            1,
                            service.minGpus(),
                            service.maxGpus(),
                            1,
                            service.maxSwap(),
                            stepLength,
                            ServiceSpec.DEFAULT_SHORTFALL_BUDGET / 100));
            List<Double> demand =
                    service.demand().stream().map(Integer::doubleValue).toList();
            scaler.forecast(new LoadForecast(Instant.EPOCH, stepLength, demand, demand, true));
            scaler.started(Duration.ZERO);
            var replicas = new SimulatedReplicas(service.id(), pool);
            service.running().forEach(gpu -> inherit(replicas.order(now()), List.of(gpu)));
            services.add(new SimulatedService(service, scaler, replicas, new ArrayList<>()));
        }

        private void inherit(JobId id, List<Integer> gpus) {
            apply(new Change.JobStarted(
                    id, pool.inventory().sizes().block(gpus.stream().sorted().toList()), gpus.size(), now()));
        }

        void begin(int next) {
            step = next;
            ends.entrySet().stream()
                    .filter(end -> end.getValue() == step)
                    .forEach(end -> pool.apply(new Change.JobLeft(end.getKey())));
            jobs.forEach((id, job) -> {
                if (step == (job.isInherited() ? 0 : job.earliestStep())) {
                    submit(id, job);
                }
            });
            // Every service gets its minimum before any gets more.
            for (boolean toMinimum : List.of(true, false)) {
                for (SimulatedService service : services) {
                    ServiceDemand demand = service.demand();
                    boolean isNew = step == 0 && demand.running().isEmpty();
                    int wanted = toMinimum
                            ? Math.max(service.replicas().size(), demand.minGpus())
                            : service.scaler().wanted(now());
                    service.replicas()
                            .scaleTo(
                                    wanted,
                                    () -> isNew
                                            || (demand.maxSwap() > 0
                                                    && service.scaler().swap(now())),
                                    now());
                    pool.apply(new Change.ServiceChanged(service.scaler().room(now())));
                }
            }
        }

        private void submit(JobId id, JobDemand job) {
            double gpuHours = problem.work(job) * Times.hours(stepLength);
            GpuRange gpus = job.isInherited() ? GpuRange.exactly(job.running().size()) : job.gpus();
            pool.apply(new Change.JobQueued(new Job(
                    id,
                    new JobOwner(Names.DEFAULT_QUEUE, ""),
                    (int) Math.round(job.priority()),
                    PreemptionClass.ON_DEMAND,
                    Needs.of(gpus),
                    now(),
                    WorkEstimate.of(gpuHours, gpuHours),
                    null,
                    EarlierAttempts.none(now()),
                    Set.of())));
            if (job.isInherited()) {
                inherit(id, job.running());
            }
        }

        void apply(Change.Decision decision) {
            pool.apply(decision);
            if (decision instanceof Change.JobStarted start && jobs.containsKey(start.job())) {
                JobDemand job = requireNonNull(jobs.get(start.job()));
                ends.put(start.job(), step + problem.length(job, start.width()));
                placements.add(new Plan.Placement(
                        job.id(), step, pool.inventory().sizes().numbers(start.block())));
            }
        }

        /**
         * Drops the replicas that found no GPU. They are ordered again at the next step, and count towards that step's
         * maxSwap.
         */
        void recordServiceGpus() {
            for (SimulatedService service : services) {
                service.replicas().scaleTo((int) service.replicas().running().count(), () -> true, now());
                service.gpusByStep()
                        .add(service.replicas()
                                .running()
                                .flatMap(run -> pool.inventory().sizes().numbers(run.block()).stream())
                                .sorted()
                                .toList());
            }
        }

        Plan plan() {
            return new Plan(
                    placements,
                    services.stream()
                            .map(service ->
                                    new Plan.ServiceHolding(service.demand().id(), service.gpusByStep()))
                            .toList());
        }
    }
}
