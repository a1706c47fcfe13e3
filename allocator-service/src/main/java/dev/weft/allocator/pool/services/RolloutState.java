package dev.weft.allocator.pool.services;

import dev.weft.allocator.backoff.BackOff;
import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.jobs.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which spec a service's replicas are to run, and how that has gone. Stored as JSON.
 *
 * @param proven the last version that all its replicas ran. It fills in while the target is on trial, or has failed.
 * @param halt why the rollout of the target has stopped
 * @param failedStarts null unless a replica has failed before it was ready, and none has served since
 */
public record RolloutState(
        ServiceVersion target,
        @Nullable ServiceVersion proven,
        @Nullable Reason halt,
        @Nullable Setback setback,
        @Nullable FailedStarts failedStarts) {
    private static final BackOff BACK_OFF = new BackOff(Duration.ofSeconds(1), Duration.ofMinutes(2));

    /** A failure this long after the last one's pause is the first of a new row. */
    private static final Duration FORGIVEN_AFTER = Duration.ofMinutes(10);

    /** After this many failed starts in a row, a service is failing. */
    private static final int MOST_FAILED_STARTS = 3;

    /** One that has served first keeps its room for this long, so that jobs do not take it during a short outage. */
    private static final Duration OUTAGE = Duration.ofHours(1);

    /** Replicas that were launched together count as one. */
    public record FailedStarts(int count, Instant since) {}

    /** What a service may ask of its pool. */
    enum Credit {
        /** The replicas and the room that its load calls for. */
        FULL,
        /** None of its replicas has been ready yet. It has its minimum, or one after a failure. Only uploaded history keeps room for more. */
        UNPROVEN,
        /** Its replicas keep failing to start. It has one, on GPUs that jobs leave free. */
        FAILING
    }

    /** The latest of {@code failures} in a row. No replica is ordered before {@code notBefore}. */
    public record Setback(int failures, Reason reason, Instant notBefore) {}

    static RolloutState of(ServiceDefined first) {
        return new RolloutState(new ServiceVersion(first.revision(), first), null, null, null, null);
    }

    /** Any new revision gives a failed target another try. */
    RolloutState towards(ServiceDefined next) {
        long generation = Stream.concat(Stream.of(target), Stream.ofNullable(proven))
                .filter(known -> known.launchesAs(next))
                .map(ServiceVersion::generation)
                .findFirst()
                .orElse(next.revision());
        return new RolloutState(new ServiceVersion(generation, next), proven, null, null, null);
    }

    boolean isTarget(ReplicaRecord replica) {
        return replica.generation() == target.generation();
    }

    /** The version to fall back on, if the target is another. */
    Optional<ServiceVersion> fallback() {
        return Optional.ofNullable(proven).filter(earlier -> earlier.generation() != target.generation());
    }

    RolloutState arrived() {
        return new RolloutState(target, target, null, setback, failedStarts);
    }

    RolloutState serving() {
        return new RolloutState(target, proven, halt, setback, null);
    }

    /** For a service that has no ready replica. */
    Credit credit(Instant now) {
        if (failedStarts != null
                && failedStarts.count() >= MOST_FAILED_STARTS
                && (proven == null || now.isAfter(failedStarts.since().plus(OUTAGE)))) {
            return Credit.FAILING;
        }
        return proven == null ? Credit.UNPROVEN : Credit.FULL;
    }

    /** Replicas that fail during a pause were launched together, and count as one failure. */
    RolloutState failed(ReplicaRecord replica, ReplicaJobs.Failure failure, Instant now) {
        var reason = new Reason(
                failure.reason().code(),
                "replica " + replica.id() + ": " + failure.reason().message());
        if (failure.ownFault() && isTarget(replica) && fallback().isPresent()) {
            return new RolloutState(target, proven, requireNonNullElse(halt, reason), setback, failedStarts);
        } else if (isPaused(now)) {
            return this;
        }
        int failures =
                setback == null || now.isAfter(setback.notBefore().plus(FORGIVEN_AFTER)) ? 1 : setback.failures() + 1;
        FailedStarts starts = failedStarts;
        if (replica.readyAt() == null) {
            starts = starts == null ? new FailedStarts(1, now) : new FailedStarts(starts.count() + 1, starts.since());
        }
        return new RolloutState(
                target, proven, halt, new Setback(failures, reason, now.plus(BACK_OFF.after(failures))), starts);
    }

    boolean isPaused(Instant now) {
        return setback != null && now.isBefore(setback.notBefore());
    }

    /** The failure that still tells something about a replica that was ordered at {@code time}. */
    Optional<Reason> failureBefore(Instant time) {
        return Optional.ofNullable(setback)
                .filter(last -> time.isBefore(last.notBefore().plus(BACK_OFF.longest())))
                .map(Setback::reason);
    }
}
