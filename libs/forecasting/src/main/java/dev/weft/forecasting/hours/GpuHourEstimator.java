package dev.weft.forecasting.hours;

import static java.util.Objects.requireNonNullElse;

import dev.weft.forecasting.hours.Prediction.MatchLevel;
import dev.weft.forecasting.hours.ReferenceFigure.Group;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Predicts a job's GPU-hours from the jobs that have ended. It starts from a wide prior around the job's best reference
 * figure. It then mixes in the runs of each group of similar jobs, from the widest group to the narrowest; the more
 * runs a group has, the more it weighs.
 */
public final class GpuHourEstimator {
    /**
     * The log of p90 over p50 for an owner's or the cost model's figure that no run confirms yet. The contracts' {@code
     * Estimate} repeats this and the next two constants, for a job that the forecast service has not answered for.
     */
    static final double UNCONFIRMED_SPREAD = Math.log(2);

    private static final double DEFAULT_SPREAD = Math.log(6);

    /** A default is capped at this share of what the time limit allows, since people leave a margin in their limits. */
    private static final double SHARE_OF_LIMIT = 1.0 / 3;

    /** When a narrower group is mixed in, the prediction so far weighs as much as this many of the group's runs. */
    private static final double PRIOR_WEIGHT_IN_RUNS = 1;

    /**
     * A new user or job name may be unlike all earlier ones, so the prior is mixed in again. After n earlier newcomers
     * its weight is {@code NEWCOMERS / (NEWCOMERS + n)}, and at least {@link #MIN_NOVELTY}.
     */
    private static final double NEWCOMERS = 2;

    private static final double MIN_NOVELTY = 0.25;

    /** A lower bound, so that a run of zero length has a logarithm. */
    private static final double MIN_GPU_HOURS = 1e-3 / 3600;

    private final RunHistories histories;

    public GpuHourEstimator(RunHistories histories) {
        this.histories = histories;
    }

    /** Call this for every job that ran, however it ended. */
    public void learn(Workload job, double gpuHours, Ending ending) {
        double log = Math.log(Math.max(gpuHours, MIN_GPU_HOURS));
        for (ReferenceFigure reference : ReferenceFigure.values()) {
            if (!reference.existsFor(job)) {
                continue;
            }
            for (Group group : reference.groups(job)) {
                // A failed run counts in full towards how long a user's jobs hold their GPUs. For a specific piece of
                // work (a name, or a figure), it is only a lower bound.
                boolean knownWork = reference != ReferenceFigure.WIDTH || group.matchLevel() == MatchLevel.NAME;
                Ending counted = ending == Ending.FAILED && knownWork ? Ending.CUT_SHORT : ending;
                RunHistory history = histories.get(group.key());
                if (history.isEmpty() && group.newcomers() != null) {
                    histories.put(
                            group.newcomers(), histories.get(group.newcomers()).with(log, counted));
                }
                histories.put(group.key(), history.with(log - group.logUnit(), counted));
            }
        }
    }

    /**
     * Also asks the histories of the job's other pools. Their answer is taken, scaled to this pool's GPUs, only if it
     * rests on more similar jobs than this pool has run, since a ratio of published peaks is no measurement.
     */
    public Prediction predict(Workload job, Function<String, RunHistories> historiesOfPool) {
        Prediction best = predict(job);
        for (Workload.OtherPool pool : requireNonNullElse(job.otherPools(), List.<Workload.OtherPool>of())) {
            Prediction there = new GpuHourEstimator(historiesOfPool.apply(pool.name())).predict(job.in(pool));
            if (there.matchLevel().compareTo(best.matchLevel()) < 0) {
                best = new Prediction(
                        there.curve().stream()
                                .map(hours -> hours * pool.hoursHere())
                                .toList(),
                        there.matchLevel());
            }
        }
        return best;
    }

    public Prediction predict(Workload job) {
        ReferenceFigure reference = ReferenceFigure.bestFor(job);
        double maxGpuHours = requireNonNullElse(job.mostGpuHours(), Double.POSITIVE_INFINITY);
        double figure = reference == ReferenceFigure.WIDTH
                ? Math.min(requireNonNullElse(job.defaultGpuHours(), (double) job.gpus()), maxGpuHours * SHARE_OF_LIMIT)
                : reference.of(job);
        // Work with ratios to the figure, so that a figure which no run corrects is returned without rounding errors.
        double origin = Math.log(figure);
        Distribution prior =
                Distribution.around(0, reference == ReferenceFigure.WIDTH ? DEFAULT_SPREAD : UNCONFIRMED_SPREAD);
        Distribution posterior = prior;
        MatchLevel matchLevel = MatchLevel.NONE;
        double caution = 0;
        for (Group group : reference.groups(job)) {
            RunHistory history = histories.get(group.key());
            double shift = group.logUnit() - origin;
            if (history.successes() >= group.minSuccesses()) {
                int runs = history.uncensoredRuns();
                posterior = posterior.mixedWith(history.distribution(), shift, runs / (runs + PRIOR_WEIGHT_IN_RUNS));
                matchLevel = group.matchLevel();
                caution = Math.log1p(1.0 / runs);
            } else if (group.newcomers() != null) {
                double novelty = NEWCOMERS
                        / (NEWCOMERS + histories.get(group.newcomers()).size());
                posterior = posterior.mixedWith(prior, 0, Math.max(MIN_NOVELTY, novelty));
            }
            if (group.matchLevel() == MatchLevel.NAME && history.uncensoredRuns() == 0 && !history.isEmpty()) {
                double least = history.longest() + shift;
                if (least > posterior.quantile(0.5)) {
                    posterior = Distribution.around(least, UNCONFIRMED_SPREAD).atLeast(least);
                    matchLevel = MatchLevel.NAME;
                    caution = 0;
                }
            }
        }
        return new Prediction(curve(posterior, caution, figure, maxGpuHours), matchLevel);
    }

    /**
     * A few runs say little about the tail, so {@code caution} sets a minimum spread: after one run the p90 is at least
     * twice the median, and after n runs 1 + 1/n times.
     */
    private static List<Double> curve(Distribution posterior, double caution, double figure, double maxGpuHours) {
        double median = posterior.quantile(0.5);
        return IntStream.range(0, Prediction.POINTS)
                .mapToObj(point -> {
                    double least = median + caution * (point - Prediction.P50) / (Prediction.P90 - Prediction.P50);
                    double log = posterior.quantile(Prediction.level(point));
                    return Math.min(
                            maxGpuHours,
                            figure * Math.exp(point < Prediction.P50 ? Math.min(log, least) : Math.max(log, least)));
                })
                .toList();
    }
}
