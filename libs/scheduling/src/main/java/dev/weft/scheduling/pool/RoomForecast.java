package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * The chance that a job which is first in line finds too few GPUs at some time ahead. The risk is pooled: each block of
 * the job's width is free by then with some chance, and any of them will do. Valid until the pool next changes.
 */
public final class RoomForecast {
    /** Times are rounded down to this many steps for each doubling, so that many jobs share one count. */
    private static final int STEPS_PER_DOUBLING = 4;

    /** A chance of no room that is too small to be worth working out more closely. */
    private static final double NEGLIGIBLE = 1e-4;

    private record Shape(Needs needs, int width) {}

    /** {@code owner} is a queue's name or a {@link JobOwner}. */
    private record Cap(Object owner, double hours) {}

    private final PoolState pool;
    private final Instant now;

    /** By host: the starts that the pool does not have yet, which may lie in the future. */
    private final Map<Integer, List<Run>> comingOn = new HashMap<>();

    private final List<Run> coming;
    private final Map<Shape, NavigableMap<Double, FreeCount>> blocksByHours = new HashMap<>();
    private final Map<Cap, FreeCount> caps = new HashMap<>();

    /** @param starts runs to count beside the pool's own, and beside those that its claims stand for */
    public RoomForecast(PoolState pool, Instant now, List<Run> starts) {
        this(pool, now, starts, pool.planned().claims());
    }

    /** For a job that holds a claim or will pass the claims, which would otherwise count against it. */
    public static RoomForecast withoutClaims(PoolState pool, Instant now) {
        return new RoomForecast(pool, now, List.of(), List.of());
    }

    private RoomForecast(PoolState pool, Instant now, List<Run> starts, List<Claim> claims) {
        this.pool = pool;
        this.now = now;
        coming = new ArrayList<>(starts);
        for (Claim claim : claims) {
            if (claim.block().width() > 0
                    && starts.stream().noneMatch(run -> run.job().id().equals(claim.job()))) {
                pool.place(claim.job()).ifPresent(place -> coming.add(runOf(claim, place)));
            }
        }
        for (Run run : coming) {
            run.block()
                    .parts()
                    .forEach(part -> comingOn.computeIfAbsent(part.host(), host -> new ArrayList<>())
                            .add(run));
        }
    }

    private Run runOf(Claim claim, WaitingLine.Place place) {
        double wait = claim.block().parts().stream()
                .flatMap(part -> pool.inventory().runsOn(part.host()).stream())
                .filter(run -> run.block().overlaps(claim.block()))
                .mapToDouble(run -> run.hoursLeft(now, SchedulerTuning.ORDER_QUANTILE))
                .max()
                .orElse(0);
        return new Run(place.job(), claim.block(), claim.block().width(), now.plus(Times.ofHours(wait)), place.band());
    }

    /** The chance that the booking's job cannot start by its time, in the pool or under a cap. */
    public double chanceOfNoRoom(DeadlineBooking booking) {
        Job job = booking.job();
        double exact = Times.hours(now, booking.startBy());
        if (exact == 0) {
            return 1;
        }
        double hours = roundedDown(exact);
        int services = 0;
        int servicesOfQueue = 0;
        for (Service service : pool.services()) {
            int gpus = service.gpusDuring(booking.startBy(), booking.due());
            services += gpus;
            servicesOfQueue += service.queue().equals(job.queue()) ? gpus : 0;
        }
        double chance = chanceOfNoBlock(booking, hours, services + idleGuaranteesBeside(job.queue()));
        Queue queue = pool.queue(job.queue());
        if (queue.maxGpus() < Queue.NO_CAP) {
            FreeCount room = underCap(
                    job.queue(), queue.maxGpus(), hours, other -> other.queue().equals(job.queue()));
            chance = Math.max(chance, room.chanceOfFewerThan(booking.gpus() + servicesOfQueue));
        }
        if (queue.maxGpusPerUser() < Queue.NO_CAP) {
            FreeCount room = underCap(
                    job.owner(),
                    queue.maxGpusPerUser(),
                    hours,
                    other -> other.owner().equals(job.owner()));
            chance = Math.max(chance, room.chanceOfFewerThan(booking.gpus()));
        }
        return chance;
    }

    /** Room only grows with time, so a count that was made for an earlier time settles most cases. */
    private double chanceOfNoBlock(DeadlineBooking booking, double hours, int kept) {
        Needs needs = booking.job().needs();
        ToDoubleFunction<FreeCount> chance = free -> free.chanceOfFewerThan(
                kept + Math.max(booking.gpus(), Math.min(booking.gpus() + booking.gpusAhead(), free.most() - kept)));
        NavigableMap<Double, FreeCount> counts =
                blocksByHours.computeIfAbsent(new Shape(needs, booking.width()), shape -> new TreeMap<>());
        Map.Entry<Double, FreeCount> earlier = counts.floorEntry(hours);
        return earlier != null && chance.applyAsDouble(earlier.getValue()) < NEGLIGIBLE
                ? 0
                : chance.applyAsDouble(counts.computeIfAbsent(hours, any -> freeBlocks(needs, booking.width(), hours)));
    }

