package dev.weft.scheduling.reservations;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.Words;
import dev.weft.scheduling.pool.Chances;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.pool.Times;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * How many GPUs on-demand work will still hold at each step ahead, beside the amounts that are reserved for then. The risk
 * is pooled: every run gives its GPUs back some time, so no single one has to promise.
 *
 * <p>Running work only falls, so the steps are the times at which the reserved amounts reach a new high. Those of an
 * uncertain forecast are short nearby and long far off.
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

    private final Draft draft;
    private final List<Reservation> reservations;
    private final GpuSet working;
    private final int capacity;
    private final double[] risks;
    private final List<Step> steps = new ArrayList<>();

    /** With no work on it yet. */
    Timeline(Draft draft, List<Reservation> reservations, Job anyJob) {
        this.draft = draft;
        this.reservations = reservations;
        working = draft.working();
        capacity = working.count();
        risks = reservations.stream()
                .mapToDouble(kept -> kept.terms().risk(anyJob, 1))
                .toArray();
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
            for (int index = 0; index < amounts.length; index++) {
                List<Reservation.Amount> its = reservations.get(index).amounts();
                for (; reached[index] < its.size() && its.get(reached[index]).hours() <= hours; reached[index]++) {
                    amounts[index] = its.get(reached[index]);
                }
                total += amounts[index].gpus() + DEVIATIONS * amounts[index].deviation();
                mean += amounts[index].gpus();
                strict += risks[index] == 0 ? amounts[index].gpus() : 0;
                exact &= amounts[index].deviation() == 0;
            }
            if (total > high || mean > meanHigh || strict > strictHigh) {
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

    void add(Run run) {
        Job job = run.job();
        if (job.tenure() != Tenure.ON_DEMAND || draft.isStopping(run)) {
            return;
        }
        int gpus = working.count(run.block());
        double ran = run.hoursRun(draft.now());
        boolean owed = draft.pool().queue(job.queue()).guaranteedGpus() > 0;
        double chance = 1;
        for (Step step : steps) {
            double atMost = job.outlasts(run.width(), ran, step.hours(), true);
            chance = chance < GONE ? 0 : job.outlasts(run.width(), ran, step.hours(), false);
            hold(step.all(), gpus, atMost, chance);
            if (owed) {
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

    /** The first step at which an owner's risk would be passed if the job held {@code gpus}. Strict owners count only time limits. */
    Optional<Verdict.Obstacle> refusal(Job job, int width, int gpus, boolean guaranteed) {
        for (Step step : steps) {
            for (boolean strict : List.of(true, false)) {
                double margin = capacity - gpus - (strict ? step.all().most : step.all().mean);
                double variance =
                        strict ? 0 : (1 - ALIKE) * step.all().variance + ALIKE * Math.pow(step.all().deviations, 2);
                double risk = Reservation.UNBOUND;
                for (int index = 0; index < risks.length; index++) {
                    double owed = owed(index, step, strict, job, guaranteed);
                    double deviation = strict ? 0 : step.amounts().get(index).deviation();
                    margin -= owed;
                    variance += deviation * deviation;
                    risk = owed + deviation > 0 && strict == (risks[index] == 0) ? Math.min(risk, risks[index]) : risk;
                }
                double tooFew = Chances.ofExceeding(margin + (variance == 0 ? 0 : 0.5), Math.sqrt(variance));
                if (tooFew > risk && tooFew * job.outlasts(width, 0, step.hours(), strict) > risk) {
                    return Optional.of(obstacle(step, strict, job, guaranteed));
                }
            }
        }
        return Optional.empty();
    }

    /** A guarantee binds only other queues' jobs beyond their own, and only for what its own jobs will not be holding. */
    private double owed(int index, Step step, boolean strict, Job job, boolean guaranteed) {
        Reservation kept = reservations.get(index);
        double gpus = strict && risks[index] > 0 ? 0 : step.amounts().get(index).gpus();
        if (kept.kind() != Verdict.Kind.GUARANTEED) {
            return gpus;
        }
        Held own = step.byQueue().get(kept.owner());
        return guaranteed || kept.owner().equals(job.queue())
                ? 0
                : Math.max(0, gpus - (own == null ? 0 : strict ? own.most : own.mean));
    }

    /** The largest cause comes first, and gives the kind. */
    private Verdict.Obstacle obstacle(Step step, boolean strict, Job job, boolean guaranteed) {
        double[] owed = new double[risks.length];
        int largest = 0;
        for (int index = 0; index < owed.length; index++) {
            double margin = strict || risks[index] == 0
                    ? 0
                    : step.amounts().get(index).deviation() * Chances.deviations(risks[index]);
            owed[index] = Math.ceil(owed(index, step, strict, job, guaranteed) + margin);
            largest = owed[index] > owed[largest] ? index : largest;
        }
        long held = Math.round(strict ? step.all().most : step.all().mean);
        return new Verdict.Obstacle(reservations.get(largest).kind(), () -> words(step.hours(), owed, held, strict));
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
        return "%sthe pool's %d must leave %s%s"
                .formatted(
                        hours == 0 ? "" : "in " + Words.time(Times.ofHours(hours)) + " ",
                        capacity,
                        kept,
                        held == 0 ? "" : ", and on-demand jobs " + jobs + held);
    }

    DoubleStream hours() {
        return steps.stream().mapToDouble(Step::hours);
    }
}
