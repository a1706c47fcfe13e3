package dev.weft.allocator.pool.services;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.DemandForecast;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.scheduling.services.ShortfallHistory;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is stored of a service, as JSON. A deleted one stays, so that a repeated definition is known and ignored.
 *
 * @param revision that of its latest definition or deletion
 * @param ordered how many replicas it has ever had
 * @param starts how long the latest replicas took until they were ready
 * @param endpoints as last published
 * @param shortfall its recent shortfall of replicas, caused by lending its GPUs to jobs
 */
public record ServiceRecord(
        long revision,
        boolean deleted,
        RolloutState course,
        long ordered,
        int wanted,
        List<ReplicaRecord> replicas,
        List<Duration> starts,
        @Nullable DemandForecast forecast,
        ServiceEndpoints endpoints,
        List<ShortfallHistory.Period> shortfall) {
    public ServiceRecord {
        // Release 0.1.0 stored records without it.
        shortfall = requireNonNullElse(shortfall, List.of());
    }

    public String name() {
        return endpoints.service();
    }
}
