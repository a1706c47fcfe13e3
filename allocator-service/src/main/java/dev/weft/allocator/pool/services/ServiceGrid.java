package dev.weft.allocator.pool.services;

import dev.weft.contracts.api.GridView;
import dev.weft.contracts.bus.DemandForecast;
import dev.weft.scheduling.pool.Service;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;

/** A service as the grid shows it. */
final class ServiceGrid {
    private ServiceGrid() {}

    static GridView.Service of(
            ManagedService service, Instant start, Duration step, int steps, Function<String, List<Integer>> gpusOf) {
        ServiceRecord record = service.record();
        ServiceVersion target = record.course().target();
        Service reservation = service.reservation(start);
        List<Integer> demand = new ArrayList<>();
        List<Integer> reserved = new ArrayList<>();
        for (int index = 0; index < steps; index++) {
            Instant from = start.plus(step.multipliedBy(index));
            int expected = expectedReplicas(record, from, from.plus(step));
            int replicas = index == 0 ? Math.max(expected, record.wanted()) : expected;
            demand.add(record.deleted() ? 0 : target.spec().gpusFor(replicas));
            reserved.add(record.deleted() ? 0 : reservation.gpusDuring(start, from.plus(step)));
        }
        return new GridView.Service(
                record.name(),
                target.spec().gpusPerReplica(),
                target.spec().strict(),
                service.observeReplicas().stream()
                        .map(observed -> new GridView.Replica(
                                observed.id(),
                                observed.state(),
                                gpusOf.apply(observed.id()),
                                null,
                                observed.job().spec().resources().gpuFraction()))
                        .toList(),
                List.of(),
                demand,
                reserved,
                target.spec().gpuFraction());
    }

    /**
     * The replicas that the highest median forecast in the interval needs, or the present number where there is no
     * forecast.
     */
    private static int expectedReplicas(ServiceRecord record, Instant from, Instant to) {
        DemandForecast forecast = record.forecast();
        if (forecast == null) {
            return record.wanted();
        }
        long step = forecast.step().toMillis();
        long first = Math.floorDiv(Duration.between(forecast.from(), from).toMillis(), step);
        long last = Math.floorDiv(Duration.between(forecast.from(), to).toMillis() - 1, step);
        return LongStream.rangeClosed(
                        Math.max(0, first), Math.min(last, forecast.p50().size() - 1L))
                .mapToInt(index -> record.course()
                        .target()
                        .sizing()
                        .replicasFor(forecast.p50().get((int) index)))
                .max()
                .orElse(record.wanted());
    }
}
