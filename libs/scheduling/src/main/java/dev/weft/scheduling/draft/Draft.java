package dev.weft.scheduling.draft;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.BlockFinder;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.HostSizes;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.pool.WorkEstimate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The decisions that a cycle has made so far, and the state of the pool that they would give. The {@link PoolState}
 * itself is not changed.
 */
public final class Draft {
    private final PoolState pool;
    private final Instant now;

    /**
     * The GPUs that can take work, whether busy or not. {@code free} has those that are neither in use nor promised.
     */
    private final GpuSet working;

    private final GpuSet free;
    private final Map<JobId, Run> started = new LinkedHashMap<>();
    private final Map<Integer, List<Run>> startedOn = new HashMap<>();
    private final Map<JobId, String> stopped = new LinkedHashMap<>();
    private final Map<JobId, Promise> promises = new LinkedHashMap<>();
    private final Map<String, Claim> claims = new LinkedHashMap<>();
    private final Map<JobId, PlannedStart> plan = new LinkedHashMap<>();
    private final List<Run> bookings = new ArrayList<>();

    private final List<Run> replicaBookings = new ArrayList<>();

    /** The GPUs that this cycle's starts and promises add, keyed by queue name and by {@link JobOwner}. */
    private final Map<Object, Integer> gained = new HashMap<>();

    /** The CPU jobs' claims, by host. */
    private final Map<Integer, Claim> coreClaims = new TreeMap<>();

    private int fractionStarts;
    private boolean startsCpuJobs;
    private int freeCount;
    private int version;
    private int claimReleases;

    public Draft(PoolState pool, Instant now) {
        this.pool = pool;
        this.now = now;
        working = new GpuSet(sizes());
        pool.inventory().hosts().forEach(host -> working.add(host.working(now)));
        free = working.copy();
        pool.inventory().runs().forEach(run -> free.remove(run.block()));
        freeCount = free.count();
        Change.Planned before = pool.planned();
        before.promises().stream()
                .filter(promise -> working.contains(promise.block()))
                .filter(promise -> pool.backlog().place(promise.job()) != null
                        || pool.inventory().run(promise.job()) != null)
                .filter(promise -> isStillSuitable(promise.job(), promise.block()))
                .forEach(this::promise);
        promises.values()
                .forEach(promise -> pool.recalledReplicas(promise).forEach(run -> stop(run, "for a guarantee")));
        for (Claim claim : before.claims()) {
            if (claim.keepsCores()) {
                if (isWaiting(claim.job())) {
                    coreClaims.put(claim.block().parts().get(0).host(), claim);
                }
            } else if (isWaiting(claim.job())
                    && working.contains(claim.block())
                    && isStillSuitable(claim.job(), claim.block())) {
                claims.put(job(claim.job()).queue(), claim);
            }
        }
        replacePlan(before.plan());
    }

    /**
     * Whether a block from an earlier cycle is still of use to the job. Since then the job may have saved a checkpoint
     * elsewhere or excluded a host, or a host may have changed.
     */
    private boolean isStillSuitable(JobId id, Block block) {
        Needs needs = job(id).needs();
        return pool.inventory().canResume(needs, block)
                && block.parts().stream()
                        .allMatch(part -> needs.accepts(pool.inventory().host(part.host())));
    }

    public void start(Job job, Block block, int width) {
        var run = new Run(job, block, width, now, job.priority());
        Promise promise = promises.remove(job.id());
        if (promise == null) {
            book(run);
        } else {
            free.add(promise.block());
            runsOn(promise.block()).forEach(other -> free.remove(other.block()));
            take(block);
            if (job.isFraction()) {
                // Fractions that join it must find their GPU booked, or it would count twice.
                bookings.replaceAll(booked -> booked.job().id().equals(job.id()) ? run : booked);
            }
        }
        addStart(run);
    }

