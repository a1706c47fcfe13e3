package dev.weft.allocator.pool.queries;

import dev.weft.contracts.api.GridView;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.scheduling.outlook.Projection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Adds to the grid's services the replicas that a projection starts, and the ends of those that it stops. */
final class PlannedReplicas {
    /** A projection does not scale services this far ahead, so a replica with a later end is shown as having none. */
    private static final Duration BEYOND_THE_PLAN = Duration.ofHours(2L * Projection.ROWS);

    private PlannedReplicas() {}

    static List<GridView.Service> addTo(List<GridView.Service> services, Projection projection) {
        Map<String, Instant> ends = new HashMap<>();
        Map<String, List<GridView.PlannedReplica>> planned = new HashMap<>();
        for (Projection.ProjectedRun stay : projection.stays()) {
            String id = stay.job().value();
            ReplicaId.parse(id).ifPresent(replica -> {
                if (stay.end().isBefore(projection.from().plus(BEYOND_THE_PLAN))) {
                    ends.put(id, stay.end());
                }
                if (!stay.running()) {
                    planned.computeIfAbsent(replica.service(), service -> new ArrayList<>())
                            .add(new GridView.PlannedReplica(id, stay.gpus(), stay.start(), ends.get(id)));
                }
            });
        }
        return services.stream()
                .map(service -> new GridView.Service(
                        service.name(),
                        service.gpusPerReplica(),
                        service.strict(),
                        service.replicas().stream()
                                .map(replica -> new GridView.Replica(
                                        replica.id(),
                                        replica.state(),
                                        replica.gpus(),
                                        ends.get(replica.id()),
                                        replica.gpuFraction()))
                                .toList(),
                        planned.getOrDefault(service.name(), List.of()),
                        service.demand(),
                        service.reserved(),
                        service.gpuFraction()))
                .toList();
    }
}
