package dev.weft.admission.services;

import dev.weft.admission.allocator.AllocatorQueries;
import dev.weft.admission.queues.Overbooking;
import dev.weft.admission.services.ServiceRows.Row;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.LiveServiceStatus;
import dev.weft.contracts.services.Rollout;
import dev.weft.contracts.services.ServiceView;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Joins what is stored of services with what the allocator says of them at the time of reading. */
@Component
class ServiceViews {
    private static final Reason PENDING = new Reason("pending", "accepted, and on its way to the scheduler");
    private static final Reason UNAVAILABLE = new Reason(
            "scheduler_unavailable",
            "the allocator does not answer; replicas that are running serve on, and none is started or stopped");

    private final AllocatorQueries allocator;
    private final Overbooking overbooking;

    ServiceViews(AllocatorQueries allocator, Overbooking overbooking) {
        this.allocator = allocator;
        this.overbooking = overbooking;
    }

    /** For a change that was accepted a moment ago. */
    ServiceView pending(Row row) {
        ServiceDefined defined = row.visible().orElseThrow().current();
        return view(
                row,
                Optional.empty(),
                row.held() == null ? PENDING : row.held().reason(),
                overbooking.warning(defined.pool(), defined.spec().queue()));
    }

    List<ServiceView> of(List<Row> rows) {
        if (rows.isEmpty()) {
            return List.of();
        }
        Optional<Map<String, LiveServiceStatus>> answers =
                allocator.services(rows.stream().map(Row::name).toList());
        return rows.stream()
                .map(row -> view(
                        row,
                        answers.map(byName -> byName.get(row.name()))
                                .filter(now -> row.definition() != null && now.revision() >= row.revision()),
                        answers.isPresent() ? PENDING : UNAVAILABLE,
                        null))
                .toList();
    }

    /**
     * The endpoints are the ones that the gateways route by, so a replica that is counted as ready here can be called.
     */
    private static ServiceView view(
            Row row, Optional<LiveServiceStatus> now, Reason unanswered, @Nullable String warning) {
        StoredService definition = row.visible().orElseThrow();
        Optional<HeldRevision> held = Optional.ofNullable(row.held());
        Optional<Rollout> rollout = now.map(LiveServiceStatus::rollout);
        // The allocator knows nothing of a service whose first revision is held.
        Reason shortage = now.isPresent() ? now.get().reason() : row.definition() == null ? null : unanswered;
        ServiceDefined defined = definition.current();
        List<String> endpoints = Stream.ofNullable(row.endpoints())
                .flatMap(known -> known.ready().stream())
                .map(ServiceEndpoints.Endpoint::url)
                .toList();
        return new ServiceView(
                row.name(),
                defined.spec(),
                held.map(HeldRevision::after).orElse(List.of()),
                defined.user(),
                defined.pool(),
                defined.revision(),
                definition.updatedAt(),
                endpoints.size(),
                endpoints,
                now.map(LiveServiceStatus::wantedReplicas).orElse(null),
                now.map(LiveServiceStatus::currentLoad).orElse(null),
                now.map(LiveServiceStatus::startTime).orElse(null),
                now.map(LiveServiceStatus::replicas).orElse(List.of()),
                held.map(put -> put.rollout(
                                rollout.map(Rollout::outdatedReplicas).orElse(0)))
                        .or(() -> rollout)
                        .orElse(null),
                shortage == null ? held.map(HeldRevision::reason).orElse(null) : shortage,
                warning);
    }
}