    /** Starts a fraction on a GPU that others hold already, so that its queue gains no GPU. */
    public void join(Job job, Block gpu) {
        var run = new Run(job, gpu, 1, now, job.priority());
        if (job.preemptionClass() == PreemptionClass.REPLICA) {
            replicaBookings.add(run);
        } else {
            bookings.add(run);
            gained.merge(job.owner(), SharedGpus.hasOnlyReplicas(runsOn(gpu)) ? 1 : 0, Integer::sum);
        }
        claimReleases += claims.values().removeIf(claim -> claim.job().equals(job.id())) ? 1 : 0;
        version++;
        addStart(run);
    }

    public void startCpuJob(Job job, Host host) {
        dropCoreClaim(job.id());
        startsCpuJobs = true;
        addStart(new Run(job, Block.noGpusOn(host.id()), 0, now, job.priority()));
    }

    /** Keeps the host's cores and memory for a CPU job, in place of any other claim of the job or on the host. */
    public void claimCores(Job job, Host host) {
        dropCoreClaim(job.id());
        coreClaims.put(host.id(), new Claim(job.id(), Block.noGpusOn(host.id()), Instant.EPOCH, Set.of()));
    }

    public void dropCoreClaim(JobId job) {
        coreClaims.values().removeIf(claim -> claim.job().equals(job));
        version++;
    }

    /** By host. */
    public Map<Integer, Claim> coreClaims() {
        return Collections.unmodifiableMap(coreClaims);
    }

    /** If it rises, a fraction that was refused earlier may have a GPU to share. */
    public int fractionStarts() {
        return fractionStarts;
    }

    public boolean hasFractions() {
        return fractionStarts > 0 || pool.inventory().hasFractionRuns();
    }

    public boolean hasCpuJobs() {
        return startsCpuJobs || pool.inventory().hasCpuRuns() || !coreClaims.isEmpty();
    }

    private void addStart(Run run) {
        fractionStarts += run.job().isFraction() ? 1 : 0;
        started.put(run.job().id(), run);
        run.block()
                .parts()
                .forEach(part -> startedOn
                        .computeIfAbsent(part.host(), host -> new ArrayList<>(runsOn(host)))
                        .add(run));
    }

    /** Sets a block aside for a job that waits for others to stop, or that is being moved. */
    public void promise(Promise promise) {
        Job job = job(promise.job());
        promises.put(job.id(), promise);
        book(new Run(job, promise.block(), promise.width(), now, job.priority()));
    }

    /** The job's GPUs stay booked for the rest of this cycle. From the next one on, it waits like any other. */
    public void revoke(Promise promise) {
        promises.remove(promise.job());
        version++;
    }

    private void book(Run run) {
        Job job = run.job();
        if (pool.inventory().run(job.id()) == null) {
            gained.merge(job.queue(), run.block().width(), Integer::sum);
            if (job.preemptionClass() == PreemptionClass.REPLICA) {
                replicaBookings.add(run);
            } else {
                bookings.add(run);
                gained.merge(job.owner(), run.block().width(), Integer::sum);
            }
        }
        claimReleases += claims.values().removeIf(claim -> claim.job().equals(job.id())) ? 1 : 0;
        plan.remove(job.id());
        take(run.block());
    }

    private void take(Block block) {
        freeCount = free.remove(block).count();
        version++;
    }

    public void stop(Run run, String cause) {
        stopped.put(run.job().id(), cause);
        version++;
    }

    /** Replaces the queue's claim, or removes it if {@code claim} is null. */
    public void claim(String queue, @Nullable Claim claim) {
        Claim before = claim == null ? claims.remove(queue) : claims.put(queue, claim);
        version += Objects.equals(claim, before) ? 0 : 1;
        claimReleases += before != null && (claim == null || !claim.block().equals(before.block())) ? 1 : 0;
    }

    /** How often a claim has released GPUs in this cycle. If it rises, jobs that were refused earlier may now fit. */
    public int claimReleases() {
        return claimReleases;
    }

    public void replacePlan(List<PlannedStart> starts) {
        plan.clear();
        starts.stream().filter(start -> isWaiting(start.job())).forEach(start -> plan.put(start.job(), start));
        version++;
    }

