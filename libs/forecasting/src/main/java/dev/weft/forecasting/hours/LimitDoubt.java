package dev.weft.forecasting.hours;

import static java.util.Objects.requireNonNull;

import java.util.stream.IntStream;

/**
 * Keeps a chance that a job runs to its time limit, until many like runs have ended. A deadline's risk is read from the
 * far tail of an estimate, which neither a few runs nor an owner's figure can vouch for. Like runs have the same type,
 * user and name, and a limit that allows about as many GPU-hours. Each job given here must have a limit.
 */
public final class LimitDoubt {
    /** After n like runs, the odds are taken to be 1 in n + this. At 10, the p50 and p90 never move. */
    private static final int RUNS_ASSUMED = 10;

    /** A first run whose limit allows this many times the p90 of the history is other work than the history's. */
    private static final double UNLIKE_RATIO = 100;

    private final RunHistories histories;

    public LimitDoubt(RunHistories histories) {
        this.histories = histories;
    }

    /** Only a success shows that the work needs less than its limit. */
    public void learn(Workload job, double gpuHours, Ending ending) {
        if (ending == Ending.SUCCEEDED) {
            histories.put(key(job), histories.get(key(job)).with(gpuHours, ending));
        }
    }

    public Prediction widen(Workload job, Prediction learned) {
        double limit = requireNonNull(job.mostGpuHours());
        int likeRuns = histories.get(key(job)).size();
        Prediction base = likeRuns == 0 && limit > UNLIKE_RATIO * learned.p90GpuHours()
                ? longer(learned, new GpuHourEstimator(RunHistories.inMemory()).predict(job))
                : learned;
        return new Prediction(
                IntStream.range(0, Prediction.POINTS)
                        .mapToObj(point -> Math.round(1 / (1 - Prediction.level(point))) > likeRuns + RUNS_ASSUMED
                                ? limit
                                : base.curve().get(point))
                        .toList(),
                base.matchLevel());
    }

    private static Prediction longer(Prediction one, Prediction other) {
        return other.p90GpuHours() > one.p90GpuHours() ? other : one;
    }

    /** It is stored, so its form is fixed. */
    private static String key(Workload job) {
        return "LIMIT" + ReferenceFigure.part(job.type()) + ReferenceFigure.part(job.user())
                + ReferenceFigure.part(job.name()) + "/" + Math.getExponent(requireNonNull(job.mostGpuHours()));
    }
}
