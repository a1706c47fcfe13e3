package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.jobs.Attempt;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The status of a replica that has been given GPUs. Of two, the one with the higher {@code revision} is the later.
 *
 * @param secrets the names of those that its launch needs, which the service's present spec may no longer hold
 * @param gpuFraction set if it holds only this part of its GPU
 */
public record ReplicaChanged(
        String pool,
        String service,
        String replica,
        long revision,
        String user,
        String queue,
        List<String> secrets,
        Attempt attempt,
        @Nullable Double gpuFraction)
        implements PoolMessage.Decision {

    public ReplicaChanged {
        requireNonNull(pool, "pool");
        requireNonNull(service, "service");
        requireNonNull(replica, "replica");
        requireNonNull(user, "user");
        requireNonNull(queue, "queue");
        requireNonNull(attempt, "attempt");
        secrets = List.copyOf(secrets);
    }
}
