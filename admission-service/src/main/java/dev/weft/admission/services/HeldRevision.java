package dev.weft.admission.services;

import dev.weft.admission.jobs.DependencyStatus;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.Rollout;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * A put that has passed every check, and that the allocator hears of only once its {@code after} have succeeded. Stored as
 * JSON.
 *
 * @param next has the service's next revision, which any other change takes instead
 * @param waitsFor those of {@code after} that have not ended. It is empty if one did not succeed.
 */
record HeldRevision(ServiceDefined next, Instant putAt, List<String> after, List<String> waitsFor, Reason reason) {

    /** Empty if nothing holds the revision back. */
    static Optional<HeldRevision> of(ServiceDefined next, Instant putAt, List<String> after, DependencyStatus status) {
        String subject = status.failure() == null ? "revision " + next.revision() + " " : "nothing was rolled out: ";
        return status.obstacle()
                .map(why -> new HeldRevision(
                        next, putAt, after, status.unended(), new Reason(why.code(), subject + why.message())));
    }

    boolean waits() {
        return !waitsFor.isEmpty();
    }

    Rollout rollout(int outdatedReplicas) {
        return new Rollout(waits() ? Rollout.State.WAITING : Rollout.State.FAILED, outdatedReplicas, reason);
    }
}
