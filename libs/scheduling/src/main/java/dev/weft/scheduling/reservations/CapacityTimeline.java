package dev.weft.scheduling.reservations;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.ReasonText;
import dev.weft.scheduling.draft.SharedGpus;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.LogisticDistribution;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.Times;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Checks that, at each future time, the GPUs that on-demand jobs still hold leave the amounts reserved for then. The
 * risk is pooled over all runs: each is still running with some chance, and the mean and variance of their total give
 * the chance that too few GPUs are left.
 *
 *
 * <p>The running jobs' total only falls with time, so only the times at which the reserved amounts reach a new high
 * need checking. These are the steps. Those of an uncertain forecast are merged, more coarsely the further off they
 * are.
 *
 *
 * <p>There is one timeline for the pool, and one for the cap of each queue that has services.
 */
final class CapacityTimeline {
    /** An uncertain rise is merged into the step before it unless it lies this many times as far ahead. */
    private static final double STEP_GROWTH = 1.2;

    /** To find new highs, an amount is taken at this many standard deviations above its mean. */
    private static final double DEVIATIONS = 2;

    /** A run that is less likely than this to be running at a step is ignored at all later ones. */
    private static final double NEGLIGIBLE_CHANCE = 1e-4;

    /** The assumed correlation of any two runs' ends. Jobs come in bursts of one kind, whose estimates err together. */
    private static final double END_CORRELATION = 0.08;

    private static final int MAX_CAUSES = 3;

    /**
     * The GPUs that some runs still hold at one step. {@code most} goes by time limits alone. The other fields go by
     * estimates: {@code variance} is for independent runs, and {@code deviations}, the sum of the standard deviations,
     * for fully correlated ones.
     */
    private static final class Held {
        double most;
        double mean;
        double variance;
        double deviations;
    }

    /** The chances that a shared GPU is still held at one step, by time limits and by estimates. */
    private record SharedGpu(double atMost, double chance) {
        static final SharedGpu FREE = new SharedGpu(0, 0);
    }

    /** {@code amounts} has an entry for each reservation. */
    private record Step(
            double hours,
            List<Reservation.Amount> amounts,
            Held all,
            Map<String, Held> byQueue,
            Map<Block, SharedGpu> shared) {
        Step covering(Step later) {
            List<Reservation.Amount> most = IntStream.range(0, amounts.size())
                    .mapToObj(index -> amounts.get(index).atLeast(later.amounts.get(index)))
                    .toList();
            return new Step(hours, most, all, byQueue, shared);
        }
    }

    /**
     * What each reservation keeps from a given job at one step, and the lowest risk that any of their owners accepts.
     */
    private static final class Reserved {
        final double[] gpus;
        final double[] deviations;
        double risk = Reservation.NOT_BINDING;

        Reserved(int reservations) {
            gpus = new double[reservations];
            deviations = new double[reservations];
        }
    }

    private final Draft draft;
    private final @Nullable Queue capped;
    private final List<Reservation> reservations;
    private final List<Queue> queues;
    private final GpuSet working;
    private final int capacity;
    private final double[] risks;

    /**
     * For each reservation: its safety margin in standard deviations, and in {@code present} its current amount with
     * that margin.
     */
    private final double[] margins;

    private final double[] present;
    private final List<Step> steps = new ArrayList<>();
    private int booked;

