package dev.weft.forecasting.hours;

import java.util.Arrays;

/** A discrete distribution of log GPU-hours: values in rising order, with probabilities that add up to 1. Immutable. */
final class Distribution {
    /** The logistic distribution is approximated by points this far apart in log-odds. */
    private static final double SPACING = Math.log(3) / 4;

    private static final int POINTS_EACH_SIDE = 22;
    private static final double LOG_ODDS_OF_P90 = Math.log(9);
    private static final double ROUNDING = 1e-9;
    private static final Distribution LOGISTIC = logistic();

    private final double[] values;
    private final double[] masses;

    Distribution(double[] values, double[] masses) {
        this.values = values;
        this.masses = masses;
    }

    /** The logarithm of a log-logistic run time, whose p90 lies {@code spread} above its median. */
    static Distribution around(double median, double spread) {
        double[] values = new double[LOGISTIC.values.length];
        Arrays.setAll(values, point -> median + spread * LOGISTIC.values[point]);
        return new Distribution(values, LOGISTIC.masses);
    }

    private static Distribution logistic() {
        double[] values = new double[2 * POINTS_EACH_SIDE + 1];
        double[] masses = new double[values.length];
        double below = 0;
        for (int point = 0; point < values.length; point++) {
            double logOdds = (point - POINTS_EACH_SIDE) * SPACING;
            double upTo = point == values.length - 1 ? 1 : 1 / (1 + Math.exp(-logOdds - SPACING / 2));
            values[point] = logOdds / LOG_ODDS_OF_P90;
            masses[point] = upTo - below;
            below = upTo;
        }
        return new Distribution(values, masses);
    }

    /** Raises every value that is below {@code least} to it. */
    Distribution atLeast(double least) {
        return new Distribution(
                Arrays.stream(values).map(value -> Math.max(least, value)).toArray(), masses);
    }

    /**
     * The mixture of {@code other}, shifted up by {@code shift} and with the weight {@code share}, and this
     * distribution.
     */
    Distribution mixedWith(Distribution other, double shift, double share) {
        double[] mixed = new double[values.length + other.values.length];
        double[] mixedMasses = new double[mixed.length];
        int mine = 0;
        int theirs = 0;
        for (int point = 0; point < mixed.length; point++) {
            if (theirs == other.values.length
                    || (mine < values.length && values[mine] < other.values[theirs] + shift)) {
                mixed[point] = values[mine];
                mixedMasses[point] = masses[mine++] * (1 - share);
            } else {
                mixed[point] = other.values[theirs] + shift;
                mixedMasses[point] = other.masses[theirs++] * share;
            }
        }
        return new Distribution(mixed, mixedMasses);
    }

    double quantile(double level) {
        double reached = 0;
        for (int point = 0; point < values.length - 1; point++) {
            reached += masses[point];
            if (reached >= level - ROUNDING) {
                return values[point];
            }
        }
        return values[values.length - 1];
    }
}
