package dev.weft.contracts.bus;

/** A message that is keyed by its pool, so that the pool's one consumer reads all of them in order. */
public sealed interface PoolMessage extends Message {
    String pool();

    @Override
    default String key() {
        return pool();
    }

    /** What admission tells the allocator of a pool. */
    sealed interface ToAllocator extends PoolMessage
            permits DeadlineChanged,
                    HostOrder,
                    JobCancelled,
                    JobHeld,
                    JobSubmitted,
                    PoolRules,
                    PriorityChanged,
                    ServiceDefined,
                    ServiceDeleted,
                    StatusRequest,
                    TimeLimitRequested {
        @Override
        default Topic topic() {
            return Topic.SUBMISSIONS;
        }
    }

    /** What the allocator of a pool has decided. */
    sealed interface Decision extends PoolMessage
            permits GpuTimeMeasured, JobChanged, JobFound, JobWarned, ReplicaChanged, TimeLimitChanged {
        @Override
        default Topic topic() {
            return Topic.DECISIONS;
        }
    }

    /** What a host or a gateway has seen of a pool. */
    sealed interface Observation extends PoolMessage permits GatewayHeartbeat, HostReport, TrafficCounted {
        @Override
        default Topic topic() {
            return Topic.TELEMETRY;
        }
    }

    /** What the forecast service predicts for a pool. */
    sealed interface Forecast extends PoolMessage permits DemandForecast, JobEstimated {
        @Override
        default Topic topic() {
            return Topic.FORECASTS;
        }
    }
}