    /**
     * Starts with no runs. It is for the whole pool, or if {@code capped} is given, for that queue's cap and its own
     * services. It begins {@code fromHours} ahead.
     */
    CapacityTimeline(
            Draft draft, List<Reservation> reservations, Job anyJob, @Nullable Queue capped, double fromHours) {
        this.draft = draft;
        this.capped = capped;
        this.reservations = reservations;
        queues = reservations.stream()
                .map(kept -> Reservations.queueOf(kept, draft))
                .toList();
        working = draft.working();
        capacity = capped == null ? working.count() : capped.maxGpus();
        risks = reservations.stream()
                .mapToDouble(kept -> kept.acceptedRisk().from(anyJob, 1))
                .toArray();
        margins = DoubleStream.of(risks).map(Service::deviations).toArray();
        present = new double[risks.length];
        // A service within a guarantee or a cap does not simply add to the total, so any rise in it may be a new high.
        boolean nested =
                IntStream.range(0, risks.length).anyMatch(index -> isService(index) && hasLimits(queues.get(index)));
        int[] reached = new int[risks.length];
        var amounts = new Reservation.Amount[risks.length];
        Arrays.fill(amounts, new Reservation.Amount(0, 0, 0));
        double high = 0;
        double meanHigh = 0;
        double strictHigh = 0;
        for (double hours : reservations.stream()
                .flatMap(kept -> kept.amounts().stream())
                .mapToDouble(amount -> Math.max(amount.hours(), fromHours))
                .sorted()
                .toArray()) {
            double total = 0;
            double mean = 0;
            double strict = 0;
            boolean exact = true;
            boolean rises = false;
            for (int index = 0; index < amounts.length; index++) {
                List<Reservation.Amount> its = reservations.get(index).amounts();
                for (; reached[index] < its.size() && its.get(reached[index]).hours() <= hours; reached[index]++) {
                    Reservation.Amount next = its.get(reached[index]);
                    rises |= next.gpus() > amounts[index].gpus() || next.deviation() > amounts[index].deviation();
                    amounts[index] = next;
                }
                present[index] = hours == fromHours ? withMargin(index, amounts[index]) : present[index];
                total += amounts[index].gpus() + DEVIATIONS * amounts[index].deviation();
                mean += amounts[index].gpus();
                strict += risks[index] == 0 ? amounts[index].gpus() : 0;
                exact &= amounts[index].deviation() == 0;
            }
            if (total > high || mean > meanHigh || strict > strictHigh || (nested && rises)) {
                boolean joins = !exact
                        && strict == strictHigh
                        && !steps.isEmpty()
                        && hours < STEP_GROWTH * steps.get(steps.size() - 1).hours();
                var step = new Step(hours, List.of(amounts), new Held(), new HashMap<>(), new HashMap<>());
                steps.add(joins ? steps.remove(steps.size() - 1).covering(step) : step);
            }
            high = Math.max(high, total);
            meanHigh = Math.max(meanHigh, mean);
            strictHigh = Math.max(strictHigh, strict);
        }
    }

    private boolean isService(int index) {
        return reservations.get(index).kind() == FitResult.Kind.SERVICE_PEAK;
    }

    private static boolean hasLimits(Queue queue) {
        return queue.guaranteedGpus() > 0 || queue.maxGpus() < Queue.NO_CAP;
    }

    private double withMargin(int index, Reservation.Amount amount) {
        return amount.gpus() + margins[index] * amount.deviation();
    }

    private boolean counts(Job job) {
        return capped == null || capped.name().equals(job.queue());
    }

    CapacityTimeline withRuns(Predicate<Run> counted) {
        for (Run run : draft.pool().inventory().runs()) {
            if (counted.test(run)) {
                add(run);
            }
        }
        return this;
    }

    /** Adds the jobs that the draft has started or promised since the last call. */
    CapacityTimeline withBookings() {
        for (List<Run> runs = draft.bookings(); booked < runs.size(); booked++) {
            add(runs.get(booked));
        }
        return this;
    }

    private void add(Run run) {
        Job job = run.job();
        if (job.preemptionClass() != PreemptionClass.ON_DEMAND || draft.isStopping(run) || !counts(job)) {
            return;
        }
        if (job.isFraction() && SharedGpus.isSpareOfService(run.block(), draft)) {
            return;
        }
        int gpus = working.count(run.block());
        double ran = run.hoursRun(draft.now());
        boolean limited = hasLimits(draft.pool().queue(job.queue()));
        double chance = 1;
        for (Step step : steps) {
            double atMost = job.chanceOfOutlasting(run.width(), ran, step.hours(), true);
            chance = chance < NEGLIGIBLE_CHANCE ? 0 : job.chanceOfOutlasting(run.width(), ran, step.hours(), false);
            Held ofQueue = limited ? step.byQueue().computeIfAbsent(job.queue(), queue -> new Held()) : null;
            if (job.isFraction()) {
                share(step, run.block(), gpus, new SharedGpu(atMost, chance), ofQueue);
            } else {
                hold(step.all(), gpus, atMost, chance);
                if (ofQueue != null) {
                    hold(ofQueue, gpus, atMost, chance);
                }
            }
        }
    }

