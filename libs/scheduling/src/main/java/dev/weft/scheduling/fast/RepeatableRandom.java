package dev.weft.scheduling.fast;

/**
 * Knuth's 64-bit linear congruential generator. It gives the same numbers on every run and JDK, and costs one
 * multiplication for each.
 */
final class RepeatableRandom {
    private long state = SearchTuning.SEED;

    /** Uniform in [0, 1). */
    double fraction() {
        return next() * 0x1p-32;
    }

    int below(int bound) {
        return (int) ((next() * bound) >>> Integer.SIZE);
    }

    boolean chance(double probability) {
        return fraction() < probability;
    }

    private long next() {
        state = state * 6364136223846793005L + 1442695040888963407L;
        return state >>> Integer.SIZE;
    }
}
