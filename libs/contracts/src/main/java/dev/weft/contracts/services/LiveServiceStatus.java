package dev.weft.contracts.services;

import dev.weft.contracts.jobs.Reason;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The parts of a {@link ServiceView} that the allocator answers, as of the spec's {@code revision}. */
public record LiveServiceStatus(
        String name,
        long revision,
        int wantedReplicas,
        @Nullable Double currentLoad,
        Duration startTime,
        List<ReplicaView> replicas,
        Rollout rollout,
        @Nullable Reason reason) {}
