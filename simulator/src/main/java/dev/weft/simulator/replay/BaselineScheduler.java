package dev.weft.simulator.replay;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.BlockFinder;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.HostSizes;
import dev.weft.simulator.trace.TraceJob;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * The FIFO and backfill schedulers that Weft is compared with. They reserve a service's peak, never preempt, and place
 * each job on the fullest host that fits.
 */
final class BaselineScheduler {
    /** How much of the queue backfill looks at, as Slurm's {@code bf_max_job_test} does by default. */
    private static final int BACKFILL_DEPTH = 500;

    private record Allocation(long end, Block block) {}

    /** Backfill's reservation: the block that the first waiting job will get, and when. */
    private record Reservation(long at, Block block) {}

    /**
     * What limits the GPUs that a job may take now: whether it would still run when the first job's reservation begins,
     * and how many GPUs the service reserves meanwhile.
     */
    private record Constraint(boolean overlapsReservation, int reserved) {}

    /** Jobs that end in the same second are ordered by their GPUs, so that the reserved block is deterministic. */
    private static final Comparator<Allocation> BY_END = Comparator.comparingLong(Allocation::end)
            .thenComparingInt(allocation -> allocation.block().parts().get(0).host())
            .thenComparing(allocation -> allocation.block().parts().get(0).gpus(), Long::compareUnsigned);

    private final Cluster cluster;
    private final boolean backfill;
    private final PeakReservation reserved;
    private final HostSizes sizes;
    private final GpuSet free;
    private final NavigableSet<Allocation> running = new TreeSet<>(BY_END);
    private final Deque<TraceJob> queue = new ArrayDeque<>();
    private final List<ReplaySchedule.Entry> entries = new ArrayList<>();
    private long now;

    BaselineScheduler(Cluster cluster, boolean backfill, PeakReservation reserved) {
        this.cluster = cluster;
        this.backfill = backfill;
        this.reserved = reserved;
        sizes = cluster.sizes();
        free = new GpuSet(sizes);
        IntStream.range(0, cluster.hosts())
                .forEach(host -> free.add(new Block.Part(host, Block.firstGpus(cluster.gpusPerHost()))));
    }

    ReplaySchedule run(List<TraceJob> trace, IntConsumer progress) {
        List<ReplaySchedule.Replica> replicas = reserved.replicas();
        Deque<ReplaySchedule.Replica> toStart = new ArrayDeque<>(replicas);
        Deque<TraceJob> future = new ArrayDeque<>(trace);
        while (!future.isEmpty() || !queue.isEmpty()) {
            now = Math.min(
                    future.isEmpty() ? Long.MAX_VALUE : future.element().submit(),
                    running.isEmpty() ? Long.MAX_VALUE : running.first().end());
            now = Math.min(
                    now, toStart.isEmpty() ? Long.MAX_VALUE : toStart.element().start());
            while (!running.isEmpty() && running.first().end() <= now) {
                free.add(requireNonNull(running.pollFirst()).block());
            }
            while (!toStart.isEmpty() && toStart.element().start() <= now) {
                hold(toStart.remove());
            }
            while (!future.isEmpty() && future.element().submit() <= now) {
                queue.add(future.remove());
            }
            while (!queue.isEmpty() && start(queue.element(), free)) {
                queue.remove();
            }
            if (backfill && queue.size() > 1 && free.count() > 0) {
                backfillBehindFirst();
            }
            progress.accept(entries.size());
        }
        return new ReplaySchedule(cluster, entries, replicas);
    }

    private void hold(ReplaySchedule.Replica replica) {
        Block block = sizes.block(List.of(replica.gpu()));
        free.remove(block);
        running.add(new Allocation(replica.end(), block));
    }

    /** Starts the jobs that will not delay the first: they end before its block is free, or keep off that block. */
    private void backfillBehindFirst() {
        Reservation reservation = reserveFor(queue.element());
        Iterator<TraceJob> jobs = queue.iterator();
        jobs.next();
        // The smallest GPU count that found no block under each constraint. Wider jobs need not be tried.
        Map<Constraint, Integer> tooWide = new HashMap<>();
        for (int seen = 1; seen < BACKFILL_DEPTH && jobs.hasNext(); seen++) {
            TraceJob job = jobs.next();
            long end = now + job.duration();
            var constraint = new Constraint(end > reservation.at(), reserved.maxBetween(now, end));
            if (cluster.width(job) < tooWide.getOrDefault(constraint, Integer.MAX_VALUE)) {
                if (start(
                        job, free.copy().remove(constraint.overlapsReservation() ? reservation.block() : Block.NONE))) {
                    jobs.remove();
                } else {
                    tooWide.put(constraint, cluster.width(job));
                }
            }
        }
    }

    /** The loop ends, because every job fits the empty cluster. */
    private Reservation reserveFor(TraceJob job) {
        GpuSet later = free.copy();
        Allocation next = running.isEmpty() ? null : running.first();
        long at = now;
        Optional<Block> block = Optional.empty();
        while (block.isEmpty()) {
            long change = reserved.nextChange(at);
            if (next != null && next.end() <= change) {
                later.add(next.block());
                at = next.end();
                next = running.higher(next);
            } else {
                at = change;
            }
            block = find(job, later, at);
        }
        return new Reservation(at, block.get());
    }

    /** A block among {@code gpus} that the service will not need while the job runs. */
    private Optional<Block> find(TraceJob job, GpuSet gpus, long start) {
        GpuSet open = gpus.copy();
        int left = reserved.maxBetween(start, start + job.duration());
        for (int host = 0; left > 0; host++, left -= cluster.gpusPerHost()) {
            open.remove(new Block.Part(host, Block.firstGpus(Math.min(left, cluster.gpusPerHost()))));
        }
        return new BlockFinder(sizes, cluster.width(job), false).fullest(open, host -> 0);
    }

    private boolean start(TraceJob job, GpuSet open) {
        Optional<Block> found = find(job, open, now);
        found.ifPresent(block -> {
            free.remove(block);
            running.add(new Allocation(now + job.duration(), block));
            entries.add(new ReplaySchedule.Entry(job, now, now + job.duration(), sizes.numbers(block)));
        });
        return found.isPresent();
    }
}
