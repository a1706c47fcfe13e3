package dev.weft.scheduling.draft;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.pool.WorkEstimate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Chooses a job's GPUs. Filters remove the hosts that cannot take it, the fullest remaining hosts win, and penalties
 * break the tie among those.
 */
public final class Placement {
    /** Outweighs any penalty for end times, because a host that runs only spot jobs can be cleared at any time. */
    private static final double MIXED_CLASS_PENALTY = 100;

    /** As a share of the job's run time. Runs that end sooner than this all count as ending now. */
    private static final double SAME_END_TOLERANCE = 0.01;

    private final Draft draft;
    private final HostRoom room;
    private final Map<Needs, GpuSet> unsuitable = new HashMap<>();
    private final Map<Needs, OptionalInt> narrowest = new HashMap<>();

    public Placement(Draft draft, HostRoom room) {
        this.room = room;
        this.draft = draft;
    }

    /** Removes from {@code gpus} the hosts that could never run the job. */
    public GpuSet onSuitableHosts(Needs needs, GpuSet gpus) {
        return gpus.remove(unsuitable.computeIfAbsent(needs, key -> hostsWhere(host -> !needs.accepts(host))));
    }

    /** Removes from {@code gpus} the unsuitable hosts, and those that have too few cores or too little memory left. */
    public GpuSet withCoresAndMemory(Job job, GpuSet gpus) {
        return withCoresAndMemory(job, gpus, run -> false);
    }

    /** The same, if the {@code gone} runs had left. */
    public GpuSet withCoresAndMemory(Job job, GpuSet gpus, Predicate<Run> gone) {
        onSuitableHosts(job.needs(), gpus);
        return room.matters(job)
                ? gpus.remove(hostsWhere(host -> gpus.count(host.whole()) > 0 && !room.fits(job, host, gone)))
                : gpus;
    }

    public HostRoom room() {
        return room;
    }

    /** The GPUs of the hosts on which the job has failed. */
    public GpuSet failedOn(Job job) {
        return job.failedOn().isEmpty()
                ? new GpuSet(draft.sizes())
                : hostsWhere(host -> job.failedOn().contains(host.name()));
    }

    public GpuSet hostsWhere(Predicate<Host> test) {
        var gpus = new GpuSet(draft.sizes());
        draft.pool().inventory().hosts().stream().filter(test).forEach(host -> gpus.add(host.whole()));
        return gpus;
    }

    /**
     * The job's narrowest width that the working GPUs could hold if nothing were running, and that its deadline allows.
     */
    public OptionalInt narrowest(Job job) {
        WaitingLine.Place place = job.gpus().min() == job.gpus().max() ? null : draft.place(job.id());
        if (place != null
                && place.deadline() != null
                && place.deadline().width() > job.gpus().min()) {
            OptionalInt inTime = narrowestFrom(place.deadline().width(), job);
            if (inTime.isPresent()) {
                return inTime;
            }
        }
        return narrowest.computeIfAbsent(job.needs(), needs -> narrowestFrom(0, job));
    }

    private OptionalInt narrowestFrom(int least, Job job) {
        GpuSet working = onSuitableHosts(job.needs(), draft.working());
        return IntStream.of(job.gpus().widths())
                .filter(width -> width >= least && draft.blockFinder(job, width).fits(working))
                .findFirst();
    }

    /** The fewest GPUs that the job could hold at this width. An exclusive job holds the smallest host that fits. */
    public int minGpusHeld(Job job, int width) {
        return job.needs().exclusive()
                ? draft.blockFinder(job, width)
                        .fullest(onSuitableHosts(job.needs(), draft.working()), host -> 0)
                        .map(Block::width)
                        .orElse(width)
                : width;
    }

    /** The best block among {@code gpus}. A large job prefers the hosts that are set aside for large jobs. */
    public Optional<Block> best(Job job, int width, GpuSet gpus, Block largeJobHosts) {
        return draft.blockFinder(job, width).fullest(gpus, host -> {
            List<Run> runs = draft.runsOn(host);
            return runs.isEmpty()
                    ? (draft.isLarge(job, width) && largeJobHosts.overlaps(new Block.Part(host, -1L)) ? -1 : 0)
                    : mixedClassPenalty(job, runs) + endTimePenalty(job, width, runs);
        });
    }

    /** Keeps spot jobs, on-demand jobs and replicas on separate hosts. */
    private static double mixedClassPenalty(Job job, List<Run> runs) {
        return runs.stream().allMatch(run -> run.job().preemptionClass() == job.preemptionClass())
                ? 0
                : MIXED_CLASS_PENALTY;
    }

    /**
     * Favours a host whose runs end when the job does, so that the whole host falls free at once. It is the absolute
     * logarithm of the ratio of the two remaining times.
     */
    private double endTimePenalty(Job job, int width, List<Run> runs) {
        double last = 0;
        for (Run run : runs) {
            last = Math.max(last, draft.hoursLeft(run));
        }
        return Math.abs(Math.log(last / job.hoursLeft(width, 0, WorkEstimate.MEDIAN) + SAME_END_TOLERANCE));
    }
}