    /** Null unless the job is queued, or is held and waits only for running jobs. */
    public WaitingLine.@Nullable Place place(JobId id) {
        WaitingLine.Place place = pool.backlog().place(id);
        return place != null ? place : pool.held().releasedSoon().get(id);
    }

    /** A job that is queued, held or running. */
    public Job job(JobId id) {
        WaitingLine.Place place = place(id);
        return place != null
                ? place.job()
                : requireNonNull(pool.inventory().run(id), id.value()).job();
    }

    /** Whether the job is waiting, and has been neither started nor promised a block. */
    public boolean isWaiting(JobId id) {
        return !started.containsKey(id) && !promises.containsKey(id) && place(id) != null;
    }

    public boolean isAnyStopping() {
        return !stopped.isEmpty() || !pool.stopping().isEmpty();
    }

    public boolean isStopping(Run run) {
        return isAnyStopping()
                && (stopped.containsKey(run.job().id())
                        || pool.stopping().contains(run.job().id()));
    }

    /** The GPUs that the queue's jobs and replicas hold, or have been promised. */
    public int held(String queue) {
        return pool.queueUsage().held(queue) + gained.getOrDefault(queue, 0);
    }

    public int held(JobOwner owner) {
        return pool.userUsage().held(owner) + gained.getOrDefault(owner, 0);
    }

    /** The GPUs that the queue will hold once its stopping runs have left. A run that is being moved still counts. */
    public int heldAfterStops(String queue) {
        return held(queue)
                - SharedGpus.freedBy(leaving().filter(run -> run.job().queue().equals(queue)), this);
    }

    /** The runs that are stopping, except those that are being moved. */
    public Stream<Run> leaving() {
        return Stream.concat(pool.stopping().stream(), stopped.keySet().stream())
                .distinct()
                .filter(id -> !promises.containsKey(id))
                .map(id -> requireNonNull(pool.inventory().run(id)));
    }

    /** All jobs and replicas that hold GPUs or have been promised some, and are not stopping. */
    public Stream<Run> staying() {
        return Stream.of(pool.inventory().runs(), bookings, replicaBookings)
                .flatMap(Collection::stream)
                .filter(run -> !isStopping(run));
    }

    /** Whether the job would run within its queue's guarantee. */
    public boolean isGuaranteed(Job job, int width) {
        return held(job.queue()) + maxGpusHeld(job, width)
                <= pool.queue(job.queue()).guaranteedGpus();
    }

    /** The most GPUs that the job could hold at this width. An exclusive job may get the largest host. */
    public int maxGpusHeld(Job job, int width) {
        return job.needs().exclusive() ? Math.max(width, sizes().largest()) : width;
    }

    /** Whether its user's cap leaves no room for the job. */
    public boolean isAtUserCap(Job job) {
        return held(job.owner()) + job.gpus().min() > pool.queue(job.queue()).maxGpusPerUser();
    }

    /** Whether the job takes a whole host or more. */
    public boolean isLarge(Job job, int width) {
        return maxGpusHeld(job, width) >= sizes().largest();
    }

    /**
     * Whether a block of this width needs several hosts and more than {@code times} ×
     * {@link SchedulerTuning#VERY_WIDE_SHARE} of the pool. Collecting such a block keeps many GPUs idle for a long
     * time.
     */
    public boolean isVeryWide(int width, int times) {
        return width > sizes().largest() && width > times * SchedulerTuning.VERY_WIDE_SHARE * sizes().total();
    }

    /** The runs that hold GPUs, including those that this cycle starts. */
    public Stream<Run> runsAndStarts() {
        return Stream.concat(pool.inventory().runs().stream(), started.values().stream());
    }

    /** The runs from before this cycle, and its {@link #bookings}. */
    public Stream<Run> runsAndBookings() {
        return Stream.concat(pool.inventory().runs().stream(), bookings.stream());
    }

    /** The runs on a host, including those that this cycle starts. The caller must not change the list. */
    public List<Run> runsOn(int host) {
        List<Run> withStarted = startedOn.isEmpty() ? null : startedOn.get(host);
        return withStarted != null ? withStarted : pool.inventory().runsOn(host);
    }

