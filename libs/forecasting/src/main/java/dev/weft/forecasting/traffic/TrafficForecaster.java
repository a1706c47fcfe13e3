package dev.weft.forecasting.traffic;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;

/**
 * One service's traffic forecast. It is fed a count for each {@link #STEP}, in order, and answers with any quantile of a
 * later row. The same rows always give the same answers. Not thread-safe.
 */
public final class TrafficForecaster {
    /** The length of a row. Rows begin at whole multiples of it from the epoch. */
    public static final Duration STEP = Duration.ofMinutes(10);

    /** The rows in 24 hours, which is as far ahead as errors are measured. */
    public static final int STEPS_PER_DAY = 144;

    /** Where fewer than this many requests are expected, a row can be zero by chance. */
    private static final double FEW_REQUESTS = 5;

    /** Unexpected zeros are a gap in logging until they have lasted this many rows (3 hours). */
    private static final int MAX_GAP_ROWS = 18;

    private final EnsembleModel model;
    private final List<Long> possibleGap = new ArrayList<>();
    private boolean idle;
    private long firstBusyRow = Long.MAX_VALUE;
    private long latestRow = Long.MIN_VALUE;

    /** The service's days and weeks are counted in {@code zone}. */
    public TrafficForecaster(ZoneId zone) {
        model = new EnsembleModel(zone);
    }

    /** The start of the row that holds {@code time}. */
    public static Instant rowStart(Instant time) {
        return Instant.ofEpochSecond(row(time) * STEP.toSeconds());
    }

    /**
     * Learns from the row that holds {@code time}. Rows may be left out; one that is no later than the last is ignored.
     *
     * @param count the whole row's requests, or any other count of its load
     */
    public void observe(Instant time, double count) {
        if (!Double.isFinite(count) || count < 0) {
            throw new IllegalArgumentException("A row's count must be zero or more, not " + count);
        }
        long row = row(time);
        if (row <= latestRow) {
            return;
        }
        latestRow = row;
        if (count > 0) {
            possibleGap.clear();
            idle = false;
            firstBusyRow = Math.min(firstBusyRow, row);
            model.learn(row, count);
            return;
        }
        possibleGap.add(row);
        idle |= possibleGap.size() > MAX_GAP_ROWS || (!model.isEmpty() && model.leastExpected(row) < FEW_REQUESTS);
        if (idle) {
            possibleGap.forEach(zero -> model.learn(zero, 0));
            possibleGap.clear();
        }
    }

    /**
     * Whether a whole day has passed since the first row with traffic. Before that, the daily peak may be still to
     * come.
     */
    public boolean hasSeenADay() {
        return firstBusyRow <= latestRow && latestRow - firstBusyRow + 1 >= STEPS_PER_DAY;
    }

    /**
     * The count that the row holding {@code time} stays at or under with probability {@code level}, such as 0.95. It is
     * empty until a row has been learned from, since no knowledge is not the same as no traffic.
     */
    public OptionalDouble quantile(Instant time, double level) {
        checkLevel(level);
        return model.isEmpty() ? OptionalDouble.empty() : OptionalDouble.of(model.quantile(row(time), level));
    }

    /** The {@link #quantile} of {@code steps} rows, from the one that holds {@code from}; empty while that is absent. */
    public List<Double> curve(Instant from, int steps, double level) {
        checkLevel(level);
        List<Double> curve = new ArrayList<>(steps);
        for (int step = 0; step < steps && !model.isEmpty(); step++) {
            curve.add(model.quantile(row(from) + step, level));
        }
        return curve;
    }

    private static void checkLevel(double level) {
        if (!(level > 0 && level < 1)) {
            throw new IllegalArgumentException("A quantile's level must be between 0 and 1, not " + level);
        }
    }

    private static long row(Instant time) {
        return Math.floorDiv(time.getEpochSecond(), STEP.toSeconds());
    }
}
