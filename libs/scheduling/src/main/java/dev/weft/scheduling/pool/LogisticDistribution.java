package dev.weft.scheduling.pool;

/** The distribution that is assumed for any sum of errors. It resembles the normal one, with heavier tails. */
public final class LogisticDistribution {
    private static final double LOG_ODDS_PER_DEVIATION = Math.PI / Math.sqrt(3);

    private LogisticDistribution() {}

    /** The chance that an error with this standard deviation is more than {@code margin}. */
    public static double chanceOfExceeding(double margin, double deviation) {
        return deviation < 1e-6
                ? (margin < -1e-6 ? 1 : 0)
                : 1 / (1 + Math.exp(LOG_ODDS_PER_DEVIATION * margin / deviation));
    }

    /** The margin, in standard deviations, that is exceeded with this chance. */
    public static double deviations(double chance) {
        return Math.log((1 - chance) / chance) / LOG_ODDS_PER_DEVIATION;
    }
}
