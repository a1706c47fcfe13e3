package dev.weft.contracts.bus;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.util.List;

/** A record on the bus. Its {@code kind} names its type; both are stored in topics, so neither may be renamed. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
@JsonSubTypes({
    @JsonSubTypes.Type(value = JobSubmitted.class, name = "job_submitted"),
    @JsonSubTypes.Type(value = JobHeld.class, name = "job_held"),
    @JsonSubTypes.Type(value = JobCancelled.class, name = "job_cancelled"),
    @JsonSubTypes.Type(value = PriorityChanged.class, name = "priority_changed"),
    @JsonSubTypes.Type(value = DeadlineChanged.class, name = "deadline_changed"),
    @JsonSubTypes.Type(value = TimeLimitRequested.class, name = "time_limit_requested"),
    @JsonSubTypes.Type(value = TimeLimitChanged.class, name = "time_limit_changed"),
    @JsonSubTypes.Type(value = JobEstimated.class, name = "job_estimated"),
    @JsonSubTypes.Type(value = JobChanged.class, name = "job_changed"),
    @JsonSubTypes.Type(value = JobWarned.class, name = "job_warned"),
    @JsonSubTypes.Type(value = StatusRequest.class, name = "status_request"),
    @JsonSubTypes.Type(value = PoolRules.class, name = "pool_rules"),
    @JsonSubTypes.Type(value = ServiceDefined.class, name = "service_defined"),
    @JsonSubTypes.Type(value = ServiceDeleted.class, name = "service_deleted"),
    @JsonSubTypes.Type(value = ServiceEndpoints.class, name = "service_endpoints"),
    @JsonSubTypes.Type(value = ReplicaChanged.class, name = "replica_changed"),
    @JsonSubTypes.Type(value = GpuTimeMeasured.class, name = "gpu_time_measured"),
    @JsonSubTypes.Type(value = TrafficCounted.class, name = "traffic_counted"),
    @JsonSubTypes.Type(value = TrafficUploaded.class, name = "traffic_uploaded"),
    @JsonSubTypes.Type(value = DemandForecast.class, name = "demand_forecast"),
    @JsonSubTypes.Type(value = HostReport.class, name = HostReport.KIND),
    @JsonSubTypes.Type(value = GatewayHeartbeat.class, name = "gateway_heartbeat"),
    @JsonSubTypes.Type(value = JobFound.class, name = "job_found"),
    @JsonSubTypes.Type(value = AssignmentSet.class, name = "assignment_set"),
    @JsonSubTypes.Type(value = HostRegistered.class, name = "host_registered"),
    @JsonSubTypes.Type(value = HostUnregistered.class, name = "host_unregistered"),
    @JsonSubTypes.Type(value = HostOrder.class, name = "host_order"),
    @JsonSubTypes.Type(value = DeadLetter.class, name = "dead_letter")
})
public sealed interface Message
        permits PoolMessage,
                ServiceEndpoints,
                TrafficUploaded,
                AssignmentSet,
                HostRegistered,
                HostUnregistered,
                DeadLetter {
    Topic topic();

    String key();

    /** Whether its compacted topic may forget the key, once the consumers have had time to read this. */
    default boolean endsKey() {
        return false;
    }

    /** Those of one kind, in their order. */
    static <M extends Message> List<M> among(List<Message> messages, Class<M> kind) {
        return messages.stream().filter(kind::isInstance).map(kind::cast).toList();
    }
}