    /** A shared GPU counts once, and is held while any run on it lasts. */
    private static void share(Step step, Block gpu, int gpus, SharedGpu run, @Nullable Held ofQueue) {
        SharedGpu before = step.shared().getOrDefault(gpu, SharedGpu.FREE);
        var after =
                new SharedGpu(Math.max(before.atMost(), run.atMost()), 1 - (1 - before.chance()) * (1 - run.chance()));
        step.shared().put(gpu, after);
        double was = before.chance() * (1 - before.chance());
        double is = after.chance() * (1 - after.chance());
        for (Held held : ofQueue == null ? List.of(step.all()) : List.of(step.all(), ofQueue)) {
            held.most += gpus * (after.atMost() - before.atMost());
            held.mean += gpus * (after.chance() - before.chance());
            held.variance = Math.max(0, held.variance + gpus * (is - was));
            held.deviations += gpus * (Math.sqrt(is) - Math.sqrt(was));
        }
    }

    private static void hold(Held held, int gpus, double atMost, double chance) {
        held.most += gpus * atMost;
        held.mean += gpus * chance;
        held.variance += gpus * gpus * chance * (1 - chance);
        held.deviations += gpus * Math.sqrt(chance * (1 - chance));
    }

    /**
     * Explains the first step at which an owner's risk would be exceeded if the job held {@code gpus} and the
     * {@code claimed} GPUs were taken too. Each step is checked twice: by time limits alone for strict owners, and by
     * estimates for the others. A fraction that would share the {@code joined} GPU adds only the chance that the GPU would
     * otherwise be free.
     */
    Optional<FitResult.Obstacle> refusal(
            Job job, int width, int gpus, Block joined, Map<Job, Integer> claimed, boolean guaranteed) {
        boolean spare = joined.width() > 0 && SharedGpus.isSpareOfService(joined, draft);
        int before = 0;
        for (var claim : claimed.entrySet()) {
            before += counts(claim.getKey()) ? claim.getValue() : 0;
        }
        for (Step step : steps) {
            for (boolean strict : List.of(true, false)) {
                Reserved reserved = reserved(step, strict, job);
                SharedGpu shared = joined.parts().isEmpty()
                        ? SharedGpu.FREE
                        : step.shared().getOrDefault(joined, SharedGpu.FREE);
                double added = spare ? 0 : gpus - (strict ? shared.atMost() : shared.chance());
                double margin = capacity - added - before - (strict ? step.all().most : step.all().mean);
                double variance = strict
                        ? 0
                        : (1 - END_CORRELATION) * step.all().variance
                                + END_CORRELATION * Math.pow(step.all().deviations, 2);
                for (int index = 0; index < risks.length; index++) {
                    // Under a cap, a service's amount is cut to what the jobs leave. That would hide from a fraction,
                    // which may add nothing, that the service is short already.
                    boolean uncut = capped != null && joined.width() > 0 && (!strict || risks[index] == 0);
                    margin -= uncut ? step.amounts().get(index).gpus() : reserved.gpus[index];
                    variance += reserved.deviations[index] * reserved.deviations[index];
                }
                // GPUs are whole numbers, so half a GPU is added as a continuity correction.
                double tooFew =
                        LogisticDistribution.chanceOfExceeding(margin + (variance == 0 ? 0 : 0.5), Math.sqrt(variance));
                if (tooFew > reserved.risk
                        && tooFew * job.chanceOfOutlasting(width, 0, step.hours(), strict) > reserved.risk
                        && !(guaranteed && capped == null && staysGuaranteed(job, added, step, strict, reserved))) {
                    return Optional.of(besideClaims(obstacle(step, strict, reserved), before, claimed.keySet()));
                }
            }
        }
        return Optional.empty();
    }

    private FitResult.Obstacle besideClaims(FitResult.Obstacle obstacle, int gpus, Set<Job> claimants) {
        return gpus == 0
                ? obstacle
                : new FitResult.Obstacle(
                        obstacle.kind(),
                        () -> "%s, and %s kept for %s, which comes first"
                                .formatted(
                                        obstacle.message(),
                                        ReasonText.are(gpus),
                                        ReasonText.some(claimants.stream()
                                                .filter(this::counts)
                                                .map(job -> job.id().value())
                                                .toList())));
    }

    /**
     * Whether the job fits in its queue's guarantee beside that queue's own jobs and services. No reservation holds
     * such a job back.
     */
    private boolean staysGuaranteed(Job job, double gpus, Step step, boolean strict, Reserved reserved) {
        double held = gpus + held(step, job.queue(), strict);
        for (int index = 0; index < risks.length; index++) {
            held += queues.get(index).name().equals(job.queue())
                    ? reserved.gpus[index] + margins[index] * reserved.deviations[index]
                    : 0;
        }
        return held <= draft.pool().queue(job.queue()).guaranteedGpus() + 1e-6;
    }

    private static double held(Step step, String queue, boolean strict) {
        Held own = step.byQueue().get(queue);
        return own == null ? 0 : strict ? own.most : own.mean;
    }

