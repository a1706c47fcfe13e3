package dev.weft.forecasting.hours;

import java.util.List;

/**
 * A job's predicted GPU-hours as a distribution, and how similar the jobs behind it are. The scheduler's {@code Work}
 * reads the curve, and must agree on its nine levels.
 *
 * @param curve nine quantiles, at the levels 3.6%, 10%, 25%, 50%, 75%, 90%, 96.4%, 98.8% and 99.6%, whose odds triple
 *     from each to the next
 */
public record Prediction(List<Double> curve, MatchLevel matchLevel) {
    static final int POINTS = 9;
    static final int P50 = 3;
    static final int P90 = 5;

    /** The quantile level of a point of the curve. */
    static double level(int point) {
        return 1 / (1 + Math.pow(3, P50 - point));
    }

    public double p50GpuHours() {
        return curve.get(P50);
    }

    public double p90GpuHours() {
        return curve.get(P90);
    }

    /**
     * The most specific thing that the ended jobs share with this one. The same name implies the same user, and the
     * same user the same type.
     */
    public enum MatchLevel {
        NAME,
        USER,
        TYPE,
        /**
         * No ended job is similar. The prediction is the owner's figure, the cost model's or the default, uncorrected.
         */
        NONE
    }
}
