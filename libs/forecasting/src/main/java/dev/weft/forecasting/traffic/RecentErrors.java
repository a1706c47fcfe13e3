package dev.weft.forecasting.traffic;

import java.util.Arrays;

/** The latest week's forecast errors, kept sorted as they arrive, so that a quantile is a look-up. */
final class RecentErrors {
    private static final int KEPT = 7 * TrafficForecaster.STEPS_PER_DAY;

    private final double[] byAge = new double[KEPT];
    private final double[] sorted = new double[KEPT];
    private int size;
    private int next;

    void add(double error) {
        if (size == KEPT) {
            int oldest = Arrays.binarySearch(sorted, byAge[next]);
            System.arraycopy(sorted, oldest + 1, sorted, oldest, --size - oldest);
        }
        int found = Arrays.binarySearch(sorted, 0, size, error);
        int index = found < 0 ? -found - 1 : found;
        System.arraycopy(sorted, index, sorted, index + 1, size++ - index);
        sorted[index] = error;
        byAge[next] = error;
        next = (next + 1) % KEPT;
    }

    /** Forgets all but the latest {@code count}. */
    void keepLatest(int count) {
        double[] latest = new double[Math.min(count, size)];
        Arrays.setAll(latest, i -> byAge[Math.floorMod(next - latest.length + i, KEPT)]);
        size = 0;
        next = 0;
        Arrays.stream(latest).forEach(this::add);
    }

    /**
     * Needs at least one error. The rank is taken among n + 1 errors, as in conformal prediction, so that a small
     * sample does not understate the quantile.
     */
    double quantile(double level) {
        return sorted[Math.min(size, (int) Math.ceil(level * (size + 1))) - 1];
    }
}