    /**
     * A service keeps no more than its queue's cap leaves it. A guarantee is kept only from other queues' jobs, and
     * only as far as the queue's own jobs and services will not be using it.
     */
    private Reserved reserved(Step step, boolean strict, Job job) {
        var reserved = new Reserved(risks.length);
        Map<String, Double> served = new HashMap<>();
        for (int index = 0; index < risks.length; index++) {
            Queue queue = queues.get(index);
            Reservation.Amount amount = step.amounts().get(index);
            double jobs = held(step, queue.name(), strict);
            double services = served.getOrDefault(queue.name(), 0.0);
            boolean ignoredWhenStrict = strict && risks[index] > 0;
            double gpus;
            if (isService(index)) {
                // In the strict check, a service that accepts risk counts with its present replicas only: those really
                // are in a strict owner's way, while its future rises are its own risk.
                gpus = ignoredWhenStrict ? Math.min(present[index], withMargin(index, amount)) : amount.gpus();
                double left = Math.max(0, queue.maxGpus() - jobs - services);
                reserved.gpus[index] = Math.min(gpus, left);
                reserved.deviations[index] =
                        strict ? 0 : Math.min(amount.deviation(), (left - reserved.gpus[index]) / margins[index]);
                if (hasLimits(queue)) {
                    served.put(queue.name(), services + reserved.gpus[index]);
                }
            } else {
                gpus = ignoredWhenStrict || queue.name().equals(job.queue()) ? 0 : Math.max(0, amount.gpus() - jobs);
                reserved.gpus[index] = Math.max(0, gpus - services);
                coverMargins(index, reserved);
            }
            if (gpus + amount.deviation() > 0 && strict == (risks[index] == 0)) {
                reserved.risk = Math.min(reserved.risk, risks[index]);
            }
        }
        return reserved;
    }

    /**
     * GPUs kept for a guarantee also serve as the safety margin of that queue's services, so they are not counted
     * twice.
     */
    private void coverMargins(int guarantee, Reserved reserved) {
        double left = reserved.gpus[guarantee];
        for (int index = 0; index < guarantee && isService(index) && left > 0; index++) {
            if (queues.get(index).equals(queues.get(guarantee))) {
                double covered = Math.min(reserved.deviations[index], left / margins[index]);
                reserved.deviations[index] -= covered;
                left -= covered * margins[index];
            }
        }
    }

    /** The reservation that keeps the most GPUs is named first, and gives the reason its kind. */
    private FitResult.Obstacle obstacle(Step step, boolean strict, Reserved reserved) {
        double[] kept = new double[risks.length];
        int largest = 0;
        for (int index = 0; index < kept.length; index++) {
            kept[index] = Math.ceil(reserved.gpus[index] + margins[index] * reserved.deviations[index] - 1e-6);
            largest = kept[index] > kept[largest] ? index : largest;
        }
        long held = Math.round(strict ? step.all().most : step.all().mean);
        return new FitResult.Obstacle(
                reservations.get(largest).kind(), () -> describe(step.hours(), kept, held, strict));
    }

    private String describe(double hours, double[] reserved, long held, boolean strict) {
        List<Integer> causes = IntStream.range(0, reserved.length)
                .filter(index -> reserved[index] > 0)
                .boxed()
                .sorted(Comparator.comparingDouble(index -> -reserved[index]))
                .toList();
        var kept = new StringJoiner(", ");
        causes.stream()
                .limit(MAX_CAUSES)
                .forEach(index -> kept.add((int) reserved[index] + " for "
                        + reservations.get(index).purpose(draft)));
        if (causes.size() > MAX_CAUSES) {
            kept.add((int) causes.stream()
                            .skip(MAX_CAUSES)
                            .mapToDouble(index -> reserved[index])
                            .sum() + " for other services and guarantees");
        }
        String jobs = hours == 0 ? "already hold " : strict ? "may then still hold " : "are then likely to hold ";
        return "%s%s %d must leave %s%s"
                .formatted(
                        hours == 0 ? "" : "in " + ReasonText.time(Times.ofHours(hours)) + " ",
                        capped == null ? "the pool's" : "queue " + capped.name() + "'s cap of",
                        capacity,
                        kept,
                        held == 0 ? "" : (capped == null ? ", and" : ", and its") + " on-demand jobs " + jobs + held);
    }

    DoubleStream hours() {
        return steps.stream().mapToDouble(Step::hours);
    }
}
