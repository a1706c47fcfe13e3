package dev.weft.allocator.pool.services;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.SetVersion;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What is stored of a replica beside its attempt, as JSON.
 *
 * @param generation that of the {@link ServiceVersion} that it runs
 * @param failingSince set while one that was ready fails its health checks
 */
public record ReplicaRecord(
        String id,
        long generation,
        @Nullable Instant readyAt,
        @Nullable Instant failingSince,
        @Nullable Drain drain) {

    /** {@code version} is that of the first list of endpoints in which the replica is no longer ready. */
    public record Drain(Instant since, SetVersion version) {}

    ReplicaRecord healthy(Instant now) {
        return new ReplicaRecord(id, generation, requireNonNullElse(readyAt, now), null, drain);
    }

    ReplicaRecord failing(Instant now) {
        return readyAt == null || failingSince != null ? this : new ReplicaRecord(id, generation, readyAt, now, drain);
    }

    ReplicaRecord with(Drain begun) {
        return new ReplicaRecord(id, generation, readyAt, failingSince, begun);
    }
}
