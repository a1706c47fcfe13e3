package dev.weft.scheduling.services;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * A forecast of a service's load: its median and 95th percentile for each {@code step} after {@code from}.
 *
 * @param seenADay whether it is based on at least a whole day of traffic
 */
public record LoadForecast(Instant from, Duration step, List<Double> p50, List<Double> p95, boolean seenADay) {
    public static final LoadForecast NONE =
            new LoadForecast(Instant.EPOCH, Duration.ofDays(1), List.of(), List.of(), false);

    public LoadForecast {
        p50 = List.copyOf(p50);
        p95 = List.copyOf(p95);
    }

    /** The first step that has not ended by {@code time}. */
    int stepAt(Instant time) {
        return (int) Math.max(
                0, Math.min(p95.size(), Duration.between(from, time).toMillis() / step.toMillis()));
    }

    Instant startOf(int index) {
        return from.plus(step.multipliedBy(index));
    }
}
