package dev.weft.scheduling.outlook;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.order.Shares;
import dev.weft.scheduling.order.Turns;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.Owner;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.Work;
import dev.weft.scheduling.reservations.FitCheck;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lines the waiting jobs up in their order, each on the GPUs that fall free first, with every run time at one quantile.
 * It mostly counts GPUs, and so is quick enough for a queue of any length. It goes only as far as it is asked.
 */
public final class LineUp {
    /** The quantiles of {@link #latest}: for the running jobs, and for those in line, whose errors partly cancel. */
    private static final double LATE = 0.9;

    private static final double LATE_IN_LINE = 0.75;

    /** In turnovers. Even a job that is next in line can be passed for about this long. */
    private static final double SHORTEST_WAIT = 0.2;

    private static final int CHARGES_PER_DOUBLING = 32;

    private final Draft draft;
    private final FitCheck check;
    private final Shares shares;
    private final Turns turns;
    private final double level;
    private final Map<JobId, Double> starts = new HashMap<>();
    private final Map<Line.Kind, List<Line.Place>> lines = new HashMap<>();
    private final Map<JobId, Double> ends = new HashMap<>();
    private final Map<Needs, Double> firstBlocks = new HashMap<>();

    /** When each GPU that the pool, a queue or a user may have falls free, in hours from now. */
    private final Map<Object, PriorityQueue<Double>> slots = new HashMap<>();

    private final int batchGpus;

    /** By queue, its services' peaks together. */
    private final Map<String, Integer> peaks = new HashMap<>();

    private final Map<Line.Kind, Shape> shapes = new HashMap<>();
    private final Map<Owner, Integer> uncharged = new HashMap<>();

    /** The held jobs that have yet to be tried ahead of a lower band, the most urgent first. */
    private final Deque<Job> held;

    private int chargeAt;
    private boolean complete;

