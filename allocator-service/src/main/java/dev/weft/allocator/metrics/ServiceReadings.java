package dev.weft.allocator.metrics;

import dev.weft.allocator.pool.queries.PoolSample;
import dev.weft.allocator.pool.services.ServiceLoad;
import dev.weft.platform.metrics.Readings;
import dev.weft.platform.metrics.Readings.Metric;
import io.prometheus.metrics.model.snapshots.Labels;

/** Each service's demand, forecast and replicas. All are in GPUs, so that services of any kind can be added up. */
final class ServiceReadings {
    private static final Metric DEMAND = new Metric("weft_service_demand_gpus", "GPUs that its measured load needs");
    private static final Metric FORECAST =
            new Metric("weft_service_forecast_gpus", "GPUs that the load forecast for this moment needs");
    private static final Metric WANTED =
            new Metric("weft_service_wanted_gpus", "GPUs of the replicas that it should have");
    private static final Metric READY = new Metric("weft_service_ready_gpus", "GPUs of its ready replicas");

    private ServiceReadings() {}

    static void addTo(Readings readings, PoolSample sample) {
        for (ServiceLoad service : sample.loads()) {
            Labels labels = Labels.of("pool", sample.pool(), "service", service.service());
            readings.add(DEMAND, labels, service.demand());
            readings.add(FORECAST, labels.add("level", "p50"), service.p50());
            readings.add(FORECAST, labels.add("level", "p95"), service.p95());
            readings.add(WANTED, labels, service.wanted());
            readings.add(READY, labels, service.ready());
        }
    }
}
