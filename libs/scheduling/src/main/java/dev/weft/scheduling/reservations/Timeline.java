package dev.weft.scheduling.reservations;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.Words;
import dev.weft.scheduling.pool.Chances;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.Tenure;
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
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How many GPUs on-demand work will still hold at each step ahead, beside the amounts that are reserved for then. The risk
 * is pooled: every run gives its GPUs back some time, so no single one has to promise.
 *
 * <p>Running work only falls, so the steps are the times at which the reserved amounts reach a new high. Those of an
 * uncertain forecast are short nearby and long far off.
 *
 * <p>There is one for the pool, and one for the cap of each queue that has services.
 */
final class Timeline {
    /** A step of a forecast reaches this many times as far ahead as it begins. */
    private static final double GROWTH = 1.2;

    /** A high is judged at this many deviations above the likely amount. */
    private static final double DEVIATIONS = 2;

    /** A run that is less likely than this to be there is gone. */
    private static final double GONE = 1e-4;

    /** The correlation of any two runs' ends. Jobs come in bursts of one kind, whose estimates err together. */
    private static final double ALIKE = 0.08;

    private static final int MAX_CAUSES = 3;

    /** What some runs hold at one step: by their time limits alone, and by their estimates. */
    private static final class Held {
        double most;
        double mean;
        double variance;
        double deviations;
    }

    /** {@code amounts} has an entry for each reservation. */
    private record Step(double hours, List<Reservation.Amount> amounts, Held all, Map<String, Held> byQueue) {
        Step covering(Step later) {
            List<Reservation.Amount> most = IntStream.range(0, amounts.size())
                    .mapToObj(index -> amounts.get(index).atLeast(later.amounts.get(index)))
                    .toList();
            return new Step(hours, most, all, byQueue);
        }
    }

    /** What each reservation keeps from one job at one step, and the least risk that their owners accept. */
    private static final class Owed {
        final double[] gpus;
        final double[] deviations;
        double risk = Reservation.UNBOUND;

        Owed(int reservations) {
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

    /** For each reservation: its margin in deviations, and its amount now with that margin. */
    private final double[] margins;

    private final double[] present;
    private final List<Step> steps = new ArrayList<>();
    private int booked;

    /** With no work on it yet. It is of the whole pool, or of one {@code capped} queue and its own services. */
    Timeline(Draft draft, List<Reservation> reservations, Job anyJob, @Nullable Queue capped) {
        this.draft = draft;
        this.capped = capped;
        this.reservations = reservations;
        queues = reservations.stream()
                .map(kept -> Reservations.queueOf(kept, draft))
                .toList();
        working = draft.working();
        capacity = capped == null ? working.count() : capped.maxGpus();
        risks = reservations.stream()
                .mapToDouble(kept -> kept.terms().risk(anyJob, 1))
                .toArray();
        margins = DoubleStream.of(risks).map(Service::deviations).toArray();
        present = new double[risks.length];
        // Where a service lies within a guarantee or a cap, the amounts do not simply add up, and any rise may be a
        // high.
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
                .mapToDouble(Reservation.Amount::hours)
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
                present[index] = hours == 0 ? withMargin(index, amounts[index]) : present[index];
                total += amounts[index].gpus() + DEVIATIONS * amounts[index].deviation();
                mean += amounts[index].gpus();
                strict += risks[index] == 0 ? amounts[index].gpus() : 0;
                exact &= amounts[index].deviation() == 0;
            }
            if (total > high || mean > meanHigh || strict > strictHigh || (nested && rises)) {
                boolean joins = !exact
                        && strict == strictHigh
                        && !steps.isEmpty()
                        && hours < GROWTH * steps.get(steps.size() - 1).hours();
                var step = new Step(hours, List.of(amounts), new Held(), new HashMap<>());
                steps.add(joins ? steps.remove(steps.size() - 1).covering(step) : step);
            }
            high = Math.max(high, total);
            meanHigh = Math.max(meanHigh, mean);
            strictHigh = Math.max(strictHigh, strict);
        }
    }

