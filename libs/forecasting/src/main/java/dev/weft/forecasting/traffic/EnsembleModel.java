package dev.weft.forecasting.traffic;

import static dev.weft.forecasting.traffic.TrafficForecaster.STEPS_PER_DAY;

import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Blends the candidate forecasts, and derives quantiles from the blend's past errors. It works on the square roots of
 * counts, because their noise depends little on the level, a spike has less influence, and zero needs no special case.
 */
final class EnsembleModel {
    /** The distances, in rows, at which errors are measured. Those between them are interpolated. */
    private static final int[] MEASURED_STEPS = {1, 2, 3, 6, 12, 18, 36, 72, STEPS_PER_DAY};

    /**
     * Where the forecast is below this share of the mean, the interval narrows in proportion, since the daytime's
     * errors would overstate those of an idle night.
     */
    private static final double QUIET_SHARE = 0.5;

    private final CandidateForecasts candidates;
    private final List<HorizonModel> horizons =
            IntStream.of(MEASURED_STEPS).mapToObj(HorizonModel::new).toList();
    private final Volatility volatility = new Volatility();
    private long latestRow = Long.MIN_VALUE;

    EnsembleModel(ZoneId zone) {
        candidates = new CandidateForecasts(zone);
    }

    boolean isEmpty() {
        return latestRow == Long.MIN_VALUE;
    }

    void learn(long row, double count) {
        double root = Math.sqrt(count);
        if (!isEmpty()) {
            volatility.learn(Math.abs(root - horizons.get(0).blend(candidates.at(row))));
        }
        candidates.learn(row, root, volatility.usual());
        latestRow = row;
        for (HorizonModel horizon : horizons) {
            horizon.score(row, root, volatility.minimum());
            horizon.predict(row, candidates.at(row + horizon.steps()), spread(horizon));
        }
    }

    /** The lowest count that the latest row, the time of day or the day of the week gives reason to expect. */
    double leastExpected(long row) {
        return square(candidates.leastExpected(row));
    }

    double quantile(long row, double level) {
        int steps = (int) Math.max(1, Math.min(STEPS_PER_DAY, row - latestRow));
        double[] forecasts = candidates.at(row);
        int found = Arrays.binarySearch(MEASURED_STEPS, steps);
        if (found >= 0) {
            return square(quantile(horizons.get(found), forecasts, level));
        }
        HorizonModel near = horizons.get(-found - 2);
        HorizonModel far = horizons.get(-found - 1);
        double share = (double) (steps - near.steps()) / (far.steps() - near.steps());
        return square((1 - share) * quantile(near, forecasts, level) + share * quantile(far, forecasts, level));
    }

    private double quantile(HorizonModel horizon, double[] forecasts, double level) {
        double quiet = QUIET_SHARE * candidates.mean();
        double blend = horizon.blend(forecasts);
        return horizon.quantile(forecasts, spread(horizon) * (blend < quiet ? blend / quiet : 1), level);
    }

    private double spread(HorizonModel horizon) {
        return volatility.expected(horizon.steps());
    }

    private static double square(double root) {
        return root > 0 ? root * root : 0;
    }
}
