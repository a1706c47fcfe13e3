package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.services.Load;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * A service's coming load, with a figure for each {@code step} from {@code from}. It replaces any made earlier.
 *
 * @param seenADay whether a whole day of traffic lies behind it, so that it knows of the daily peak
 */
public record DemandForecast(
        String pool,
        String service,
        Instant madeAt,
        Load load,
        Instant from,
        Duration step,
        List<Double> p50,
        List<Double> p95,
        boolean seenADay)
        implements PoolMessage.Forecast {
    public DemandForecast {
        requireNonNull(pool, "pool");
        requireNonNull(service, "service");
        requireNonNull(madeAt, "madeAt");
        requireNonNull(load, "load");
        requireNonNull(from, "from");
        requireNonNull(step, "step");
        p50 = List.copyOf(p50);
        p95 = List.copyOf(p95);
    }
}
