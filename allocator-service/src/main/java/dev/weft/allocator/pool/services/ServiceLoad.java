package dev.weft.allocator.pool.services;

import dev.weft.contracts.bus.DemandForecast;
import dev.weft.contracts.services.ReplicaView;
import dev.weft.scheduling.services.ServiceSizing;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A service's load and its replicas at one moment, for metrics, all in GPUs. A load is not rounded up to whole
 * replicas, nor capped by {@code maxReplicas}.
 *
 * @param demand null until the load has been measured
 * @param p50 the forecast for this moment, or null if none covers it
 */
public record ServiceLoad(
        String service,
        @Nullable Double demand,
        @Nullable Double p50,
        @Nullable Double p95,
        double wanted,
        double ready) {

    static ServiceLoad of(ManagedService service, Instant now) {
        ServiceRecord record = service.record();
        ServiceSizing sizing = record.course().target().sizing();
        double gpusPerReplica = sizing.gpusPerReplica() * sizing.gpuFraction();
        double gpusPerLoad = gpusPerReplica / sizing.loadPerReplica();
        Optional<DemandForecast> forecast = Optional.ofNullable(record.forecast());
        Function<Function<DemandForecast, List<Double>>, Optional<Double>> expected = level ->
                forecast.flatMap(made -> at(level.apply(made), made, now)).map(load -> load * gpusPerLoad);
        long ready = service.observeReplicas().stream()
                .filter(observed -> observed.is(ReplicaView.State.READY))
                .count();
        return new ServiceLoad(
                record.name(),
                Optional.ofNullable(service.autoscaler().load())
                        .map(load -> load * gpusPerLoad)
                        .orElse(null),
                expected.apply(DemandForecast::p50).orElse(null),
                expected.apply(DemandForecast::p95).orElse(null),
                record.wanted() * gpusPerReplica,
                (int) ready * gpusPerReplica);
    }

    /** The forecast load for the present. If the forecast starts in the future, its first step is used. */
    private static Optional<Double> at(List<Double> loads, DemandForecast forecast, Instant now) {
        long step = Math.max(
                0,
                Duration.between(forecast.from(), now).toMillis()
                        / forecast.step().toMillis());
        return step < loads.size() ? Optional.of(loads.get((int) step)) : Optional.empty();
    }
}
