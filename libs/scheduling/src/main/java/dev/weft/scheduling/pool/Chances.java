package dev.weft.scheduling.pool;

/** The logistic distribution, which stands for every sum of errors here. Its tail is heavier than the normal one's. */
public final class Chances {
    private static final double LOG_ODDS_PER_DEVIATION = Math.PI / Math.sqrt(3);

    private Chances() {}

    /** The chance that an error of this deviation is more than {@code margin}. */
    public static double ofExceeding(double margin, double deviation) {
        return deviation < 1e-6
                ? (margin < -1e-6 ? 1 : 0)
                : 1 / (1 + Math.exp(LOG_ODDS_PER_DEVIATION * margin / deviation));
    }

    /** The margin, in deviations, that is exceeded with this chance. */
    public static double deviations(double chance) {
        return Math.log((1 - chance) / chance) / LOG_ODDS_PER_DEVIATION;
    }
}
