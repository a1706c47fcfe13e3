package dev.weft.forecasting.traffic;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Feeds a history to a forecaster row by row, and records the forecasts made in advance for each row after the first
 * day.
 */
public final class Backtest {
    public static final List<Duration> HORIZONS =
            List.of(Duration.ofMinutes(10), Duration.ofHours(1), Duration.ofHours(6));

    private static final Duration DAY = Duration.ofDays(1);

    /** Only this last part of the history is scored. */
    private static final Duration SCORED = Duration.ofDays(7);

    /** Made from rows no later than {@code time} minus {@code horizon}. */
    public record RowForecast(Instant time, Duration horizon, double p50, double p95) {}

    /**
     * Each error is the sum of absolute errors over the sum of counts.
     *
     * @param sameAsNowError that of repeating the latest row that the forecaster had seen
     * @param sameAsYesterdayError that of repeating the row of 24 hours before
     * @param coverage the share of rows that are at or under their p95
     */
    public record HorizonScore(
            Duration horizon,
            int rows,
            double error,
            double sameAsNowError,
            double sameAsYesterdayError,
            double coverage) {}

    private final NavigableMap<Instant, Double> counts;
    private final TrafficForecaster forecaster;
    private final List<RowForecast> predictions = new ArrayList<>();

    /** The history has a count for each row's start. Rows may be missing. */
    public Backtest(Map<Instant, Double> history, ZoneId zone) {
        counts = new TreeMap<>(history);
        forecaster = new TrafficForecaster(zone);
        counts.forEach((time, count) -> {
            forecaster.observe(time, count);
            Instant next = counts.higherKey(time);
            if (next != null) {
                HORIZONS.forEach(horizon -> predict(time.plus(horizon), next.plus(horizon), horizon));
            }
        });
        predictions.sort(Comparator.comparing(RowForecast::time).thenComparing(RowForecast::horizon));
    }

    /** The forecaster, after it has been fed the whole history. */
    public TrafficForecaster forecaster() {
        return forecaster;
    }

    public List<RowForecast> predictions() {
        return Collections.unmodifiableList(predictions);
    }

    /** Over the last seven days. Rows of zero are left out, since they may be gaps; with no other row there is no score. */
    public List<HorizonScore> scores() {
        return HORIZONS.stream().map(this::score).flatMap(Optional::stream).toList();
    }

    private void predict(Instant from, Instant until, Duration horizon) {
        for (Instant time : counts.subMap(from, until).keySet()) {
            if (!time.isBefore(counts.firstKey().plus(DAY))) {
                predictions.add(new RowForecast(
                        time,
                        horizon,
                        forecaster.quantile(time, 0.5).orElse(0),
                        forecaster.quantile(time, 0.95).orElse(0)));
            }
        }
    }

    private Optional<HorizonScore> score(Duration horizon) {
        int rows = 0;
        int covered = 0;
        double total = 0;
        double ownError = 0;
        double sameAsNowError = 0;
        double sameAsYesterdayError = 0;
        for (RowForecast forecast : predictions) {
            double actual = latest(forecast.time());
            if (forecast.horizon().equals(horizon)
                    && actual > 0
                    && forecast.time().plus(SCORED).isAfter(counts.lastKey())) {
                rows++;
                covered += actual <= forecast.p95() ? 1 : 0;
                total += actual;
                ownError += Math.abs(actual - forecast.p50());
                sameAsNowError += Math.abs(actual - latest(forecast.time().minus(horizon)));
                sameAsYesterdayError += Math.abs(actual - latest(forecast.time().minus(DAY)));
            }
        }
        return rows == 0
                ? Optional.empty()
                : Optional.of(new HorizonScore(
                        horizon,
                        rows,
                        ownError / total,
                        sameAsNowError / total,
                        sameAsYesterdayError / total,
                        (double) covered / rows));
    }

    private double latest(Instant time) {
        return counts.floorEntry(time).getValue();
    }
}
