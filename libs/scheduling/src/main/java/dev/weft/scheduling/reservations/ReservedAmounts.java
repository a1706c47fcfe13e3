package dev.weft.scheduling.reservations;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;

/**
 * The reservations that any GPUs can meet, which are those of services and guarantees. It checks a job against each
 * {@link CapacityTimeline} that applies to it, and builds those only when they are first needed.
 */
final class ReservedAmounts {
    private final Draft draft;
    private final List<Reservation> amounts;
    private final double fromHours;
    private final Predicate<Run> counted;

    /** By queue, the timelines that apply to its jobs: with the running work on them, and as in an idle pool. */
    private final Map<String, List<CapacityTimeline>> busy = new HashMap<>();

    private final Map<String, List<CapacityTimeline>> idle = new HashMap<>();

    ReservedAmounts(Draft draft) {
        this(draft, Reservations.ofAmounts(draft), 0, run -> true);
    }

    /** Looks only at the times from {@code fromHours} on, and at the {@code counted} runs. */
    ReservedAmounts(Draft draft, List<Reservation> amounts, double fromHours, Predicate<Run> counted) {
        this.draft = draft;
        this.amounts = amounts;
        this.fromHours = fromHours;
        this.counted = counted;
    }

    boolean isEmpty() {
        return amounts.isEmpty();
    }

    /** See {@link CapacityTimeline#refusal}. */
    Optional<FitResult.Obstacle> refusal(
            Job job, int width, int gpus, Block joined, Map<Job, Integer> claimed, boolean guaranteed) {
        return firstRefusal(busyTimelines(job), job, width, gpus, joined, claimed, guaranteed);
    }

    Optional<FitResult.Obstacle> refusalWhenIdle(Job job, int width, int gpus) {
        boolean guaranteed = gpus <= draft.pool().queue(job.queue()).guaranteedGpus();
        return firstRefusal(
                timelines(job, idle, UnaryOperator.identity()), job, width, gpus, Block.NONE, Map.of(), guaranteed);
    }

    DoubleStream dueHours(Job job) {
        return busyTimelines(job).stream().flatMapToDouble(CapacityTimeline::hours);
    }

    private static Optional<FitResult.Obstacle> firstRefusal(
            List<CapacityTimeline> timelines,
            Job job,
            int width,
            int gpus,
            Block joined,
            Map<Job, Integer> claimed,
            boolean guaranteed) {
        for (CapacityTimeline timeline : timelines) {
            Optional<FitResult.Obstacle> obstacle = timeline.refusal(job, width, gpus, joined, claimed, guaranteed);
            if (obstacle.isPresent()) {
                return obstacle;
            }
        }
        return Optional.empty();
    }

    private List<CapacityTimeline> busyTimelines(Job job) {
        List<CapacityTimeline> timelines = timelines(job, busy, timeline -> timeline.withRuns(counted));
        timelines.forEach(CapacityTimeline::withBookings);
        return timelines;
    }

    /** The pool's timeline, which all queues share, and one for the cap of the job's queue if that has services. */
    private List<CapacityTimeline> timelines(
            Job job, Map<String, List<CapacityTimeline>> known, UnaryOperator<CapacityTimeline> fill) {
        List<CapacityTimeline> timelines = known.get(job.queue());
        if (timelines == null) {
            CapacityTimeline pool = known.isEmpty()
                    ? fill.apply(new CapacityTimeline(draft, amounts, job, null, fromHours))
                    : known.values().iterator().next().get(0);
            Queue queue = draft.pool().queue(job.queue());
            List<Reservation> own = amounts.stream()
                    .filter(kept -> kept.kind() == FitResult.Kind.SERVICE_PEAK
                            && Reservations.queueOf(kept, draft).equals(queue))
                    .toList();
            timelines = own.isEmpty() || queue.maxGpus() == Queue.NO_CAP
                    ? List.of(pool)
                    : List.of(pool, fill.apply(new CapacityTimeline(draft, own, job, queue, fromHours)));
            known.put(job.queue(), timelines);
        }
        return timelines;
    }
}
