package dev.weft.scheduling.pool;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The distribution of a job's GPU-hours, which is all that the scheduler knows of how long it runs. An exact figure is
 * a distribution of zero width. It is kept as a table of the survival function, read by linear interpolation, because a
 * cycle reads it for every run.
 */
public final class WorkEstimate {
    public static final double MEDIAN = 0.5;

    /** The input has 9 quantiles, of which the fourth is the median. The table has this many entries for each. */
    private static final int KNOTS_PER_POINT = 4;

    private static final int POINTS = 9;
    private static final int P50 = 3;
    private static final int LAST = (POINTS - 1) * KNOTS_PER_POINT + 2;
    private static final double[] SURVIVAL = IntStream.rangeClosed(0, LAST)
            .mapToDouble(knot ->
                    knot == 0 ? 1 : knot == LAST ? 0 : 1 / (1 + Math.pow(3, (knot - 1.0) / KNOTS_PER_POINT - P50)))
            .toArray();

    /** A normal distribution's p10 and p90 lie this many deviations apart. */
    private static final double P10_TO_P90 = 2.563;

    /** For a replica, which has no end: an estimate that lies beyond every plan. */
    public static final WorkEstimate ENDLESS = of(1e7, 1e7);

    private final double[] gpuHours = new double[LAST + 1];
    private final double spread;

    /**
     * @param curve quantiles of the GPU-hours, at odds of 1:27, 1:9, and so on by factors of three up to 243:1
     */
    public WorkEstimate(List<Double> curve) {
        double[] points = curve.stream()
                .mapToDouble(point -> Math.max(point, Times.EPSILON_HOURS))
                .toArray();
        for (int knot = 0; knot < LAST - 1; knot++) {
            int point = Math.min(knot / KNOTS_PER_POINT, POINTS - 2);
            gpuHours[knot + 1] = points[point]
                    * Math.pow(points[point + 1] / points[point], (double) knot / KNOTS_PER_POINT - point);
        }
        gpuHours[0] = points[0] * points[0] / points[1];
        gpuHours[LAST] = points[POINTS - 1] * points[POINTS - 1] / points[POINTS - 2];
        spread = Math.log(points[P50 + 2] / points[P50 - 2]) / P10_TO_P90;
    }

    /** The log-logistic distribution through two quantiles, whose tail is as heavy as those of real run times. */
    public static WorkEstimate of(double p50, double p90) {
        double perPoint = p90 > p50 && p50 > 0 ? Math.sqrt(p90 / p50) : 1;
        return new WorkEstimate(IntStream.range(0, POINTS)
                .mapToObj(point -> p50 * Math.pow(perPoint, point - P50))
                .toList());
    }

    /** The standard deviation of its logarithm: 0 for an exact figure, and about 0.5 if the p90 is twice the median. */
    public double spread() {
        return spread;
    }

    /**
     * The chance that a job which has used {@code done} GPU-hours without ending needs over {@code more} further ones.
     */
    public double chanceOfNeedingMore(double done, double more) {
        double ratio = done / (done + more);
        return isOutlasted(done) ? ratio * ratio : survival(done + more) / survival(done);
    }

    /** A quantile of the GPU-hours left to a job that has used {@code done} without ending. */
    public double left(double done, double quantile) {
        if (isOutlasted(done)) {
            return done * (1 / Math.sqrt(1 - quantile) - 1);
        }
        double goal = survival(done) * (1 - quantile);
        int knot = 0;
        while (SURVIVAL[knot + 1] > goal) {
            knot++;
        }
        double fraction = (SURVIVAL[knot] - goal) / (SURVIVAL[knot] - SURVIVAL[knot + 1]);
        return gpuHours[knot] + fraction * (gpuHours[knot + 1] - gpuHours[knot]) - done;
    }

    /**
     * Whether the job has run past the end of its distribution. The estimate was then wrong, and the rest of its time
     * is predicted by a Pareto tail from {@code done} alone.
     */
    public boolean isOutlasted(double done) {
        return done >= gpuHours[LAST];
    }

    private double survival(double work) {
        if (work <= gpuHours[0] || isOutlasted(work)) {
            return isOutlasted(work) ? 0 : 1;
        }
        int knot = 0;
        for (int stride = Integer.highestOneBit(LAST); stride > 0; stride /= 2) {
            knot += knot + stride < LAST && gpuHours[knot + stride] <= work ? stride : 0;
        }
        double fraction = (work - gpuHours[knot]) / (gpuHours[knot + 1] - gpuHours[knot]);
        return SURVIVAL[knot] + fraction * (SURVIVAL[knot + 1] - SURVIVAL[knot]);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof WorkEstimate work && Arrays.equals(gpuHours, work.gpuHours);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(gpuHours);
    }
}
