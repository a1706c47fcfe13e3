package dev.weft.scheduling.outlook;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.pool.WorkEstimate;
import dev.weft.scheduling.reservations.FitCheck;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/** When the GPUs of a pool, and those under each cap, fall free as a line-up hands them out. */
final class FreeTimes {
    /** A deadline can make jobs of one kind start at different widths. */
    private record Request(WaitingLine.Kind kind, int width) {}

    private final Draft draft;
    private final FitCheck check;
    private final double quantile;
    private final double quantileOfWaiting;
    private final Map<Map.Entry<Needs, Integer>, Double> firstBlocks = new HashMap<>();

    /** For the pool and for each capped queue and user: when each GPU that it may use falls free, in hours from now. */
    private final Map<Object, PriorityQueue<Double>> freeTimes = new HashMap<>();

    private final int batchGpus;

    /** By queue, its services' peaks together. */
    private final Map<String, Integer> peaks = new HashMap<>();

    private final Map<Request, JobProfile> profiles = new HashMap<>();

    /** Running jobs take {@code quantile} of their run time, and waiting ones {@code quantileOfWaiting}. */
    FreeTimes(Draft draft, FitCheck check, double quantile, double quantileOfWaiting) {
        this.draft = draft;
        this.check = check;
        this.quantile = quantile;
        this.quantileOfWaiting = quantileOfWaiting;
        PoolState pool = draft.pool();
        pool.services()
                .forEach(service ->
                        peaks.merge(service.queue(), service.gpusDuring(draft.now(), Instant.MAX), Integer::sum));
        peaks.replaceAll((queue, gpus) -> Math.min(gpus, pool.queue(queue).maxGpus()));
        int working = draft.working().count();
        batchGpus = Math.max(
                working - peaks.values().stream().mapToInt(Integer::intValue).sum(),
                Math.min(
                        working,
                        pool.queues().stream().mapToInt(this::guaranteedToJobs).sum()));
    }

    private int guaranteedToJobs(Queue queue) {
        return Math.max(0, queue.guaranteedGpus() - peaks.getOrDefault(queue.name(), 0));
    }

    /**
     * What identical jobs have in common, and is computed once for them.
     *
     * @param firstBlock the hours until the running jobs first leave a block of its width
     * @param limits the free times of the pool and of each cap that it counts towards
     */
    record JobProfile(
            WorkEstimate work,
            double done,
            int width,
            double length,
            double firstBlock,
            List<PriorityQueue<Double>> limits) {}

    private JobProfile newProfile(Job job) {
        int width = check.minWidth(job);
        Queue queue = draft.pool().queue(job.queue());
        int others = draft.pool().queues().stream()
                .filter(other -> !other.name().equals(queue.name()))
                .mapToInt(this::guaranteedToJobs)
                .sum();
        int ofQueue = Math.min(
                queue.maxGpus() - peaks.getOrDefault(queue.name(), 0),
                job.preemptionClass().isSpot() ? batchGpus : Math.max(guaranteedToJobs(queue), batchGpus - others));
        List<PriorityQueue<Double>> limits = new ArrayList<>(List.of(freeTimes(this, batchGpus, any -> true)));
        if (ofQueue < batchGpus) {
            limits.add(freeTimes(job.queue(), ofQueue, other -> other.queue().equals(job.queue())));
        }
        if (queue.maxGpusPerUser() < ofQueue) {
            limits.add(freeTimes(
                    job.owner(), queue.maxGpusPerUser(), other -> other.owner().equals(job.owner())));
        }
        double length = job.hoursLeft(Math.max(1, width), 0, quantileOfWaiting);
        boolean anyGpu = width == 0 || (width == 1 && draft.freeCount() == 0);
        return new JobProfile(
                job.work(),
                job.past().gpuHoursDone(),
                width == 0 ? 0 : draft.maxGpusHeld(job, width),
                length,
                anyGpu ? 0 : firstBlock(job, width),
                limits);
    }

    JobProfile profile(Job job) {
        int narrowest = check.placement().narrowest(job).orElse(0);
        return profiles.compute(
                new Request(WaitingLine.Kind.of(job), narrowest),
                (kind, last) -> last != null
                                && last.work().equals(job.work())
                                && last.done() == job.past().gpuHoursDone()
                        ? last
                        : newProfile(job));
    }

    /** Gives the job the GPUs that fall free first, and returns the hours until it has them, at least {@code notBefore}. */
    double take(Job job, JobProfile profile, double notBefore) {
        double hours = notBefore;
        int[] taken = new int[profile.limits().size()];
        for (int limit = 0; limit < taken.length; limit++) {
            for (PriorityQueue<Double> free = profile.limits().get(limit);
                    taken[limit] < profile.width() && !free.isEmpty();
                    taken[limit]++) {
                hours = Math.max(hours, free.remove());
            }
        }
        for (int limit = 0; limit < taken.length; limit++) {
            profile.limits()
                    .get(limit)
                    .addAll(Collections.nCopies(
                            taken[limit], hours + profile.length() * job.needs().gpuFraction()));
        }
        return hours;
    }

    /**
     * If more than {@code size} GPUs are in use, the first to fall free only bring the usage down to the limit, and are
     * dropped.
     */
    private PriorityQueue<Double> freeTimes(Object key, int size, Predicate<Job> counts) {
        return freeTimes.computeIfAbsent(key, any -> {
            List<Double> ends = new ArrayList<>();
            Map<Block, Double> shared = new HashMap<>();
            draft.runsAndBookings()
                    .filter(run -> run.job().preemptionClass() != PreemptionClass.REPLICA && counts.test(run.job()))
                    .forEach(run -> {
                        if (run.job().isFraction()) {
                            shared.merge(run.block(), hoursLeft(run), Math::max);
                        } else {
                            ends.addAll(Collections.nCopies(run.block().width(), hoursLeft(run)));
                        }
                    });
            ends.addAll(shared.values());
            ends.addAll(Collections.nCopies(Math.max(0, Math.max(1, size) - ends.size()), 0.0));
            var free = new PriorityQueue<>(ends);
            while (free.size() > Math.max(1, size)) {
                free.remove();
            }
            return free;
        });
    }

    /** The hours until the running jobs first leave a block for the job. */
    private double firstBlock(Job job, int width) {
        return firstBlocks.computeIfAbsent(Map.entry(job.needs(), width), key -> {
            ToDoubleFunction<Block.Part> hours = part -> {
                double last = 0;
                for (Run run : draft.runsOn(part.host())) {
                    last = run.block().overlaps(part) ? Math.max(last, hoursLeft(run)) : last;
                }
                return last;
            };
            GpuSet open =
                    check.availableTo(job, width, check.placement().onSuitableHosts(job.needs(), draft.working()));
            return draft.blockFinder(job, width).cheapest(open, hours).stream()
                    .flatMap(block -> block.parts().stream())
                    .mapToDouble(hours)
                    .max()
                    .orElse(0);
        });
    }

    /**
     * A replica is assumed to stay for a day. A spot job that saves gets a lower quantile, since it may be preempted.
     */
    double hoursLeft(Run run) {
        PreemptionClass preemptionClass = run.job().preemptionClass();
        if (draft.isStopping(run) || preemptionClass == PreemptionClass.REPLICA) {
            return draft.isStopping(run) ? 0 : Projection.ROWS;
        }
        return run.hoursLeft(
                draft.now(), preemptionClass == PreemptionClass.SPOT_SAVING ? quantileOfWaiting : quantile);
    }
}
