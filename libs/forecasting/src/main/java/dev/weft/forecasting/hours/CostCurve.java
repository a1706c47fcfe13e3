package dev.weft.forecasting.hours;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Models a run time from the quantities that drive it, such as tokens. Each has a fitted, non-negative rate. */
final class CostCurve {
    /**
     * The drivers' times are combined as a p-norm with this exponent. At 1 they would run one after another, and at
     * infinity fully in parallel. The host queues kernels while the GPU works, so the truth lies between.
     */
    private static final double NORM_EXPONENT = 1.5;

    /** Passes of coordinate descent: enough for three rates to converge. */
    private static final int SWEEPS = 500;

    private final double[] rates;

    /** One measured time. */
    static final class Point {
        /** Each driver divided by the time. Every point then has the target 1, so the fit minimizes relative errors. */
        private final double[] terms;

        Point(double[] drivers, double time) {
            terms = Arrays.stream(drivers)
                    .map(driver -> Math.pow(driver / time, NORM_EXPONENT))
                    .toArray();
        }
    }

    private CostCurve(double[] rates) {
        this.rates = rates;
    }

    /** Non-negative least squares, by coordinate descent. */
    static CostCurve fit(List<Point> points) {
        var curve = new CostCurve(new double[points.get(0).terms.length]);
        for (int sweep = 0; sweep < SWEEPS; sweep++) {
            for (int driver = 0; driver < curve.rates.length; driver++) {
                double gradient = 0;
                double norm = 0;
                for (Point point : points) {
                    gradient += point.terms[driver] * (1 - curve.sum(point.terms));
                    norm += point.terms[driver] * point.terms[driver];
                }
                curve.rates[driver] = Math.max(0, curve.rates[driver] + gradient / norm);
            }
        }
        return curve;
    }

    double at(double[] drivers) {
        return Math.pow(sum(new Point(drivers, 1).terms), 1 / NORM_EXPONENT);
    }

    private double sum(double[] terms) {
        return IntStream.range(0, rates.length)
                .mapToDouble(driver -> rates[driver] * terms[driver])
                .sum();
    }
}