    private boolean isService(int index) {
        return reservations.get(index).kind() == Verdict.Kind.SERVICE_PEAK;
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

    Timeline withRuns() {
        draft.pool().inventory().runs().forEach(this::add);
        return this;
    }

    /** Adds the jobs that the draft has started or promised since the last call. */
    Timeline withBookings() {
        for (List<Run> runs = draft.bookings(); booked < runs.size(); booked++) {
            add(runs.get(booked));
        }
        return this;
    }

    private void add(Run run) {
        Job job = run.job();
        if (job.tenure() != Tenure.ON_DEMAND || draft.isStopping(run) || !counts(job)) {
            return;
        }
        int gpus = working.count(run.block());
        double ran = run.hoursRun(draft.now());
        boolean limited = hasLimits(draft.pool().queue(job.queue()));
        double chance = 1;
        for (Step step : steps) {
            double atMost = job.outlasts(run.width(), ran, step.hours(), true);
            chance = chance < GONE ? 0 : job.outlasts(run.width(), ran, step.hours(), false);
            hold(step.all(), gpus, atMost, chance);
            if (limited) {
                hold(step.byQueue().computeIfAbsent(job.queue(), queue -> new Held()), gpus, atMost, chance);
            }
        }
    }

    private static void hold(Held held, int gpus, double atMost, double chance) {
        held.most += gpus * atMost;
        held.mean += gpus * chance;
        held.variance += gpus * gpus * chance * (1 - chance);
        held.deviations += gpus * Math.sqrt(chance * (1 - chance));
    }

    /**
     * The first step at which an owner's risk would be passed if the job held {@code gpus}, beside those that are {@code claimed} before it. Strict owners count only time limits.
     */
    Optional<Verdict.Obstacle> refusal(Job job, int width, int gpus, Map<Job, Integer> claimed, boolean guaranteed) {
        int before = 0;
        for (var claim : claimed.entrySet()) {
            before += counts(claim.getKey()) ? claim.getValue() : 0;
        }
        for (Step step : steps) {
            for (boolean strict : List.of(true, false)) {
                Owed owed = owed(step, strict, job);
                double margin = capacity - gpus - before - (strict ? step.all().most : step.all().mean);
                double variance =
                        strict ? 0 : (1 - ALIKE) * step.all().variance + ALIKE * Math.pow(step.all().deviations, 2);
                for (int index = 0; index < risks.length; index++) {
                    margin -= owed.gpus[index];
                    variance += owed.deviations[index] * owed.deviations[index];
                }
                double tooFew = Chances.ofExceeding(margin + (variance == 0 ? 0 : 0.5), Math.sqrt(variance));
                if (tooFew > owed.risk
                        && tooFew * job.outlasts(width, 0, step.hours(), strict) > owed.risk
                        && !(guaranteed && capped == null && staysGuaranteed(job, gpus, step, strict, owed))) {
                    return Optional.of(besideClaims(obstacle(step, strict, owed), before, claimed.keySet()));
                }
            }
        }
        return Optional.empty();
    }

    private Verdict.Obstacle besideClaims(Verdict.Obstacle obstacle, int gpus, Set<Job> claimants) {
        return gpus == 0
                ? obstacle
                : new Verdict.Obstacle(
                        obstacle.kind(),
                        () -> "%s, and %s kept for %s, which comes first"
                                .formatted(
                                        obstacle.message(),
                                        Words.are(gpus),
                                        Words.some(claimants.stream()
                                                .filter(this::counts)
                                                .map(job -> job.id().value())
                                                .toList())));
    }

    /** Nothing is kept from a job that fits in its queue's guarantee beside that queue's own services. */
    private boolean staysGuaranteed(Job job, int gpus, Step step, boolean strict, Owed owed) {
        double held = gpus + held(step, job.queue(), strict);
        for (int index = 0; index < risks.length; index++) {
            held += queues.get(index).name().equals(job.queue())
                    ? owed.gpus[index] + margins[index] * owed.deviations[index]
                    : 0;
        }
        return held <= draft.pool().queue(job.queue()).guaranteedGpus() + 1e-6;
    }

    private static double held(Step step, String queue, boolean strict) {
        Held own = step.byQueue().get(queue);
        return own == null ? 0 : strict ? own.most : own.mean;
    }

    /**
     * A service is owed no more than its queue's cap leaves it. A guarantee binds only other queues' jobs, and only for what its own jobs and services will not be holding.
     */
    private Owed owed(Step step, boolean strict, Job job) {
        var owed = new Owed(risks.length);
        Map<String, Double> served = new HashMap<>();
        for (int index = 0; index < risks.length; index++) {
            Queue queue = queues.get(index);
            Reservation.Amount amount = step.amounts().get(index);
            double jobs = held(step, queue.name(), strict);
            double services = served.getOrDefault(queue.name(), 0.0);
            boolean apart = strict && risks[index] > 0;
            double gpus;
            if (isService(index)) {
                // A service that takes risks bears them for its rises, but its present replicas stay in a strict
                // owner's way.
                gpus = apart ? Math.min(present[index], withMargin(index, amount)) : amount.gpus();
                double left = Math.max(0, queue.maxGpus() - jobs - services);
                owed.gpus[index] = Math.min(gpus, left);
                owed.deviations[index] =
                        strict ? 0 : Math.min(amount.deviation(), (left - owed.gpus[index]) / margins[index]);
                if (hasLimits(queue)) {
                    served.put(queue.name(), services + owed.gpus[index]);
                }
            } else {
                gpus = apart || queue.name().equals(job.queue()) ? 0 : Math.max(0, amount.gpus() - jobs);
                owed.gpus[index] = Math.max(0, gpus - services);
                coverMargins(index, owed);
            }
            if (gpus + amount.deviation() > 0 && strict == (risks[index] == 0)) {
                owed.risk = Math.min(owed.risk, risks[index]);
            }
        }
        return owed;
    }

    /** What is kept of a guarantee also serves as the margin of its queue's services. */
    private void coverMargins(int guarantee, Owed owed) {
        double left = owed.gpus[guarantee];
        for (int index = 0; index < guarantee && isService(index) && left > 0; index++) {
            if (queues.get(index).equals(queues.get(guarantee))) {
                double covered = Math.min(owed.deviations[index], left / margins[index]);
                owed.deviations[index] -= covered;
                left -= covered * margins[index];
            }
        }
    }

    /** The largest cause comes first, and gives the kind. */
    private Verdict.Obstacle obstacle(Step step, boolean strict, Owed owed) {
        double[] kept = new double[risks.length];
        int largest = 0;
        for (int index = 0; index < kept.length; index++) {
            kept[index] = Math.ceil(owed.gpus[index] + margins[index] * owed.deviations[index] - 1e-6);
            largest = kept[index] > kept[largest] ? index : largest;
        }
        long held = Math.round(strict ? step.all().most : step.all().mean);
        return new Verdict.Obstacle(reservations.get(largest).kind(), () -> words(step.hours(), kept, held, strict));
    }

    private String words(double hours, double[] owed, long held, boolean strict) {
        List<Integer> causes = IntStream.range(0, owed.length)
                .filter(index -> owed[index] > 0)
                .boxed()
                .sorted(Comparator.comparingDouble(index -> -owed[index]))
                .toList();
        var kept = new StringJoiner(", ");
        causes.stream()
                .limit(MAX_CAUSES)
                .forEach(index -> kept.add(
                        (int) owed[index] + " for " + reservations.get(index).purpose(draft)));
        if (causes.size() > MAX_CAUSES) {
            kept.add((int) causes.stream()
                            .skip(MAX_CAUSES)
                            .mapToDouble(index -> owed[index])
                            .sum() + " for other services and guarantees");
        }
        String jobs = hours == 0 ? "already hold " : strict ? "may then still hold " : "are then likely to hold ";
        return "%s%s %d must leave %s%s"
                .formatted(
                        hours == 0 ? "" : "in " + Words.time(Times.ofHours(hours)) + " ",
                        capped == null ? "the pool's" : "queue " + capped.name() + "'s cap of",
                        capacity,
                        kept,
                        held == 0 ? "" : (capped == null ? ", and" : ", and its") + " on-demand jobs " + jobs + held);
    }

    DoubleStream hours() {
        return steps.stream().mapToDouble(Step::hours);
    }
}
