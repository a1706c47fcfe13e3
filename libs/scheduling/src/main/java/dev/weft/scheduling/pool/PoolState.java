package dev.weft.scheduling.pool;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that the scheduler knows of a pool. Only {@link #apply} and the passing of time change it. Not thread-safe. */
public final class PoolState {
    private final InstantSource clock;
    private final @Nullable PlanningHorizon horizon;
    private final Inventory inventory = new Inventory();
    private final Backlog backlog = new Backlog();
    private final DependentJobs held = new DependentJobs();
    private final Deadlines deadlines = new Deadlines();
    private final Ageing ageing;
    private final CpuJobAgeing cpuAgeing;
    private final Usage<String> queueUsage = new Usage<>();
    private final Usage<JobOwner> userUsage = new Usage<>();
    private final Usage<String> queueCores = new Usage<>();
    private final Usage<JobOwner> userCores = new Usage<>();
    private final Map<String, Queue> queues = new TreeMap<>();
    private final Map<String, Service> services = new TreeMap<>();
    private final Set<JobId> stopping = new LinkedHashSet<>();
    private final Set<JobId> ending = new HashSet<>();
    private final List<Claim> claims = new ArrayList<>();
    private final List<Promise> promises = new ArrayList<>();
    private final List<PlannedStart> plan = new ArrayList<>();
    private List<PlannedStart> suggested = List.of();
    private Turnover turnover = Turnover.NONE;
    private double turnoverHours;
    private int largeJobHosts;

    /** @param horizon fixes the planner's steps, which otherwise follow the lengths of the waiting jobs */
    public PoolState(InstantSource clock, @Nullable PlanningHorizon horizon) {
        this.clock = clock;
        this.horizon = horizon;
        ageing = new Ageing(clock.instant(), Run::width);
        cpuAgeing = new CpuJobAgeing(backlog, inventory, clock.instant());
    }

    public void apply(Change change) {
        deadlines.poolChanged();
        if (change instanceof Change.JobQueued queued) {
            release(queued.job().id());
            held.remove(queued.job().id());
            enqueue(queued.job());
        } else if (change instanceof Change.JobHeld waits) {
            held.put(waits);
        } else if (change instanceof Change.JobStarted started) {
            WaitingLine.Place place = requireNonNull(backlog.place(started.job()), "only a queued job can start");
            leaveQueue(started.job());
            cpuAgeing.started(place);
            hold(new Run(place.job(), started.block(), started.width(), started.at(), place.band()));
        } else if (change instanceof Change.JobLeft left) {
            release(left.job());
            held.remove(left.job());
            leaveQueue(left.job());
            ageing.forget(left.job());
            cpuAgeing.forget(left.job());
        } else if (change instanceof Change.JobRevised revised) {
            revise(revised.job());
        } else if (change instanceof Change.JobStopped stopped && inventory.run(stopped.job()) != null) {
            stopping.add(stopped.job());
        } else if (change instanceof Change.JobEnding ends && inventory.run(ends.job()) != null) {
            stopping.add(ends.job());
            ending.add(ends.job());
        } else if (change instanceof Change.Planned planned) {
            suggested = planned.plan().equals(plan) ? suggested : List.of();
            replace(claims, planned.claims());
            replace(promises, planned.promises());
            replace(plan, planned.plan());
        } else {
            configure(change);
        }
    }

    private static <T> void replace(List<T> list, List<T> with) {
        list.clear();
        list.addAll(with);
    }

    private void configure(Change change) {
        if (change instanceof Change.HostChanged || change instanceof Change.QueueChanged) {
            deadlines.reconsider();
        }
        if (change instanceof Change.HostChanged changed && inventory.put(changed.host())) {
            dropHoldsOn(changed.host().id());
        } else if (change instanceof Change.HostRemoved removed) {
            inventory.remove(removed.host());
            dropHoldsOn(removed.host());
        } else if (change instanceof Change.QueueChanged changed) {
            queues.put(changed.queue().name(), changed.queue());
        } else if (change instanceof Change.QueueRemoved removed) {
            queues.remove(removed.name());
        } else if (change instanceof Change.ServiceChanged changed) {
            services.put(changed.service().name(), changed.service());
        } else if (change instanceof Change.ServiceRemoved removed) {
            services.remove(removed.name());
        } else if (change instanceof Change.PoolRulesChanged changed) {
            largeJobHosts = changed.largeJobHosts();
            setContiguous(changed.contiguous());
        } else if (change instanceof Change.PlanSuggested better) {
            suggested = better.plan();
        }
    }

    /** A block that was set aside under the looser rule may be scattered, so it is chosen again. */
    private void setContiguous(boolean contiguous) {
        if (contiguous && !inventory.sizes().contiguous()) {
            claims.clear();
            promises.clear();
        }
        inventory.setContiguous(contiguous);
    }

    private void dropHoldsOn(int host) {
        var all = new Block.Part(host, -1L);
        claims.removeIf(claim -> claim.block().isOn(host));
        promises.removeIf(promise -> promise.block().overlaps(all));
        plan.removeIf(start -> start.block().overlaps(all));
    }

    /**
     * A job whose time limit has grown loses its promise, since the block may have been lent on the shorter one. One whose
     * limit has shrunk may have time to yield again.
     */
    void enqueue(Job job) {
        WaitingLine.Place before = backlog.place(job.id());
        if (before != null && job.hasLongerLimitThan(before.job())) {
            promises.removeIf(promise -> promise.job().equals(job.id()));
        }
        enqueue(job, before == null || before.job().hasLongerLimitThan(job) ? null : before.deadline());
    }

    private void enqueue(Job job, @Nullable DeadlinePlan before) {
        backlog.put(job, job.isCpuOnly() ? cpuAgeing.band(job) : ageing.band(job), deadlines.put(job, before));
    }

    void leaveQueue(JobId id) {
        backlog.remove(id);
        deadlines.remove(id);
        claims.removeIf(claim -> claim.job().equals(id));
        promises.removeIf(promise -> promise.job().equals(id));
        plan.removeIf(start -> start.job().equals(id));
    }

    private void hold(Run run) {
        inventory.hold(run);
        charge(run, 1);
    }

    private void release(JobId id) {
        Run run = inventory.release(id);
        if (run != null) {
            stopping.remove(id);
            ending.remove(id);
            charge(run, -1);
            ageing.count(run, clock.instant());
            cpuAgeing.ended(run, clock.instant());
            if (run.job().preemptionClass() != PreemptionClass.REPLICA
                    && !run.job().isCpuOnly()) {
                turnover = turnover.after(
                        run.width(),
                        run.hoursRun(clock.instant()),
                        inventory.sizes().total());
            }
        }
    }

    /**
     * A replica is charged to its queue, and to none of the queue's users. A shared GPU is charged once and in full,
     * since nobody else can use the rest of it.
     */
    private void charge(Run run, int sign) {
        Job job = run.job();
        Instant now = clock.instant();
        if (job.isCpuOnly()) {
            int cores = sign * (int) Math.ceil(job.needs().resources().cores());
            queueCores.hold(job.queue(), cores, now);
            userCores.hold(job.owner(), cores, now);
            return;
        }
        List<Run> sharers = inventory.sharersOf(run);
        if (sharers.isEmpty()) {
            queueUsage.hold(job.queue(), sign * run.block().width(), now);
        }
        if (job.preemptionClass() != PreemptionClass.REPLICA
                && sharers.stream().allMatch(other -> other.job().preemptionClass() == PreemptionClass.REPLICA)) {
            userUsage.hold(job.owner(), sign * run.block().width(), now);
        }
    }

    private void revise(Job job) {
        Run run = inventory.run(job.id());
        if (run != null) {
            int band = run.band() + job.priority() - run.job().priority();
            inventory.hold(new Run(job, run.block(), run.width(), run.startedAt(), band));
        } else if (backlog.place(job.id()) != null) {
            enqueue(job);
        }
    }

    /** Reads the clock, and brings the ages, the shares, the held jobs and the deadlines up to that time. */
    public Instant advance() {
        Instant now = clock.instant();
        if (turnover.gpus() == 0 || ageing.isDue(now, ageingPeriodHours())) {
            turnoverHours = turnover.hours(inventory.runs(), Run::width, now);
            queueUsage.setHalfLife(SchedulerTuning.USAGE_HALF_LIFE_TURNOVERS * turnoverHours, now);
            userUsage.setHalfLife(SchedulerTuning.USAGE_HALF_LIFE_TURNOVERS * turnoverHours, now);
            queueCores.setHalfLife(SchedulerTuning.CORE_USAGE_HALF_LIFE_HOURS, now);
            userCores.setHalfLife(SchedulerTuning.CORE_USAGE_HALF_LIFE_HOURS, now);
        }
        if (ageing.isDue(now, ageingPeriodHours())) {
            List<WaitingLine.Place> gpuJobs = backlog.byArrival().stream()
                    .filter(place -> !place.job().isCpuOnly())
                    .toList();
            ageing.sweep(
                    gpuJobs, cpuAgeing.overtakenGpuJobs(claims)::contains, inventory.runs(), now, ageingPeriodHours());
            gpuJobs.stream()
                    .filter(place -> place.band() != ageing.band(place.job()))
                    .toList()
                    .forEach(place -> enqueue(place.job()));
        }
        cpuAgeing.advance(now);
        held.advance(this, now);
        deadlines.advance(this, now);
        return now;
    }

    /**
     * A copy for simulation. Of the waiting jobs it has the first {@code depth} of each line, and all that have a
     * claim, a promise or a planned start.
     */
    public PoolState copy(InstantSource otherClock, int depth) {
        var copy = new PoolState(otherClock, horizon);
        inventory.hosts().forEach(copy.inventory::put);
        inventory.runs().forEach(copy::hold);
        Set<WaitingLine.Place> front = new TreeSet<>(Comparator.comparingLong(WaitingLine.Place::arrival));
        for (WaitingLine line : Stream.concat(backlog.lines().stream(), backlog.cpuLines().stream())
                .toList()) {
            Stream.iterate(line.first(), Objects::nonNull, line::after)
                    .limit(depth)
                    .forEach(front::add);
        }
        Stream.of(
                        claims.stream().map(Claim::job),
                        promises.stream().map(Promise::job),
                        plan.stream().map(PlannedStart::job))
                .flatMap(ids -> ids.map(backlog::place))
                .filter(Objects::nonNull)
                .forEach(front::add);
        front.forEach(copy::adopt);
        held.all().forEach(copy.held::put);
        copy.restore(memory());
        copy.queues.putAll(queues);
        copy.services.putAll(services);
        copy.stopping.addAll(stopping);
        copy.ending.addAll(ending);
        copy.plan.addAll(plan);
        copy.largeJobHosts = largeJobHosts;
        copy.inventory.setContiguous(inventory.sizes().contiguous());
        copy.cpuAgeing.copyTurnover(cpuAgeing);
        copy.queueCores.marks().putAll(queueCores.marks());
        copy.userCores.marks().putAll(userCores.marks());
        return copy;
    }

    /** Queues a job with the band that it has reached in another state, such as the original of this copy. */
    public void adopt(WaitingLine.Place place) {
        if (place.job().isCpuOnly()) {
            cpuAgeing.raise(place);
        } else {
            ageing.raise(place);
        }
        deadlines.poolChanged();
        enqueue(place.job(), place.deadline());
    }

    public StoredSchedulerState memory() {
        Map<String, Map<String, Usage.DecayedUsage>> users = new HashMap<>();
        userUsage
                .marks()
                .forEach((owner, mark) -> users.computeIfAbsent(owner.queue(), queue -> new HashMap<>())
                        .put(owner.user(), mark));
        Map<String, Integer> raises = new HashMap<>();
        Stream.concat(backlog.lines().stream(), backlog.cpuLines().stream())
                .flatMap(line -> line.bySeniority().stream().limit(SchedulerTuning.LOOKAHEAD_JOBS))
                .filter(WaitingLine.Place::isRaised)
                .forEach(place -> raises.put(
                        place.job().id().value(), place.band() - place.job().priority()));
        return new StoredSchedulerState(
                List.copyOf(claims), List.copyOf(promises), Map.copyOf(queueUsage.marks()), users, turnover, raises);
    }

    /**
     * Call this after the hosts and jobs have been applied. A job that is absent, as during a retry's back-off, loses
     * its claim and its promise.
     */
    public void restore(StoredSchedulerState memory) {
        memory.claims().stream().filter(claim -> has(claim.job())).forEach(claims::add);
        memory.promises().stream().filter(promise -> has(promise.job())).forEach(promises::add);
        queueUsage.marks().putAll(memory.usage());
        Optional.ofNullable(memory.users())
                .ifPresent(users -> users.forEach((queue, marks) ->
                        marks.forEach((user, mark) -> userUsage.marks().put(new JobOwner(queue, user), mark))));
        turnover = requireNonNullElse(memory.turnover(), Turnover.NONE);
        requireNonNullElse(memory.raises(), Map.<String, Integer>of())
                .forEach((id, raises) -> Optional.ofNullable(backlog.place(new JobId(id)))
                        .ifPresent(place -> adopt(WaitingLine.Place.of(
                                place.job(), place.job().priority() + raises, place.arrival(), place.deadline()))));
    }

    private boolean has(JobId id) {
        return backlog.place(id) != null || inventory.run(id) != null || held.get(id) != null;
    }

    /** The place of a queued job, or the one that a held job would have if it were released now. */
    public Optional<WaitingLine.Place> place(JobId id) {
        return Optional.ofNullable(backlog.place(id))
                .or(() -> Optional.ofNullable(held.get(id)).map(waits -> WaitingLine.Place.unqueued(waits.job())));
    }

    public Optional<PlanningHorizon> horizon() {
        return Optional.ofNullable(horizon);
    }

    /** See {@link Turnover}. */
    public double turnoverHours() {
        return turnoverHours;
    }

    /** How long later jobs must overtake a waiting job before it is first raised by a band. */
    public double ageingPeriodHours() {
        return SchedulerTuning.AGEING_PERIOD_TURNOVERS * turnoverHours;
    }

    public Inventory inventory() {
        return inventory;
    }

    public Backlog backlog() {
        return backlog;
    }

    public DependentJobs held() {
        return held;
    }

    public Deadlines deadlines() {
        return deadlines;
    }

    public Usage<String> queueUsage() {
        return queueUsage;
    }

    /** Of CPU jobs alone, in cores where {@link Usage} speaks of GPUs. It is not stored. */
    public Usage<String> queueCores() {
        return queueCores;
    }

    /** As {@link #queueCores}, by user. */
    public Usage<JobOwner> userCores() {
        return userCores;
    }

    public Usage<JobOwner> userUsage() {
        return userUsage;
    }

    /** A queue that has been given no rules is open. */
    public Queue queue(String name) {
        Queue queue = queues.get(name);
        return queue == null ? Queue.open(name) : queue;
    }

    public Collection<Queue> queues() {
        return Collections.unmodifiableCollection(queues.values());
    }

    public Collection<Service> services() {
        return Collections.unmodifiableCollection(services.values());
    }

    public @Nullable Service service(String name) {
        return services.get(name);
    }

    /** Whether the job is a replica of a service that is {@linkplain Service#failing failing}. */
    public boolean isFailing(Job job) {
        Service service = job.preemptionClass() == PreemptionClass.REPLICA
                ? services.get(job.owner().user())
                : null;
        return service != null && service.failing();
    }

    /** The replicas on a promised block. They must leave it, because it is part of another queue's guarantee. */
    public List<Run> recalledReplicas(Promise promise) {
        return promise.block().parts().stream()
                .flatMap(part -> inventory.runsOn(part.host()).stream())
                .filter(run -> run.job().preemptionClass() == PreemptionClass.REPLICA
                        && run.block().overlaps(promise.block()))
                .toList();
    }

    /** The running jobs whose GPUs will soon be free. */
    public Set<JobId> stopping() {
        return Collections.unmodifiableSet(stopping);
    }

    /** Those of the stopping jobs that will not be queued again. */
    public Set<JobId> ending() {
        return Collections.unmodifiableSet(ending);
    }

    public Change.Planned planned() {
        return new Change.Planned(List.copyOf(claims), List.copyOf(promises), List.copyOf(plan));
    }

    /**
     * The plan from which the next search starts: the full planner's if it has suggested one, or else the last cycle's.
     */
    public List<PlannedStart> initialPlan() {
        return suggested.isEmpty() ? List.copyOf(plan) : suggested;
    }

    public int largeJobHosts() {
        return largeJobHosts;
    }
}
