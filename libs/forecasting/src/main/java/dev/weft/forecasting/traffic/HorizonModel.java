package dev.weft.forecasting.traffic;

import static dev.weft.forecasting.traffic.TrafficForecaster.STEPS_PER_DAY;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;

/**
 * The blend and the prediction interval for a fixed number of rows ahead. Both are learned from past errors at that
 * distance.
 */
final class HorizonModel {
    /** The weight of a new row in each candidate's mean error. */
    private static final double ERROR_RATE = 1.0 / (7 * STEPS_PER_DAY);

    /** A candidate's weight falls with this power of its error. */
    private static final double WEIGHT_EXPONENT = 40;

    /**
     * A candidate is scored by the error that the blend would have had if moved this share of the way towards it. A
     * candidate that offsets the others' errors thus gains weight, even if it would do badly alone.
     */
    private static final double BLEND_SHIFT = 0.25;

    /**
     * Until errors have been measured, the interval's width is this share of the forecast, times {@code steps} to the
     * power {@link #PRIOR_GROWTH}.
     */
    private static final double PRIOR_SPREAD = 0.05;

    private static final double PRIOR_GROWTH = 0.35;

    /** The measured errors fully replace that prior after this many rows, plus twice {@code steps}. */
    private static final int ROWS_TO_TRUST = 36;

    /**
     * A week of errors reacts slowly to a change. So each row above this quantile also widens the interval, and each
     * row below it narrows the interval slightly.
     */
    private static final double TRACKED_QUANTILE = 0.95;

    private static final double WIDENING_RATE = 0.03;
    private static final double MIN_WIDENING = 0.85;
    private static final double MAX_WIDENING = 2;

    /**
     * Errors are untypically large while the daily profile is being learned. So for this many days, only the latest
     * day's errors are kept.
     */
    private static final int LEARNING_DAYS = 3;

    @SuppressWarnings("ArrayRecordComponent") // It is never compared, and boxing would triple the cost of a row.
    private record PendingForecast(long row, double[] forecasts, double blend, double spread, double bound) {}

    private final int steps;
    private final double priorSpread;
    private final Deque<PendingForecast> pending = new ArrayDeque<>();
    private final double[] errors = new double[CandidateForecasts.COUNT];
    private final double[] weights = new double[CandidateForecasts.COUNT];
    private final RecentErrors recentErrors = new RecentErrors();
    private double widening = 1;
    private long scored;

    HorizonModel(int steps) {
        this.steps = steps;
        priorSpread = PRIOR_SPREAD * Math.pow(steps, PRIOR_GROWTH);
        weights[0] = 1;
    }

    int steps() {
        return steps;
    }

    /** Keeps the forecasts made at {@code row}, to score them when the row that they predict arrives. */
    void predict(long row, double[] forecasts, double spread) {
        pending.add(new PendingForecast(
                row + steps, forecasts, blend(forecasts), spread, quantile(forecasts, spread, TRACKED_QUANTILE)));
    }

    /**
     * Errors are scaled by at least {@code minSpread}. Otherwise the first traffic after an idle period would count as
     * a huge error.
     */
    void score(long row, double actual, double minSpread) {
        while (!pending.isEmpty() && pending.element().row() <= row) {
            PendingForecast forecast = pending.remove();
            if (forecast.row() == row) {
                recentErrors.add((actual - forecast.blend()) / Math.max(forecast.spread(), minSpread));
                double uncovered = actual > forecast.bound() ? 1 : 0;
                widening = Math.min(
                        MAX_WIDENING,
                        Math.max(
                                MIN_WIDENING,
                                widening * Math.exp(WIDENING_RATE * (uncovered - (1 - TRACKED_QUANTILE)))));
                reweigh(forecast, actual);
                if (scored % STEPS_PER_DAY == 0 && scored <= LEARNING_DAYS * STEPS_PER_DAY) {
                    recentErrors.keepLatest(STEPS_PER_DAY);
                }
            }
        }
    }

    double blend(double[] forecasts) {
        double sum = 0;
        for (int i = 0; i < weights.length; i++) {
            sum += weights[i] * forecasts[i];
        }
        return sum;
    }

    double quantile(double[] forecasts, double spread, double level) {
        double blend = blend(forecasts);
        double trust = Math.min(1, (double) scored / (ROWS_TO_TRUST + 2 * steps));
        double measured =
                scored == 0 ? 0 : widening * spread * (recentErrors.quantile(level) - recentErrors.quantile(0.5));
        double guessed = blend * priorSpread * Math.log(level / (1 - level));
        return blend + trust * measured + (1 - trust) * guessed;
    }

    private void reweigh(PendingForecast forecast, double actual) {
        double rate = Math.max(ERROR_RATE, 1.0 / ++scored);
        for (int i = 0; i < errors.length; i++) {
            double shifted = forecast.blend() + BLEND_SHIFT * (forecast.forecasts()[i] - forecast.blend());
            errors[i] += rate * (Math.abs(actual - shifted) - errors[i]);
        }
        double least = Arrays.stream(errors).min().orElseThrow();
        Arrays.setAll(weights, i -> errors[i] == least ? 1 : Math.pow(least / errors[i], WEIGHT_EXPONENT));
        double sum = Arrays.stream(weights).sum();
        Arrays.setAll(weights, i -> weights[i] / sum);
    }
}
