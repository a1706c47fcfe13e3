package dev.weft.scheduling.spot;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.HostRoom;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.reservations.FitCheck;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/**
 * Frees GPUs for a blocked job by moving or preempting other work. Nothing is stopped until a whole block has been
 * found, and that block is then promised to the job.
 */
public final class Preemption {
    /**
     * How many blocks are tried for one job. A block fails if one of its runs turns out to be protected or unmovable.
     */
    private static final int TRIES = 8;

    /** Small beside the work that any preemption loses, so that it only breaks ties. */
    private static final double TIE_GPU_HOURS = 1e-3;

    /**
     * Large beside the work that any preemption loses, so that a replica is recalled only if spot jobs are not enough.
     */
    private static final double REPLICA_GPU_HOURS = 1e9;

    private final Draft draft;
    private final FitCheck check;
    private final List<Run> spotRuns = new ArrayList<>();

    /** The GPUs of the runs that are not spot jobs. Left empty if no spot job runs. */
    private final GpuSet nonSpotGpus;

    private final IdentityHashMap<Run, Double> gpuHoursLeft = new IdentityHashMap<>();

    public Preemption(Draft draft, FitCheck check) {
        this.draft = draft;
        this.check = check;
        nonSpotGpus = new GpuSet(draft.sizes());
        for (Run run : draft.pool().inventory().hasSpotRuns()
                ? draft.pool().inventory().runs()
                : List.<Run>of()) {
            if (run.job().preemptionClass().isSpot()) {
                spotRuns.add(run);
            } else {
                nonSpotGpus.add(run.block());
            }
        }
    }

    /** Spot jobs leave a host when its drain falls due. */
    public void leaveDrainedHosts() {
        for (Host host : draft.pool().inventory().hosts()) {
            if (host.isDrained(draft.now())) {
                draft.runsOn(host.id()).stream()
                        .filter(run -> run.job().preemptionClass().isSpot() && !draft.isStopping(run))
                        .forEach(run -> draft.stop(run, "for the drain of " + host.name()));
            }
        }
    }

    /**
     * Returns whether the job has been promised a block. It tries GPUs that are being vacated anyway, then moving spot
     * jobs, then preempting them, and last recalling replicas.
     */
    public boolean makeRoom(WaitingLine.Place place) {
        Job job = place.job();
        boolean guaranteed = draft.isGuaranteed(job, job.gpus().min());
        int width = (spotRuns.isEmpty() && !guaranteed) || draft.pool().isFailing(job) ? 0 : check.minWidth(job);
        if (width == 0
                || awaitsGpuToShare(job)
                || check.refusalByAmounts(job, width, width).isPresent()) {
            return false;
        }
        var victims = new PreemptionRules(place, width, draft, check, gpuHoursLeft);
        return (!spotRuns.isEmpty() && fromSpotJobs(job, width, victims))
                || (draft.isGuaranteed(job, width) && fromReplicas(job, width, victims));
    }

    /** Fractions clear one GPU at a time, since the next may fit on it too. A held one is kept no GPU. */
    private boolean awaitsGpuToShare(Job job) {
        return job.isFraction()
                && (draft.pool().held().get(job.id()) != null
                        || draft.promises().keySet().stream().anyMatch(other -> job.mayShareGpuWith(draft.job(other))));
    }

    private boolean fromSpotJobs(Job job, int width, PreemptionRules victims) {
        GpuSet unpromised = check.placement()
                .withCoresAndMemory(
                        job,
                        draft.unpromised().remove(nonSpotGpus),
                        run -> run.job().preemptionClass().isSpot());
        draft.started().forEach(run -> unpromised.remove(run.block()));
        // A spot job preempts only on unreserved GPUs. On reserved ones it could soon be preempted itself, and the
        // first preemption would be wasted.
        GpuSet open = job.preemptionClass().isSpot()
                ? check.unreserved(job, width, unpromised)
                : check.availableTo(job, width, unpromised);
        if (!draft.blockFinder(job, width).fits(open)) {
            return false;
        }
        return (draft.isAnyStopping() && preempt(job, width, open, run -> false))
                || move(job, width, open)
                || preempt(job, width, open, victims::mayStop)
                || (job.preemptionClass() == PreemptionClass.REPLICA
                        && preempt(
                                job,
                                width,
                                open,
                                run -> run.job().queue().equals(job.queue()) || victims.mayStop(run)));
    }

