package dev.weft.allocator.pool.services;

import dev.weft.contracts.bus.DemandForecast;
import dev.weft.contracts.services.Load;
import dev.weft.scheduling.services.LoadForecast;
import dev.weft.scheduling.services.Scaler;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Gives a service's {@link Scaler} its measured load and its forecast, and restores it from the service's record for a
 * new leader.
 */
final class Autoscaler {
    private final Scaler scaler;
    private Load unit;
    private @Nullable DemandForecast forecast;
    private @Nullable Double load;

    Autoscaler(ServiceVersion version) {
        scaler = new Scaler(version.defined().service(), version.sizing());
        unit = version.spec().load();
    }

    static Autoscaler resumed(ServiceRecord stored, Instant now) {
        var autoscaler = new Autoscaler(stored.course().target());
        stored.starts().forEach(autoscaler.scaler::started);
        Optional.ofNullable(stored.forecast()).ifPresent(autoscaler::setForecast);
        autoscaler.scaler.shortfall().restore(stored.shortfall());
        autoscaler.scaler.resume(now, stored.wanted());
        return autoscaler;
    }

    void resize(ServiceVersion version) {
        scaler.resize(version.sizing());
        if (unit != version.spec().load()) {
            unit = version.spec().load();
            forecast = null;
            load = null;
            scaler.measured(0);
            scaler.forecast(LoadForecast.NONE);
        }
    }

    void setForecast(DemandForecast next) {
        if (next.load() == unit && (forecast == null || !next.madeAt().isBefore(forecast.madeAt()))) {
            scaler.forecast(new LoadForecast(next.from(), next.step(), next.p50(), next.p95(), next.seenADay()));
            forecast = next;
        }
    }

    int wanted(RecentTraffic traffic, Instant now) {
        traffic.load(unit, now).ifPresent(measured -> {
            load = measured;
            scaler.measured(measured);
        });
        return scaler.wanted(now);
    }

    Scaler scaler() {
        return scaler;
    }

    @Nullable
    DemandForecast forecast() {
        return forecast;
    }

    @Nullable
    Double load() {
        return load;
    }
}
