package dev.weft.contracts.services;

import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.json.WireName;
import org.jspecify.annotations.Nullable;

/**
 * How far a service's replicas are from its spec.
 *
 * @param outdatedReplicas those that were launched for another spec, and have not ended
 * @param reason why it has failed, or what it waits for
 */
public record Rollout(
        State state, int outdatedReplicas, @Nullable Reason reason) {

    /** A failed rollout stays as it is until the service is put again or rolled back. */
    public enum State implements WireName {
        COMPLETE,
        ROLLING,
        FAILED,
        /** For the jobs in its {@code after}. */
        WAITING
    }
}