    /**
     * Preempts the spot jobs on a block, and any more of the job's own queue that must go to make room under its caps.
     */
    private boolean preempt(Job job, int width, GpuSet open, Predicate<Run> mayStop) {
        BiFunction<Integer, List<Run>, Optional<List<Run>>> underCaps = (gpus, going) -> check.caps()
                .victims(
                        job,
                        gpus,
                        going,
                        spotRuns.stream()
                                .filter(run -> run.job().queue().equals(job.queue())
                                        && !draft.isStopping(run)
                                        && draft.working().contains(run.block())
                                        && mayStop.test(run))
                                .sorted(Comparator.comparingDouble(this::workLost)));
        List<Run> stoppedForCaps = underCaps.apply(width, List.of()).orElse(null);
        return stoppedForCaps != null
                && clearCheapestBlock(
                        job,
                        width,
                        clearable(open, mayStop),
                        run -> stoppedForCaps.contains(run) ? 0 : workLost(run),
                        gpus -> underCaps.apply(gpus, List.of()).isPresent(),
                        (block, runs) ->
                                stop(underCaps.apply(block.width(), runs).orElseThrow(), job));
    }

    /**
     * Takes the job's guarantee back from other queues' replicas. It does so only if the jobs that borrowed the
     * guarantee will not return enough in time, or if the replicas leave no block at all.
     */
    private boolean fromReplicas(Job job, int width, PreemptionRules victims) {
        Queue owner = draft.pool().queue(job.queue());
        List<Run> replicas = draft.staying()
                .filter(run -> run.job().preemptionClass() == PreemptionClass.REPLICA)
                .toList();
        Predicate<Run> borrows = run -> !run.job().queue().equals(job.queue())
                && victims.isAboveGuarantee(run.job().queue());
        GpuSet beside = check.placement().onSuitableHosts(job.needs(), draft.working());
        replicas.forEach(run -> beside.remove(run.block()));
        if (replicas.stream().noneMatch(borrows)
                || (draft.blockFinder(job, width).fits(beside) && !check.loans().needsReplicasToLeave(owner, width))) {
            return false;
        }
        GpuSet within = check.availableTo(job, width, check.placement().withCoresAndMemory(job, draft.unpromised()));
        draft.started().forEach(run -> within.remove(run.block()));
        draft.staying()
                .filter(run -> run.job().preemptionClass() == PreemptionClass.ON_DEMAND
                        ? !check.loans().endsInTime(run, owner)
                        : !borrows.test(run))
                .forEach(run -> within.remove(run.block()));
        // The largest service gives first, so that a small one keeps its last replica.
        Map<JobOwner, Long> sizes =
                replicas.stream().collect(Collectors.groupingBy(run -> run.job().owner(), Collectors.counting()));
        return clearCheapestBlock(
                job,
                width,
                within,
                run -> run.job().preemptionClass() == PreemptionClass.REPLICA
                        ? REPLICA_GPU_HOURS
                                * (1 + 1.0 / sizes.getOrDefault(run.job().owner(), 1L))
                        : workLost(run),
                gpus -> check.caps().refusal(job, gpus).isEmpty(),
                (block, runs) -> stop(
                        runs.stream()
                                .filter(run -> run.job().preemptionClass() != PreemptionClass.ON_DEMAND)
                                .toList(),
                        job));
    }

    /** Stops all the victims, or stops none and returns one that its queue's guarantee protects. */
    private Optional<Run> stop(List<Run> victims, Job job) {
        Optional<Run> guaranteed = firstGuaranteed(victims, job);
        if (guaranteed.isEmpty()) {
            victims.forEach(run -> draft.stop(run, "to make room for " + job.id()));
        }
        return guaranteed;
    }

    /** The first victim that must stay, because its queue would already be down to its guarantee. */
    private Optional<Run> firstGuaranteed(List<Run> victims, Job job) {
        Map<String, Integer> keeps = new HashMap<>();
        Set<Block> counted = new HashSet<>();
        for (Run run : victims) {
            String queue = run.job().queue();
            int guarantee = draft.pool().queue(queue).guaranteedGpus();
            if (guarantee > 0 && !queue.equals(job.queue()) && counted.add(run.block())) {
                int before = keeps.computeIfAbsent(queue, draft::heldAfterStops);
                if (before <= guarantee) {
                    return Optional.of(run);
                }
                keeps.put(queue, before - run.block().width());
            }
        }
        return Optional.empty();
    }