    public List<Run> runsOn(Block block) {
        Map<JobId, Run> runs = new LinkedHashMap<>();
        for (Block.Part part : block.parts()) {
            runsOn(part.host()).stream()
                    .filter(run -> run.block().overlaps(part))
                    .forEach(run -> runs.put(run.job().id(), run));
        }
        return List.copyOf(runs.values());
    }

    /** The running jobs that a held job depends on. */
    public Stream<Run> awaitedBy(JobId id) {
        return Stream.ofNullable(pool.held().get(id))
                .flatMap(held -> held.after().stream())
                .map(pool.inventory()::run)
                .filter(Objects::nonNull);
    }

    /** How many of {@code gpus} a job must find beyond those of the running jobs that it depends on. */
    public int beyondAwaited(Job job, int gpus) {
        return Math.max(
                0,
                gpus - awaitedBy(job.id()).mapToInt(run -> run.block().width()).sum());
    }

    /** The jobs, other than replicas, that have been started or promised a block in this draft, in that order. */
    public List<Run> bookings() {
        return Collections.unmodifiableList(bookings);
    }

    /** The median estimate, or zero for a run that is stopping. */
    public double hoursLeft(Run run) {
        return isStopping(run) ? 0 : run.hoursLeft(now, WorkEstimate.MEDIAN);
    }

    public GpuSet working() {
        return working.copy();
    }

    public GpuSet free() {
        return free.copy();
    }

    /** The working GPUs that no job has been promised. */
    public GpuSet unpromised() {
        GpuSet gpus = working.copy();
        promises.values().forEach(promise -> gpus.remove(promise.block()));
        return gpus;
    }

    public int freeCount() {
        return freeCount;
    }

    /** Rises with every change, so that what is computed from the draft can be cached. */
    public int version() {
        return version;
    }

    public Collection<Run> started() {
        return started.values();
    }

    public Map<JobId, Promise> promises() {
        return Collections.unmodifiableMap(promises);
    }

    /** By queue. */
    public Map<String, Claim> claims() {
        return Collections.unmodifiableMap(claims);
    }

    /** Null unless the job holds its queue's claim. */
    public @Nullable Claim claimOf(Job job) {
        Claim claim = claims.get(job.queue());
        return claim != null && claim.job().equals(job.id()) ? claim : null;
    }

    public Map<JobId, PlannedStart> plan() {
        return Collections.unmodifiableMap(plan);
    }

    /** Whether the plan firmly starts the job later, so that it must not start now. */
    public boolean isDeferred(JobId id) {
        PlannedStart start = plan.get(id);
        return start != null && start.firm() && start.at().isAfter(now);
    }

    public PoolState pool() {
        return pool;
    }

    public HostSizes sizes() {
        return pool.inventory().sizes();
    }

    public BlockFinder blockFinder(Job job, int width) {
        return new BlockFinder(
                sizes(), width, job.needs().exclusive(), pool.inventory().requiredBy(job.needs()));
    }

    public Instant now() {
        return now;
    }

    public List<Change.Decision> decisions() {
        List<Change.Decision> decisions = new ArrayList<>();
        started.forEach((id, run) -> decisions.add(new Change.JobStarted(id, run.block(), run.width(), now)));
        // A replica gets no stop decision: its service sees the promise on its GPUs, and drains it.
        stopped.entrySet().stream()
                .filter(stop -> job(stop.getKey()).preemptionClass() != PreemptionClass.REPLICA)
                .forEach(stop -> decisions.add(new Change.JobStopped(stop.getKey(), stop.getValue())));
        var planned = new Change.Planned(
                Stream.concat(claims.values().stream(), coreClaims.values().stream())
                        .toList(),
                List.copyOf(promises.values()),
                List.copyOf(plan.values()));
        if (!planned.equals(pool.planned())) {
            decisions.add(planned);
        }
        return decisions;
    }
}
