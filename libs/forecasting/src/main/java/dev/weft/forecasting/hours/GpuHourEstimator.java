package dev.weft.forecasting.hours;

import static java.util.Objects.requireNonNullElse;

import dev.weft.forecasting.hours.Prediction.Likeness;
import dev.weft.forecasting.hours.Yardstick.Group;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Learns from ended jobs. A prediction starts as a wide distribution around the best figure that a job comes with. Each
 * group of like jobs, from the widest to the narrowest, then mixes its own runs in, the more the more it has.
 */
public final class GpuHourEstimator {
    /** How far a p90 lies above a figure that no finished run backs, and above a mere default, as logarithms. */
    static final double UNBACKED_SPREAD = Math.log(2);

    private static final double DEFAULT_SPREAD = Math.log(6);

    /** A default is at most this share of what the time limit allows, since people leave a margin. */
    private static final double SHARE_OF_LIMIT = 1.0 / 3;

    /** What the wider groups say counts as this many runs of a narrower one. */
    private static final double RUNS_OF_WIDER = 1;

    /**
     * A new user or name may be unlike all before it. After n others have been new, the chance of that is taken as
     * {@code NEWCOMERS / (NEWCOMERS + n)}, and never as less than the second figure.
     */
    private static final double NEWCOMERS = 2;

    private static final double LEAST_NOVELTY = 0.25;

    /** A run too short for the clock still has a logarithm. */
    private static final double LEAST_GPU_HOURS = 1e-3 / 3600;

    private final Histories histories;

    public GpuHourEstimator(Histories histories) {
        this.histories = histories;
    }

    /** For a job that ran, however it ended. */
    public void learn(Workload job, double gpuHours, Ending ending) {
        double log = Math.log(Math.max(gpuHours, LEAST_GPU_HOURS));
        for (Yardstick yardstick : Yardstick.values()) {
            if (!yardstick.fits(job)) {
                continue;
            }
            for (Group group : yardstick.groups(job)) {
                // Failures are part of how long a user's jobs hold their GPUs. Of a known piece of work they show
                // only a part.
                boolean knownWork = yardstick != Yardstick.WIDTH || group.likeness() == Likeness.NAME;
                Ending counted = ending == Ending.FAILED && knownWork ? Ending.CUT_SHORT : ending;
                History history = histories.get(group.key());
                if (history.isEmpty() && group.newcomers() != null) {
                    histories.put(
                            group.newcomers(), histories.get(group.newcomers()).with(log, counted));
                }
                histories.put(group.key(), history.with(log - group.logUnit(), counted));
            }
        }
    }

    public Prediction predict(Workload job) {
        Yardstick yardstick = Yardstick.bestFor(job);
        double most = requireNonNullElse(job.mostGpuHours(), Double.POSITIVE_INFINITY);
        double figure = yardstick == Yardstick.WIDTH
                ? Math.min(requireNonNullElse(job.defaultGpuHours(), (double) job.gpus()), most * SHARE_OF_LIMIT)
                : yardstick.of(job);
        // Logarithms are taken of ratios to the figure, so that one which nothing corrects comes back exactly.
        double origin = Math.log(figure);
        Distribution prior = Distribution.around(0, yardstick == Yardstick.WIDTH ? DEFAULT_SPREAD : UNBACKED_SPREAD);
        Distribution belief = prior;
        Likeness likeness = Likeness.NONE;
        double caution = 0;
        for (Group group : yardstick.groups(job)) {
            History history = histories.get(group.key());
            double shift = group.logUnit() - origin;
            if (history.successes() >= group.leastSuccesses()) {
                int runs = history.wholeRuns();
                belief = belief.mixedWith(history.distribution(), shift, runs / (runs + RUNS_OF_WIDER));
                likeness = group.likeness();
                caution = Math.log1p(1.0 / runs);
            } else if (group.newcomers() != null) {
                double novelty = NEWCOMERS
                        / (NEWCOMERS + histories.get(group.newcomers()).size());
                belief = belief.mixedWith(prior, 0, Math.max(LEAST_NOVELTY, novelty));
            }
            if (group.likeness() == Likeness.NAME && history.wholeRuns() == 0 && !history.isEmpty()) {
                double least = history.longest() + shift;
                if (least > belief.quantile(0.5)) {
                    belief = Distribution.around(least, UNBACKED_SPREAD).atLeast(least);
                    likeness = Likeness.NAME;
                    caution = 0;
                }
            }
        }
        return new Prediction(curve(belief, caution, figure, most), likeness);
    }

    /** A few runs say little about the tail, so the p90 of one is at least doubled, and that of more raised less. */
    private static List<Double> curve(Distribution belief, double caution, double figure, double most) {
        double median = belief.quantile(0.5);
        return IntStream.range(0, Prediction.POINTS)
                .mapToObj(point -> {
                    double least = median + caution * (point - Prediction.P50) / (Prediction.P90 - Prediction.P50);
                    double log = belief.quantile(Prediction.level(point));
                    return Math.min(
                            most,
                            figure * Math.exp(point < Prediction.P50 ? Math.min(log, least) : Math.max(log, least)));
                })
                .toList();
    }
}
