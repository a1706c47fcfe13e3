package dev.weft.forecasting.traffic;

import static dev.weft.forecasting.traffic.TrafficForecaster.STEP;
import static dev.weft.forecasting.traffic.TrafficForecaster.STEPS_PER_DAY;

import java.time.Instant;
import java.time.ZoneId;
import java.time.zone.ZoneRules;
import java.util.List;

/**
 * The simple forecasts that are blended. Each is a seasonal shape (flat, the median day, that day smoothed, or the
 * median week) plus a level: an exponentially smoothed measure of how far above that shape the recent traffic has been.
 */
final class CandidateForecasts {
    private static final int SHAPES = 4;

    /**
     * The smoothing rates of a level: one for a row above it, and one for a row below it.
     *
     * @param capped whether a spike counts for no more than {@link #MAX_SPIKE_IN_ERRORS}
     */
    private record Smoothing(double up, double down, boolean capped) {}

    /**
     * In order: the latest row alone; three moving averages; two that fall faster than they rise, and so follow the
     * base load under bursts; and no level at all.
     */
    private static final List<Smoothing> SMOOTHINGS = List.of(
            new Smoothing(1, 1, false),
            new Smoothing(0.4, 0.4, false),
            new Smoothing(0.1, 0.1, true),
            new Smoothing(0.02, 0.02, true),
            new Smoothing(0.3, 0.9, true),
            new Smoothing(0.05, 0.3, true),
            new Smoothing(0, 0, true));

    static final int COUNT = SHAPES * SMOOTHINGS.size();

    private static final int STEPS_PER_WEEK = 7 * STEPS_PER_DAY;
    private static final int DAYS_KEPT = 14;
    private static final int WEEKS_KEPT = 3;
    private static final int SMOOTHING_ROWS = 8;

    /** The weight of a new row in the flat shape. */
    private static final double MEAN_RATE = 1.0 / STEPS_PER_WEEK;

    /**
     * For the slower levels, a row counts as at most this many usual errors away, so that one spike has no lasting
     * effect.
     */
    private static final double MAX_SPIKE_IN_ERRORS = 3;

    private final ZoneRules zone;
    private final SeasonalProfile day = new SeasonalProfile(STEPS_PER_DAY, DAYS_KEPT);
    private final SeasonalProfile week = new SeasonalProfile(STEPS_PER_WEEK, WEEKS_KEPT);
    private final double[] levels = new double[COUNT];
    private double mean;
    private double latest;
    private long rows;

    CandidateForecasts(ZoneId zone) {
        this.zone = zone.getRules();
    }

    void learn(long row, double value, double usualError) {
        int slot = slotOfWeek(row);
        mean += Math.max(MEAN_RATE, 1.0 / ++rows) * (value - mean);
        double[] shapes = shapes(slot);
        for (int i = 0; i < COUNT; i++) {
            if (i % SHAPES == 0 || day.knows(slot % STEPS_PER_DAY)) {
                Smoothing smoothing = SMOOTHINGS.get(i / SHAPES);
                double residual = value - shapes[i % SHAPES] - levels[i];
                double cap = smoothing.capped() ? MAX_SPIKE_IN_ERRORS * usualError : Double.MAX_VALUE;
                levels[i] +=
                        (residual > 0 ? smoothing.up() : smoothing.down()) * Math.max(-cap, Math.min(cap, residual));
            }
        }
        day.learn(slot % STEPS_PER_DAY, value);
        week.learn(slot, value);
        latest = value;
    }

    double[] at(long row) {
        int slot = slotOfWeek(row);
        double[] shapes = shapes(slot);
        boolean shaped = day.knows(slot % STEPS_PER_DAY);
        double[] forecasts = new double[COUNT];
        for (int i = 0; i < COUNT; i++) {
            int used = shaped ? i : i - i % SHAPES;
            forecasts[i] = Math.max(0, shapes[used % SHAPES] + levels[used]);
        }
        return forecasts;
    }

    double mean() {
        return mean;
    }

    double leastExpected(long row) {
        int slot = slotOfWeek(row);
        return Math.min(latest, week.at(slot, day.at(slot % STEPS_PER_DAY, latest)));
    }

    private double[] shapes(int slot) {
        double daily = day.at(slot % STEPS_PER_DAY, mean);
        double smooth = day.around(slot % STEPS_PER_DAY, SMOOTHING_ROWS, mean);
        return new double[] {mean, daily, smooth, week.at(slot, daily)};
    }

    /** By the wall clock, so that 09:00 is the same slot on both sides of a clock change. */
    private int slotOfWeek(long row) {
        long second = row * STEP.toSeconds();
        long local = second + zone.getOffset(Instant.ofEpochSecond(second)).getTotalSeconds();
        return Math.floorMod(Math.floorDiv(local, STEP.toSeconds()), STEPS_PER_WEEK);
    }
}
