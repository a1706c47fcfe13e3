package dev.weft.admission.services;

import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.contracts.services.ServiceSpec;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A service's present spec, with what is needed to undo it. Stored as JSON.
 *
 * @param createdIn the first revision since the name was last free. Earlier replicas were another service's.
 * @param launchedIn the first revision that launches replicas as the present one does
 * @param hasServed whether such a replica has ever been ready
 * @param previous what a rollback restores: the last spec that launched other replicas, passing over any that never served
 * @param previousIn the last revision that had {@code previous}; null if it was stored without
 */
record StoredService(
        ServiceDefined current,
        Instant updatedAt,
        long createdIn,
        long launchedIn,
        boolean hasServed,
        @Nullable ServiceSpec previous,
        @Nullable Long previousIn) {

    static StoredService of(ServiceDefined first, Instant now) {
        return new StoredService(first, now, first.revision(), first.revision(), false, null, null);
    }

    StoredService changedTo(ServiceDefined next, Instant now) {
        if (next.spec().launchesAs(current.spec())) {
            return new StoredService(next, now, createdIn, launchedIn, hasServed, previous, previousIn);
        } else if (previous != null && next.spec().launchesAs(previous)) {
            return new StoredService(
                    next, now, createdIn, next.revision(), true, hasServed ? current.spec() : null, current.revision());
        }
        return new StoredService(
                next,
                now,
                createdIn,
                next.revision(),
                false,
                hasServed || previous == null ? current.spec() : previous,
                hasServed || previous == null ? Long.valueOf(current.revision()) : previousIn);
    }

    StoredService after(ServiceEndpoints endpoints) {
        boolean serves = endpoints.ready().stream()
                .flatMap(ready -> ReplicaId.parse(ready.replica()).stream())
                .anyMatch(id -> id.revision() >= launchedIn);
        return new StoredService(current, updatedAt, createdIn, launchedIn, hasServed || serves, previous, previousIn);
    }
}
