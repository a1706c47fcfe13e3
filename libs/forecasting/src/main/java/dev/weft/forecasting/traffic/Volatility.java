package dev.weft.forecasting.traffic;

/**
 * The mean absolute forecast error, both recent and long-term. Bursts come in clusters, so the interval widens while
 * recent errors are large.
 */
final class Volatility {
    /** The smoothing rates of the recent error and of the long-term one. */
    private static final double RECENT_RATE = 0.15;

    private static final double USUAL_RATE = 1.0 / 288;

    /** The recent error's weight one row ahead. It halves over {@link #HALF_WEIGHT_ROWS} further rows. */
    private static final double RECENT_SHARE = 0.75;

    private static final double HALF_WEIGHT_ROWS = 6;

    /** Requests arrive at random, so even after perfect forecasts the square root of a count is this uncertain. */
    private static final double MIN_ERROR = 0.05;

    private double recent;
    private double usual;
    private long rows;

    void learn(double error) {
        rows++;
        recent += Math.max(RECENT_RATE, 1.0 / rows) * (error - recent);
        usual += Math.max(USUAL_RATE, 1.0 / rows) * (error - usual);
    }

    double usual() {
        return usual;
    }

    /** The lowest that {@link #expected} can be at the present long-term error. */
    double minimum() {
        return (1 - RECENT_SHARE) * usual;
    }

    /** The expected size of the error {@code steps} rows ahead. Past errors are stored as multiples of it. */
    double expected(int steps) {
        double share = RECENT_SHARE * HALF_WEIGHT_ROWS / (HALF_WEIGHT_ROWS + steps - 1);
        return Math.max(MIN_ERROR, share * recent + (1 - share) * usual);
    }
}
