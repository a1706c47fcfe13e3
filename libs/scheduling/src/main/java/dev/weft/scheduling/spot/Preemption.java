package dev.weft.scheduling.spot;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.Owner;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.reservations.FitCheck;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** Makes room for a blocked job. Nothing is stopped until a whole block has been found, which is then promised to it. */
public final class Preemption {
    /** How many blocks are tried for one job, when the first turn out not to work. */
    private static final int TRIES = 8;

    /** Small beside what any stop loses, so that it only breaks ties. */
    private static final double TIE_GPU_HOURS = 1e-3;

    /** Large beside what any stop loses, so that a replica goes only where spot jobs are not enough. */
    private static final double REPLICA_GPU_HOURS = 1e9;

    private final Draft draft;
    private final FitCheck check;
    private final List<Run> spotRuns = new ArrayList<>();

    /** The GPUs of the other runs. */
    private final GpuSet firm;

    private final IdentityHashMap<Run, Double> gpuHoursLeft = new IdentityHashMap<>();

    public Preemption(Draft draft, FitCheck check) {
        this.draft = draft;
        this.check = check;
        firm = new GpuSet(draft.sizes());
        for (Run run : draft.pool().inventory().hasSpotRuns()
                ? draft.pool().inventory().runs()
                : List.<Run>of()) {
            if (run.job().tenure().isSpot()) {
                spotRuns.add(run);
            } else {
                firm.add(run.block());
            }
        }
    }

    /** Spot jobs leave a host when its drain falls due. */
    public void leaveDrainedHosts() {
        for (Host host : draft.pool().inventory().hosts()) {
            if (host.isDrained(draft.now())) {
                draft.runsOn(host.id()).stream()
                        .filter(run -> run.job().tenure().isSpot() && !draft.isStopping(run))
                        .forEach(run -> draft.stop(run, "for the drain of " + host.name()));
            }
        }
    }

    /** Moving is tried before stopping, since nobody then has to wait. Says whether room is being made. */
    public boolean makeRoom(Line.Place place) {
        Job job = place.job();
        boolean owed = draft.isGuaranteed(job, job.gpus().min());
        int width = (spotRuns.isEmpty() && !owed) || draft.pool().isFailing(job) ? 0 : check.leastWidth(job);
        if (width == 0 || check.byAmounts(job, width, width).isPresent()) {
            return false;
        }
        var victims = new Victims(place, width, draft, check, gpuHoursLeft);
        return (!spotRuns.isEmpty() && fromSpotJobs(job, width, victims))
                || (draft.isGuaranteed(job, width) && fromReplicas(job, width, victims));
    }

    private boolean fromSpotJobs(Job job, int width, Victims victims) {
        GpuSet unpromised = check.placement()
                .withCoresAndMemory(job.needs(), draft.unpromised().remove(firm));
        draft.started().forEach(run -> unpromised.remove(run.block()));
        // A spot job borrows only what is idle: on kept GPUs it could be stopped in turn, and the stop would be in
        // vain.
        GpuSet open =
                job.tenure().isSpot() ? check.unkept(job, width, unpromised) : check.openTo(job, width, unpromised);
        if (!draft.packing(job, width).fits(open)) {
            return false;
        }
        return (draft.isAnyStopping() && take(job, width, open, run -> false))
                || move(job, width, open)
                || take(job, width, open, victims::mayStop)
                || (job.tenure() == Tenure.REPLICA
                        && take(
                                job,
                                width,
                                open,
                                run -> run.job().queue().equals(job.queue()) || victims.mayStop(run)));
    }

    /** Stops the spot jobs on a block, and those of the job's own queue that keep it at a cap. */
    private boolean take(Job job, int width, GpuSet open, Predicate<Run> mayStop) {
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
        List<Run> goAnyway = underCaps.apply(width, List.of()).orElse(null);
        return goAnyway != null
                && clear(
                        job,
                        width,
                        clearable(open, mayStop),
                        run -> goAnyway.contains(run) ? 0 : workLost(run),
                        gpus -> underCaps.apply(gpus, List.of()).isPresent(),
                        (block, runs) ->
                                stop(underCaps.apply(block.width(), runs).orElseThrow(), job));
    }

    /**
     * Takes a guarantee back from other queues' replicas, if the jobs that borrowed it will not return enough in time, or if the replicas leave no block at all.
     */
    private boolean fromReplicas(Job job, int width, Victims victims) {
        Queue owner = draft.pool().queue(job.queue());
        List<Run> replicas = draft.staying()
                .filter(run -> run.job().tenure() == Tenure.REPLICA)
                .toList();
        Predicate<Run> borrows = run -> !run.job().queue().equals(job.queue())
                && victims.isAboveGuarantee(run.job().queue());
        GpuSet beside = check.placement().onSuitableHosts(job.needs(), draft.working());
        replicas.forEach(run -> beside.remove(run.block()));
        if (replicas.stream().noneMatch(borrows)
                || (draft.packing(job, width).fits(beside) && !check.loans().isOverdrawn(owner, width))) {
            return false;
        }
        GpuSet within = check.openTo(job, width, check.placement().withCoresAndMemory(job.needs(), draft.unpromised()));
        draft.started().forEach(run -> within.remove(run.block()));
        draft.staying()
                .filter(run -> run.job().tenure() == Tenure.ON_DEMAND
                        ? !check.loans().endsInTime(run, owner)
                        : !borrows.test(run))
                .forEach(run -> within.remove(run.block()));
        // The largest service gives first, so that a small one keeps its last replica.
        Map<Owner, Long> sizes =
                replicas.stream().collect(Collectors.groupingBy(run -> run.job().owner(), Collectors.counting()));
        return clear(
                job,
                width,
                within,
                run -> run.job().tenure() == Tenure.REPLICA
                        ? REPLICA_GPU_HOURS
                                * (1 + 1.0 / sizes.getOrDefault(run.job().owner(), 1L))
                        : workLost(run),
                gpus -> check.caps().refusal(job, gpus).isEmpty(),
                (block, runs) -> stop(
                        runs.stream()
                                .filter(run -> run.job().tenure() != Tenure.ON_DEMAND)
                                .toList(),
                        job));
    }

