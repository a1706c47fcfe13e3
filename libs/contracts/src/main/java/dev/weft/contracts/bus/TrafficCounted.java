package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A service's current traffic, as one gateway or one load balancer of the user's saw it. Sources add up.
 *
 * @param source with {@code from}, tells a repeated record from a new one
 * @param requests those that began in the span, answered or not
 * @param concurrency the mean number of open requests
 * @param endpointsVersion the latest {@link ServiceEndpoints} that the gateway routes by; absent for a load balancer
 * @param open the requests that are open at the span's end, for each replica that has any
 */
public record TrafficCounted(
        String pool,
        String service,
        String source,
        Instant from,
        Duration span,
        long requests,
        double concurrency,
        @Nullable SetVersion endpointsVersion,
        Map<String, Integer> open)
        implements PoolMessage.Observation {
    public TrafficCounted {
        requireNonNull(pool, "pool");
        requireNonNull(service, "service");
        requireNonNull(source, "source");
        requireNonNull(from, "from");
        requireNonNull(span, "span");
        open = Map.copyOf(open);
    }
}
