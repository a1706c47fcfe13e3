package dev.weft.scheduling.services;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.BlockFinder;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.WaitingLine;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** What a pool's hosts and queues allow a service's replicas. */
public final class ReplicaLimits {
    private ReplicaLimits() {}

    /** How many replicas like this one could run at once, on the hosts that suit it and under its queue's cap. */
    public static int most(PoolState pool, Job replica, Instant now) {
        int width = replica.gpus().min();
        int blocks = Math.min(
                pool.queue(replica.queue()).maxGpus() / width,
                pool.inventory().hosts().stream()
                        .filter(replica.needs()::accepts)
                        .mapToInt(host -> host.working(now).width() / width)
                        .sum());
        return (int) Math.min(
                Integer.MAX_VALUE, (long) blocks * Needs.perGpu(replica.needs().gpuFraction()));
    }

    /** How soon the replica must be gone, if its GPUs have been promised to a queue whose guarantee it borrows. */
    public static Optional<Duration> recall(PoolState pool, JobId replica) {
        Run run = pool.inventory().run(replica);
        return pool.planned().promises().stream()
                .filter(promise -> run != null && promise.block().overlaps(run.block()))
                .flatMap(promise -> Optional.ofNullable(pool.backlog().place(promise.job())).stream())
                .map(place -> pool.queue(place.job().queue()).reclaimWithin())
                .min(Duration::compareTo);
    }

    /**
     * Whether the {@code queued} replica can start only if the {@code running} one stops first: replicas fill the
     * queue's cap, so no job's end would make room for it.
     */
    public static boolean fitsOnlyInPlaceOf(PoolState pool, JobId queued, JobId running, Instant now) {
        WaitingLine.Place place = pool.backlog().place(queued);
        Run old = pool.inventory().run(running);
        if (place == null
                || old == null
                || !old.job().queue().equals(place.job().queue())) {
            return false;
        }
        Job next = place.job();
        var open = new GpuSet(pool.inventory().sizes());
        pool.inventory().hosts().stream().filter(next.needs()::accepts).forEach(host -> open.add(host.working(now)));
        int room = pool.queue(next.queue()).maxGpus() - next.gpus().min();
        var others = new GpuSet(pool.inventory().sizes());
        for (Run run : pool.inventory().runs()) {
            if (!run.job().preemptionClass().isSpot() && !run.equals(old)) {
                open.remove(run.block());
                others.add(run.job().queue().equals(next.queue()) ? run.block() : Block.NONE);
            }
        }
        List<Run> sharers = pool.inventory().sharersOf(old);
        if (!sharers.isEmpty() && next.mayShareGpuWith(old.job())) {
            long taken = sharers.stream()
                    .mapToLong(run -> Needs.billionths(run.job().needs().gpuFraction()))
                    .sum();
            return lastingGpus(pool, next, now) > room
                    && taken + Needs.billionths(next.needs().gpuFraction()) <= Needs.WHOLE_GPU;
        }
        return others.count() <= room
                && lastingGpus(pool, next, now) > room
                && new BlockFinder(pool.inventory().sizes(), next.gpus().min(), false).fits(open);
    }

    /**
     * The GPUs that the queue's replicas hold, without other services' temporary extras, such as those of a rollout.
     */
    private static int lastingGpus(PoolState pool, Job replica, Instant now) {
        int gpus = 0;
        for (Service service : pool.services()) {
            int held = pool.inventory().runs().stream()
                    .filter(run ->
                            run.job().isReplicaOf(service) && run.job().queue().equals(replica.queue()))
                    .map(Run::block)
                    .distinct()
                    .mapToInt(Block::width)
                    .sum();
            gpus += replica.isReplicaOf(service) ? held : Math.min(held, service.gpusDuring(now, now.plusSeconds(1)));
        }
        return gpus;
    }
}