    /** Stops them all, or names one that must stay. */
    private Optional<Run> stop(List<Run> victims, Job job) {
        Optional<Run> guaranteed = firstGuaranteed(victims, job);
        if (guaranteed.isEmpty()) {
            victims.forEach(run -> draft.stop(run, "to make room for " + job.id()));
        }
        return guaranteed;
    }

    /** Another queue's work is stopped only while it is above its guarantee. */
    private Optional<Run> firstGuaranteed(List<Run> victims, Job job) {
        Map<String, Integer> keeps = new HashMap<>();
        for (Run run : victims) {
            String queue = run.job().queue();
            int guarantee = draft.pool().queue(queue).guaranteedGpus();
            if (guarantee > 0 && !queue.equals(job.queue())) {
                int before = keeps.computeIfAbsent(queue, draft::keeps);
                if (before <= guarantee) {
                    return Optional.of(run);
                }
                keeps.put(queue, before - run.block().width());
            }
        }
        return Optional.empty();
    }

    /** Makes a block whole by moving the fewest jobs, each to a place that is free now. */
    private boolean move(Job job, int width, GpuSet open) {
        if (draft.freeCount() < width) {
            return false;
        }
        GpuSet within = clearable(
                open,
                run -> run.block().width() < Math.max(width, draft.sizes().largest())
                        && (run.job().tenure() == Tenure.SPOT_SAVING
                                || run.hoursRun(draft.now())
                                        <= draft.policy().mostLostByAMove()
                                                * draft.pool().turnoverHours()));
        return clear(
                job,
                width,
                within,
                run -> 1 + Math.tanh(workLost(run)) / Long.SIZE,
                gpus -> check.caps().refusal(job, gpus).isEmpty(),
                (block, movers) -> {
                    GpuSet free = draft.free().remove(block);
                    List<Promise> places = new ArrayList<>();
                    for (Run run : movers) {
                        Optional<Block> place = check.placeAmong(
                                check.placement().withCoresAndMemory(run.job().needs(), free.copy()),
                                run.job(),
                                run.width(),
                                Block.NONE);
                        if (place.isEmpty() || place.get().width() > run.block().width()) {
                            return Optional.of(run);
                        }
                        free.remove(place.get());
                        places.add(new Promise(run.job().id(), place.get(), run.width()));
                    }
                    movers.forEach(run -> draft.stop(run, "to move it out of the way of " + job.id()));
                    places.forEach(this::promise);
                    return Optional.empty();
                });
    }

    /** Tries the cheapest blocks in turn. {@code evict} is given the runs on one, widest first, and stops them all or names one that must stay. */
    private boolean clear(
            Job job,
            int width,
            GpuSet within,
            ToDoubleFunction<Run> cost,
            IntPredicate capsAllow,
            BiFunction<Block, List<Run>, Optional<Run>> evict) {
        for (int tries = 0; tries < TRIES; tries++) {
            Block block = draft.packing(job, width)
                    .cheapest(within, part -> costOf(part, cost))
                    .orElse(null);
            if (block == null
                    || !capsAllow.test(block.width())
                    || check.byAmounts(job, width, block.width()).isPresent()) {
                return false;
            }
            Optional<Run> stays = evict.apply(
                    block,
                    draft.runsOn(block).stream()
                            .filter(run -> !draft.isStopping(run))
                            .sorted(Comparator.comparingInt(run -> -run.block().width()))
                            .toList());
            if (stays.isEmpty()) {
                promise(new Promise(job.id(), block, width));
                return true;
            }
            within.remove(stays.get().block());
        }
        return false;
    }

    private void promise(Promise promise) {
        check.noteBorrowing(draft.job(promise.job()), promise.block());
        draft.promise(promise);
    }

    private double costOf(Block.Part part, ToDoubleFunction<Run> ofRun) {
        double cost = 0;
        for (Run run : draft.runsOn(part.host())) {
            cost += run.block().overlaps(part) && !draft.isStopping(run) ? ofRun.applyAsDouble(run) : 0;
        }
        return cost;
    }

    /** The open GPUs, less those of the spot jobs that are to stay. */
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
     * In GPU-hours: saving and restoring, or all that a job which cannot save has done. Of jobs that would lose the
     * same, the one of the lowest band goes, and then the one with most still to do.
     */
    private double workLost(Run run) {
        double hours = run.job().tenure() == Tenure.SPOT_SAVING
                ? 2 * Times.hours(run.job().past().saveTime())
                : run.hoursRun(draft.now());
        double worth = run.band() + 1 / (1 + draft.hoursLeft(run) * run.width());
        return hours * run.block().width() + TIE_GPU_HOURS * worth;
    }
}
