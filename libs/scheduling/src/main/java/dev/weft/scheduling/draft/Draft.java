package dev.weft.scheduling.draft;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.HostSizes;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.Owner;
import dev.weft.scheduling.pool.Packing;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.Policy;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.pool.Work;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A cycle's working copy of a pool: what it has decided so far, and which GPUs that leaves. */
public final class Draft {
    private final PoolState pool;
    private final Instant now;

    /** The GPUs that can take work, busy or not, and those of them that are neither held nor promised. */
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

    /** By queue and by owner. */
    private final Map<Object, Integer> gained = new HashMap<>();

    private int freeCount;
    private int version;
    private int released;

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
                .filter(promise -> suits(promise.job(), promise.block()))
                .forEach(this::promise);
        promises.values().forEach(promise -> pool.recalled(promise).forEach(run -> stop(run, "for a guarantee")));
        for (Claim claim : before.claims()) {
            if (isWaiting(claim.job()) && working.contains(claim.block()) && suits(claim.job(), claim.block())) {
                claims.put(job(claim.job()).queue(), claim);
            }
        }
        follow(before.plan());
    }

    /** Since a block was kept for the job, the job may have saved elsewhere or come to avoid a host, or a host may have changed. */
    private boolean suits(JobId id, Block block) {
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
        }
        started.put(job.id(), run);
        block.parts()
                .forEach(part -> startedOn
                        .computeIfAbsent(part.host(), host -> new ArrayList<>(runsOn(host)))
                        .add(run));
    }

    /** Holds a block for a job that is waiting, or that is being moved. */
    public void promise(Promise promise) {
        Job job = job(promise.job());
        promises.put(job.id(), promise);
        book(new Run(job, promise.block(), promise.width(), now, job.priority()));
    }

    /** The job waits like any other from the next cycle on. */
    public void revoke(Promise promise) {
        promises.remove(promise.job());
        version++;
    }

    private void book(Run run) {
        Job job = run.job();
        if (pool.inventory().run(job.id()) == null) {
            gained.merge(job.queue(), run.block().width(), Integer::sum);
            if (job.tenure() == Tenure.REPLICA) {
                replicaBookings.add(run);
            } else {
                bookings.add(run);
                gained.merge(job.owner(), run.block().width(), Integer::sum);
            }
        }
        released += claims.values().removeIf(claim -> claim.job().equals(job.id())) ? 1 : 0;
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

    /** Replaces the queue's claim. */
    public void claim(String queue, @Nullable Claim claim) {
        Claim before = claim == null ? claims.remove(queue) : claims.put(queue, claim);
        version += Objects.equals(claim, before) ? 0 : 1;
        released += before != null && (claim == null || !claim.block().equals(before.block())) ? 1 : 0;
    }

    /** How often a claim has let go of GPUs, which jobs that have had their turn might then use. */
    public int released() {
        return released;
    }

    /** Replaces the plan. */
    public void follow(List<PlannedStart> starts) {
        plan.clear();
        starts.stream().filter(start -> isWaiting(start.job())).forEach(start -> plan.put(start.job(), start));
        version++;
    }

    /** Of a job that is queued, or whose release is in sight. */
    public Line.@Nullable Place place(JobId id) {
        Line.Place place = pool.backlog().place(id);
        return place != null ? place : pool.held().coming().get(id);
    }

    /** A job that is queued, held or running. */
    public Job job(JobId id) {
        Line.Place place = place(id);
        return place != null
                ? place.job()
                : requireNonNull(pool.inventory().run(id), id.value()).job();
    }

    /** It has a place, and nothing is settled for it yet. */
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

    public int held(Owner owner) {
        return pool.userUsage().held(owner) + gained.getOrDefault(owner, 0);
    }

    /** What the queue holds once the work that is stopping for good has gone. */
    public int keeps(String queue) {
        return held(queue)
                - leaving()
                        .filter(run -> run.job().queue().equals(queue))
                        .mapToInt(run -> run.block().width())
                        .sum();
    }

    /** The runs that are stopping, and not just to be moved. */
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
        return held(job.queue()) + mostHeld(job, width)
                <= pool.queue(job.queue()).guaranteedGpus();
    }

    /** The GPUs that the job may come to hold if it runs at this width. */
    public int mostHeld(Job job, int width) {
        return job.needs().exclusive() ? Math.max(width, sizes().largest()) : width;
    }

    /** Whether only the end of its own user's jobs can let the job start. */
    public boolean isAtUserCap(Job job) {
        return held(job.owner()) + job.gpus().min() > pool.queue(job.queue()).maxGpusPerUser();
    }

    /** Whether the job takes a whole host or more. */
    public boolean isLarge(Job job, int width) {
        return mostHeld(job, width) >= sizes().largest();
    }

    /** Whether a block spans hosts and this many times {@link Policy#vastShare} of the pool, and so is dear to collect. */
    public boolean isVast(int width, int times) {
        return width > sizes().largest() && width > times * policy().vastShare() * sizes().total();
    }

    /** The runs on a host, with those that this cycle starts. Not to be changed. */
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

    /** The running jobs that a held job waits for. */
    public Stream<Run> awaitedBy(JobId id) {
        return Stream.ofNullable(pool.held().get(id))
                .flatMap(held -> held.after().stream())
                .map(pool.inventory()::run)
                .filter(Objects::nonNull);
    }

    /** The jobs, other than replicas, that this cycle has so far found starting or promised, in that order. */
    public List<Run> bookings() {
        return Collections.unmodifiableList(bookings);
    }

    /** The median. */
    public double hoursLeft(Run run) {
        return isStopping(run) ? 0 : run.hoursLeft(now, Work.MEDIAN);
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

    /** Rises with every change, for what is worked out from the draft and kept. */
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

    public Map<JobId, PlannedStart> plan() {
        return Collections.unmodifiableMap(plan);
    }

    /** Whether the plan firmly puts the job off. */
    public boolean isDeferred(JobId id) {
        PlannedStart start = plan.get(id);
        return start != null && start.firm() && start.at().isAfter(now);
    }

    public PoolState pool() {
        return pool;
    }

    public Policy policy() {
        return pool.policy();
    }

    public HostSizes sizes() {
        return pool.inventory().sizes();
    }

    public Packing packing(Job job, int width) {
        return new Packing(
                sizes(), width, job.needs().exclusive(), pool.inventory().requiredBy(job.needs()));
    }

    public Instant now() {
        return now;
    }

    public List<Change.Decision> decisions() {
        List<Change.Decision> decisions = new ArrayList<>();
        started.forEach((id, run) -> decisions.add(new Change.JobStarted(id, run.block(), run.width(), now)));
        // A replica is drained by its service, which sees the promise on its GPUs.
        stopped.entrySet().stream()
                .filter(stop -> job(stop.getKey()).tenure() != Tenure.REPLICA)
                .forEach(stop -> decisions.add(new Change.JobStopped(stop.getKey(), stop.getValue())));
        var planned = new Change.Planned(
                List.copyOf(claims.values()), List.copyOf(promises.values()), List.copyOf(plan.values()));
        if (!planned.equals(pool.planned())) {
            decisions.add(planned);
        }
        return decisions;
    }
}