    private LineUp(PoolState pool, double level) {
        this.level = level;
        draft = new Draft(pool, pool.advance());
        check = new FitCheck(draft);
        shares = check.newShares();
        turns = new Turns(draft, shares);
        held = pool.held().all().stream()
                .map(Change.JobHeld::job)
                .sorted(Comparator.comparingInt(job -> -job.priority()))
                .collect(Collectors.toCollection(ArrayDeque::new));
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

    /** The pool must not change while it is asked. */
    public static LineUp likely(PoolState pool) {
        return new LineUp(pool, Work.MEDIAN);
    }

    /** The starts that nine jobs in ten have had by then. */
    public static LineUp latest(PoolState pool) {
        return new LineUp(pool, LATE);
    }

    /** Nothing for a job that the pool, as it is, could never start. */
    public synchronized Optional<Instant> start(JobId job) {
        Promise promise = draft.promises().get(job);
        if (promise != null) {
            // It waits only for spot jobs to save, which may take them longer than it did.
            double saving = draft.runsOn(promise.block()).stream()
                    .mapToDouble(run -> Times.hours(run.job().past().saveTime()))
                    .max()
                    .orElse(0);
            return Optional.of(draft.now().plus(Times.ofHours(level == LATE ? 2 * saving : saving)));
        }
        while (!starts.containsKey(job) && !complete) {
            Line.Place place = turns.next();
            complete = place == null;
            if (place == null) {
                draft.pool().held().all().stream().map(Change.JobHeld::job).forEach(this::add);

            } else {
                while (!held.isEmpty() && held.element().priority() > place.band()) {
                    add(held.remove());
                }
                lines.computeIfAbsent(Line.Kind.of(place.job()), kind -> new ArrayList<>())
                        .add(place);
                add(place.job());
            }
        }
        return Optional.ofNullable(starts.get(job)).map(hours -> draft.now().plus(Times.ofHours(hours)));
    }

    /** The job itself, or if it has come since, its neighbour in line if it has one. */
    synchronized JobId nearest(Line.Place place) {
        List<Line.Place> line = start(place.job().id()).isPresent() ? null : lines.get(Line.Kind.of(place.job()));
        if (line == null) {
            return place.job().id();
        }
        int found = Collections.binarySearch(line, place, Line.IN_ORDER);
        return line.get(Math.min(found < 0 ? -found - 1 : found, line.size() - 1))
                .job()
                .id();
    }

    /** What twins have in common: the GPUs that one takes of each limit, for how long, and when a block is first free. */
    private record Shape(
            Work work, double done, int width, double length, double firstBlock, List<PriorityQueue<Double>> limits) {}

    private Shape shape(Job job) {
        int width = check.leastWidth(job);
        Queue queue = draft.pool().queue(job.queue());
        int others = draft.pool().queues().stream()
                .filter(other -> !other.name().equals(queue.name()))
                .mapToInt(this::guaranteedToJobs)
                .sum();
        int ofQueue = Math.min(
                queue.maxGpus() - peaks.getOrDefault(queue.name(), 0),
                job.tenure().isSpot() ? batchGpus : Math.max(guaranteedToJobs(queue), batchGpus - others));
        List<PriorityQueue<Double>> limits = new ArrayList<>(List.of(slots(this, batchGpus, any -> true)));
        if (ofQueue < batchGpus) {
            limits.add(slots(job.queue(), ofQueue, other -> other.queue().equals(job.queue())));
        }
        if (queue.maxGpusPerUser() < ofQueue) {
            limits.add(slots(
                    job.owner(), queue.maxGpusPerUser(), other -> other.owner().equals(job.owner())));
        }
        double length = job.hoursLeft(Math.max(1, width), 0, Math.min(level, LATE_IN_LINE));
        boolean anyGpu = width == 0 || (width == 1 && draft.freeCount() == 0);
        return new Shape(
                job.work(),
                job.past().gpuHoursDone(),
                width == 0 ? 0 : draft.mostHeld(job, width),
                length,
                anyGpu ? 0 : firstBlock(job, width),
                limits);
    }

    private void add(Job job) {
        Shape shape = shapes.compute(
                Line.Kind.of(job),
                (kind, last) -> last != null
                                && last.work().equals(job.work())
                                && last.done() == job.past().gpuHoursDone()
                        ? last
                        : shape(job));
        double hours = draft.pool().held().hoursToRelease(job.id(), draft.pool(), this::hoursLeft, ends);
        if (starts.containsKey(job.id()) || shape.width() == 0 || hours == Double.POSITIVE_INFINITY) {
            return;
        }
        int[] taken = new int[shape.limits().size()];
        for (int limit = 0; limit < taken.length; limit++) {
            for (PriorityQueue<Double> free = shape.limits().get(limit);
                    taken[limit] < shape.width() && !free.isEmpty();
                    taken[limit]++) {
                hours = Math.max(hours, free.remove());
            }
        }
        for (int limit = 0; limit < taken.length; limit++) {
            shape.limits().get(limit).addAll(Collections.nCopies(taken[limit], hours + shape.length()));
        }
        PlannedStart planned = draft.plan().get(job.id());
        hours = Math.max(
                Math.max(hours, shape.firstBlock()),
                planned != null && planned.firm() ? Times.hours(draft.now(), planned.at()) : 0);
        ends.put(job.id(), hours + shape.length());
        // Where spot jobs run, those that are yet to come mostly make room for themselves.
        if (level == LATE && !draft.pool().inventory().hasSpotRuns()) {
            hours += draft.policy().passing()
                    * (hours + SHORTEST_WAIT * draft.pool().turnoverHours());
        }
        starts.put(job.id(), hours);
        charge(job, shape.width());
    }

    /** Each charge sorts the users anew, so far back in the line they are charged several turns at a time. */
    private void charge(Job job, int gpus) {
        uncharged.merge(job.owner(), gpus, Integer::sum);
        if (starts.size() >= chargeAt) {
            uncharged.forEach(shares::assumeStarted);
            uncharged.clear();
            chargeAt = starts.size() + starts.size() / CHARGES_PER_DOUBLING;
        }
    }

    /** Where more are held than {@code size}, the first to fall free are of no use. */
    private PriorityQueue<Double> slots(Object key, int size, Predicate<Job> counts) {
        return slots.computeIfAbsent(key, any -> {
            List<Double> ends = new ArrayList<>();
            Stream.concat(draft.pool().inventory().runs().stream(), draft.bookings().stream())
                    .filter(run -> run.job().tenure() != Tenure.REPLICA && counts.test(run.job()))
                    .forEach(run -> ends.addAll(Collections.nCopies(run.block().width(), hoursLeft(run))));
            ends.addAll(Collections.nCopies(Math.max(0, Math.max(1, size) - ends.size()), 0.0));
            var free = new PriorityQueue<>(ends);
            while (free.size() > Math.max(1, size)) {
                free.remove();
            }
            return free;
        });
    }

    /** When the running work first leaves a block for the job. */
    private double firstBlock(Job job, int width) {
        return firstBlocks.computeIfAbsent(job.needs(), needs -> {
            ToDoubleFunction<Block.Part> hours = part -> {
                double last = 0;
                for (Run run : draft.runsOn(part.host())) {
                    last = run.block().overlaps(part) ? Math.max(last, hoursLeft(run)) : last;
                }
                return last;
            };
            GpuSet open = check.openTo(job, width, check.placement().onSuitableHosts(needs, draft.working()));
            return draft.packing(job, width).cheapest(open, hours).stream()
                    .flatMap(block -> block.parts().stream())
                    .mapToDouble(hours)
                    .max()
                    .orElse(0);
        });
    }

    /** A replica may be gone within a day, and a job that saves may be stopped before its end. */
    private double hoursLeft(Run run) {
        Tenure tenure = run.job().tenure();
        if (draft.isStopping(run) || tenure == Tenure.REPLICA) {
            return draft.isStopping(run) ? 0 : Projection.ROWS;
        }
        return run.hoursLeft(draft.now(), tenure == Tenure.SPOT_SAVING ? Math.min(level, LATE_IN_LINE) : level);
    }
}