    /** Frees a block by moving the fewest spot jobs, each to GPUs that are free now. */
    private boolean move(Job job, int width, GpuSet open) {
        if (draft.freeCount() < width) {
            return false;
        }
        GpuSet within = clearable(
                open,
                run -> run.block().width() < Math.max(width, draft.sizes().largest())
                        && !run.job().isFraction()
                        && (job.needs().resources().equals(Resources.NONE)
                                || run.job().needs().resources().equals(Resources.NONE))
                        && (run.job().preemptionClass() == PreemptionClass.SPOT_SAVING
                                || run.hoursRun(draft.now())
                                        <= SchedulerTuning.MAX_LOSS_BY_MOVE_TURNOVERS
                                                * draft.pool().turnoverHours()));
        return clearCheapestBlock(
                job,
                width,
                within,
                run -> 1 + Math.tanh(workLost(run)) / Long.SIZE,
                gpus -> check.caps().refusal(job, gpus).isEmpty(),
                (block, movers) -> {
                    GpuSet free = draft.free().remove(block);
                    List<Promise> destinations = new ArrayList<>();
                    for (Run run : movers) {
                        Optional<Block> place = check.placeAmong(
                                check.placement().withCoresAndMemory(run.job(), free.copy()),
                                run.job(),
                                run.width(),
                                Block.NONE);
                        if (place.isEmpty() || place.get().width() > run.block().width()) {
                            return Optional.of(run);
                        }
                        free.remove(place.get());
                        destinations.add(new Promise(run.job().id(), place.get(), run.width()));
                    }
                    movers.forEach(run -> draft.stop(run, "to move it out of the way of " + job.id()));
                    destinations.forEach(this::promise);
                    return Optional.empty();
                });
    }

    /**
     * Tries blocks from the cheapest on, and promises the job the first that can be cleared. {@code evict} gets a
     * block's runs, widest first. It either stops them all, or returns one that must stay.
     */
    private boolean clearCheapestBlock(
            Job job,
            int width,
            GpuSet within,
            ToDoubleFunction<Run> cost,
            IntPredicate capsAllow,
            BiFunction<Block, List<Run>, Optional<Run>> evict) {
        for (int tries = 0; tries < TRIES; tries++) {
            Block block = draft.blockFinder(job, width)
                    .cheapest(within, part -> costOf(part, cost))
                    .orElse(null);
            if (block == null
                    || !capsAllow.test(block.width())
                    || check.refusalByAmounts(job, width, block.width()).isPresent()) {
                return false;
            }
            List<Run> cpuJobs = new ArrayList<>();
            if (!findCoresAndMemory(job, block, within, cpuJobs)) {
                continue;
            }
            Optional<Run> stays = evict.apply(
                    block,
                    draft.runsOn(block).stream()
                            .filter(run -> !draft.isStopping(run))
                            .sorted(Comparator.comparingInt(run -> -run.block().width()))
                            .toList());
            if (stays.isEmpty()) {
                cpuJobs.forEach(run -> draft.stop(run, "to make room for " + job.id()));
                promise(new Promise(job.id(), block, width));
                return true;
            }
            within.remove(stays.get().block());
        }
        return false;
    }

    /**
     * Adds to {@code cpuJobs} those that must stop too, for the job to have its cores and memory on the cleared block.
     * If a host would still lack them, removes it from {@code within} and returns false.
     */
    private boolean findCoresAndMemory(Job job, Block block, GpuSet within, List<Run> cpuJobs) {
        HostRoom room = check.placement().room();
        for (Block.Part part : room.matters(job) ? block.parts() : List.<Block.Part>of()) {
            Host host = draft.pool().inventory().host(part.host());
            Optional<List<Run>> victims =
                    room.victims(job, host, run -> run.block().overlaps(block));
            if (victims.isEmpty()) {
                within.remove(host.whole());
                return false;
            }
            cpuJobs.addAll(victims.get());
        }
        return true;
    }

    private void promise(Promise promise) {
        check.recordBorrower(draft.job(promise.job()), promise.block());
        draft.promise(promise);
    }

    private double costOf(Block.Part part, ToDoubleFunction<Run> ofRun) {
        double cost = 0;
        for (Run run : draft.runsOn(part.host())) {
            cost += run.block().overlaps(part) && !draft.isStopping(run) ? ofRun.applyAsDouble(run) : 0;
        }
        return cost;
    }

    /** A copy of {@code open} without the GPUs of the spot jobs that may not be stopped. */
    private GpuSet clearable(GpuSet open, Predicate<Run> mayGo) {
        GpuSet gpus = open.copy();
        for (Run run : spotRuns) {
            if (!draft.isStopping(run) && !mayGo.test(run)) {
                gpus.remove(run.block());
            }
        }
        return gpus;
    }

    /**
     * The GPU-hours that a preemption wastes: a save and a restore, or the whole run of a job that cannot save. Ties go
     * against the lowest band, and then against the job with the most work left.
     */
    private double workLost(Run run) {
        double hours = run.job().preemptionClass() == PreemptionClass.SPOT_SAVING
                ? 2 * Times.hours(run.job().past().saveTime())
                : run.hoursRun(draft.now());
        double worth = run.band() + 1 / (1 + draft.hoursLeft(run) * run.width());
        return hours * run.block().width() + TIE_GPU_HOURS * worth;
    }
}
