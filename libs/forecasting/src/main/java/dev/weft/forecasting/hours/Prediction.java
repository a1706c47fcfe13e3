package dev.weft.forecasting.hours;

import java.util.List;

/**
 * A job's GPU-hours as a distribution, and the jobs that it comes from.
 *
 * @param curve the figures that the job stays under at odds of 1:27, 1:9, 1:3, 1:1, and so on by threes up to 243:1
 */
public record Prediction(List<Double> curve, Likeness likeness) {
    static final int POINTS = 9;
    static final int P50 = 3;
    static final int P90 = 5;

    /** The share of jobs that stay under a point of the curve. */
    static double level(int point) {
        return 1 / (1 + Math.pow(3, P50 - point));
    }

    public double p50GpuHours() {
        return curve.get(P50);
    }

    public double p90GpuHours() {
        return curve.get(P90);
    }

    /** What the ended jobs have in common with this one. Each includes the one after it. */
    public enum Likeness {
        NAME,
        USER,
        TYPE,
        /** No ended job bears on it: this is the owner's figure, the cost model's or the default, as it came. */
        NONE
    }
}