    /** The time, in hours from now, by which GPUs must be free to count for a start in {@code hours}. */
    public static double roundedDown(double hours) {
        return StrictMath.pow(
                2, Math.floor(StrictMath.log(hours) / StrictMath.log(2) * STEPS_PER_DOUBLING) / STEPS_PER_DOUBLING);
    }

    private int idleGuaranteesBeside(String queue) {
        int gpus = 0;
        for (Queue other : pool.queues()) {
            if (other.guaranteedGpus() > 0 && !other.name().equals(queue)) {
                gpus += Math.max(0, other.guaranteedGpus() - pool.queueUsage().held(other.name()));
            }
        }
        return gpus;
    }

    /** Counts aligned blocks within a host, or whole hosts. A host that is to be drained has none. */
    private FreeCount freeBlocks(Needs needs, int width, double hours) {
        var count = new FreeCount(0);
        boolean wholeHosts = width > pool.inventory().sizes().largest();
        double[] free = new double[Long.SIZE];
        for (Host host : pool.inventory().hosts()) {
            if (host.gpus() < (wholeHosts ? 1 : width) || host.drainAt() != null || !needs.accepts(host)) {
                continue;
            }
            int size = wholeHosts || needs.exclusive() ? host.gpus() : width;
            int blocks = host.gpus() / size;
            long working = host.working(now).gpus();
            Arrays.fill(free, 0, blocks, 1);
            take(pool.inventory().runsOn(host.id()), host, size, hours, free);
            take(comingOn.getOrDefault(host.id(), List.of()), host, size, hours, free);
            for (int block = 0; block < blocks; block++) {
                if ((~working & (Block.firstGpus(size) << (block * size))) == 0) {
                    count.add(size, free[block]);
                }
            }
        }
        return count;
    }

    /** Lowers the chance that each of the host's blocks is free, for the runs on it. */
    private void take(List<Run> runs, Host host, int size, double hours, double[] free) {
        for (Run run : runs) {
            double gone = chanceOfBeingGone(run, hours);
            long held = 0;
            for (Block.Part part : run.block().parts()) {
                held |= part.host() == host.id() ? part.gpus() : 0;
            }
            for (int block = 0; block < host.gpus() / size; block++) {
                if ((held & (Block.firstGpus(size) << (block * size))) != 0) {
                    free[block] *= gone;
                }
            }
        }
    }

    private FreeCount underCap(Object owner, int cap, double hours, Predicate<Job> isUnder) {
        return caps.computeIfAbsent(new Cap(owner, hours), key -> {
            List<Run> runs = Stream.concat(pool.inventory().runs().stream(), coming.stream())
                    .filter(run -> isUnder.test(run.job()) && run.block().width() > 0)
                    .toList();
            var count = new FreeCount(
                    cap - runs.stream().mapToInt(run -> run.block().width()).sum());
            runs.forEach(run -> count.add(run.block().width(), chanceOfBeingGone(run, hours)));
            return count;
        });
    }

    /** A replica counts as gone, because its service's demand at that time is counted instead. */
    private double chanceOfBeingGone(Run run, double hours) {
        if (run.job().preemptionClass() == PreemptionClass.REPLICA) {
            return 1;
        }
        double running = hours - Times.hours(now, run.startedAt());
        return running <= 0 ? 0 : 1 - run.job().chanceOfOutlasting(run.width(), run.hoursRun(now), running, false);
    }

    /** A number of free GPUs, as a sum of blocks that are each free with some chance. */
    private static final class FreeCount {
        private int least;
        private int most;
        private int smallest = Integer.MAX_VALUE;
        private double mean;
        private double variance;
        private double chanceOfLeast = 1;
        private double chanceOfMost = 1;

        FreeCount(int sure) {
            least = sure;
            most = sure;
            mean = sure;
        }

        void add(int gpus, double chance) {
            most += gpus;
            mean += gpus * chance;
            if (chance == 1) {
                least += gpus;
            } else {
                smallest = Math.min(smallest, gpus);
                variance += (double) gpus * gpus * chance * (1 - chance);
                chanceOfLeast *= 1 - chance;
                chanceOfMost *= chance;
            }
        }

        int most() {
            return most;
        }

        /** Exact where one block decides, as in a small pool, where an approximation would be poor. */
        double chanceOfFewerThan(int gpus) {
            if (gpus <= least || gpus > most) {
                return gpus <= least ? 0 : 1;
            } else if (gpus <= least + smallest) {
                return chanceOfLeast;
            } else if (gpus > most - smallest) {
                return 1 - chanceOfMost;
            }
            return LogisticDistribution.chanceOfExceeding(mean - gpus + smallest / 2.0, Math.sqrt(variance));
        }
    }
}
