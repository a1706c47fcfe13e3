package dev.weft.simulator.replay;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.HostSizes;
import dev.weft.scheduling.pool.Packing;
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

/** The schedulers that Weft is compared with. They reserve a service's peak, stop nothing, and place each job on the fullest host that fits. */
final class Baseline {
    /** How much of the queue backfill looks at, as Slurm's {@code bf_max_job_test} does by default. */
    private static final int BACKFILL_DEPTH = 500;

    private record Held(long end, Block block) {}

    /** The block that the first waiting job will get, and when. */
    private record Claim(long at, Block block) {}

    /** What decides the GPUs that a job may take now: whether it outlasts the claim, and the reservation that it meets. */
    private record Reach(boolean pastClaim, int reserved) {}

    /** Jobs that end in the same second are taken by their place, which settles the block that a blocked job waits for. */
    private static final Comparator<Held> BY_END = Comparator.comparingLong(Held::end)
            .thenComparingInt(held -> held.block().parts().get(0).host())
            .thenComparing(held -> held.block().parts().get(0).gpus(), Long::compareUnsigned);

    private final Cluster cluster;
    private final boolean backfill;
    private final PeakReservation reserved;
    private final HostSizes sizes;
    private final GpuSet free;
    private final NavigableSet<Held> running = new TreeSet<>(BY_END);
    private final Deque<TraceJob> queue = new ArrayDeque<>();
    private final List<Schedule.Entry> entries = new ArrayList<>();
    private long now;

    Baseline(Cluster cluster, boolean backfill, PeakReservation reserved) {
        this.cluster = cluster;
        this.backfill = backfill;
        this.reserved = reserved;
        sizes = cluster.sizes();
        free = new GpuSet(sizes);
        IntStream.range(0, cluster.hosts())
                .forEach(host -> free.add(new Block.Part(host, Block.firstGpus(cluster.gpusPerHost()))));
    }

    Schedule run(List<TraceJob> trace, IntConsumer progress) {
        List<Schedule.Replica> replicas = reserved.replicas();
        Deque<Schedule.Replica> toStart = new ArrayDeque<>(replicas);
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
                fillBehind();
            }
            progress.accept(entries.size());
        }
        return new Schedule(cluster, entries, replicas);
    }

    private void hold(Schedule.Replica replica) {
        Block block = sizes.block(List.of(replica.gpu()));
        free.remove(block);
        running.add(new Held(replica.end(), block));
    }

    /** Starts the jobs that will not delay the first: they end before its block is free, or keep off that block. */
    private void fillBehind() {
        Claim claim = claim(queue.element());
        Iterator<TraceJob> jobs = queue.iterator();
        jobs.next();
        // The narrowest width that found no block.
        Map<Reach, Integer> tooWide = new HashMap<>();
        for (int seen = 1; seen < BACKFILL_DEPTH && jobs.hasNext(); seen++) {
            TraceJob job = jobs.next();
            long end = now + job.duration();
            var reach = new Reach(end > claim.at(), reserved.most(now, end));
            if (cluster.width(job) < tooWide.getOrDefault(reach, Integer.MAX_VALUE)) {
                if (start(job, free.copy().remove(reach.pastClaim() ? claim.block() : Block.NONE))) {
                    jobs.remove();
                } else {
                    tooWide.put(reach, cluster.width(job));
                }
            }
        }
    }

    /** Every job fits the empty cluster, so it has a block at the latest when all else has ended. */
    private Claim claim(TraceJob job) {
        GpuSet later = free.copy();
        Held next = running.isEmpty() ? null : running.first();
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
        return new Claim(at, block.get());
    }

    /** A block among {@code gpus} that the service will not need while the job runs. */
    private Optional<Block> find(TraceJob job, GpuSet gpus, long start) {
        GpuSet open = gpus.copy();
        int left = reserved.most(start, start + job.duration());
        for (int host = 0; left > 0; host++, left -= cluster.gpusPerHost()) {
            open.remove(new Block.Part(host, Block.firstGpus(Math.min(left, cluster.gpusPerHost()))));
        }
        return new Packing(sizes, cluster.width(job), false).fullest(open, host -> 0);
    }

    private boolean start(TraceJob job, GpuSet open) {
        Optional<Block> found = find(job, open, now);
        found.ifPresent(block -> {
            free.remove(block);
            running.add(new Held(now + job.duration(), block));
            entries.add(new Schedule.Entry(job, now, now + job.duration(), sizes.numbers(block)));
        });
        return found.isPresent();
    }
}
