package dev.weft.allocator.pool.services;

import static java.util.Objects.requireNonNullElse;

import dev.weft.allocator.backoff.BackOff;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.jobs.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which version a service's replicas should run, and how its rollout has gone. Stored as JSON.
 *
 * @param proven the last version whose rollout completed. Its replicas make up the numbers until one of the target is
 *     ready, and after the target has failed.
 * @param halt why the rollout of the target has stopped
 * @param failedStarts null unless a replica has failed before it was ready, and none has served since
 */
public record RolloutState(
        ServiceVersion target,
        @Nullable ServiceVersion proven,
        @Nullable Reason halt,
        @Nullable ReplicaBackoff setback,
        @Nullable FailedStarts failedStarts) {
    private static final BackOff BACK_OFF = new BackOff(Duration.ofSeconds(1), Duration.ofMinutes(2));

    /** A failure this long after the previous back-off ended is counted as a first failure again. */
    private static final Duration RESET_FAILURES_AFTER = Duration.ofMinutes(10);

    /** After this many failed starts in a row, a service is failing. */
    private static final int MAX_FAILED_STARTS = 3;

    /**
     * A service that has worked before counts as failing only after this long, so that jobs do not take its GPUs during
     * a short outage.
     */
    private static final Duration OUTAGE_GRACE = Duration.ofHours(1);

    /** Replicas that were launched together count as one. */
    public record FailedStarts(int count, Instant since) {}

    /** How many GPUs a service may use and reserve. */
    enum Allowance {
        /** As many as its load calls for. */
        FULL,
        /**
         * None of its replicas has been ready yet. It gets its minimum of replicas, or one after a failure. More GPUs
         * are reserved only if traffic history was uploaded for it.
         */
        UNPROVEN,
        /** Its replicas keep failing to start. It has one, on GPUs that jobs leave free. */
        FAILING
    }

    /** The latest of {@code failures} in a row. No replica is ordered before {@code notBefore}. */
    public record ReplicaBackoff(int failures, Reason reason, Instant notBefore) {}

    static RolloutState of(ServiceDefined first) {
        return new RolloutState(new ServiceVersion(first.revision(), first), null, null, null, null);
    }

    /** The state after a new definition, which also gives a failed rollout another try. */
    RolloutState withTarget(ServiceDefined next) {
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

    RolloutState completed() {
        return new RolloutState(target, target, null, setback, failedStarts);
    }

    RolloutState serving() {
        return new RolloutState(target, proven, halt, setback, null);
    }

    /** The allowance of a service that has no ready replica. */
    Allowance allowance(Instant now) {
        if (failedStarts != null
                && failedStarts.count() >= MAX_FAILED_STARTS
                && (proven == null || now.isAfter(failedStarts.since().plus(OUTAGE_GRACE)))) {
            return Allowance.FAILING;
        }
        return proven == null ? Allowance.UNPROVEN : Allowance.FULL;
    }

    /**
     * The state after a replica has failed. Replicas that fail during a back-off were launched together, and count as
     * one failure.
     */
    RolloutState failed(ReplicaRecord replica, ReplicaJobs.Failure failure, Instant now) {
        var reason = new Reason(
                failure.reason().code(),
                "replica " + replica.id() + ": " + failure.reason().message());
        if (failure.ownFault() && isTarget(replica) && fallback().isPresent()) {
            return new RolloutState(target, proven, requireNonNullElse(halt, reason), setback, failedStarts);
        } else if (isPaused(now)) {
            return this;
        }
        int failures = setback == null || now.isAfter(setback.notBefore().plus(RESET_FAILURES_AFTER))
                ? 1
                : setback.failures() + 1;
        FailedStarts starts = failedStarts;
        if (replica.readyAt() == null) {
            starts = starts == null ? new FailedStarts(1, now) : new FailedStarts(starts.count() + 1, starts.since());
        }
        return new RolloutState(
                target, proven, halt, new ReplicaBackoff(failures, reason, now.plus(BACK_OFF.after(failures))), starts);
    }

    boolean isPaused(Instant now) {
        return setback != null && now.isBefore(setback.notBefore());
    }

    /** The latest failure, if it is recent enough to explain a replica that was ordered at {@code time}. */
    Optional<Reason> failureBefore(Instant time) {
        return Optional.ofNullable(setback)
                .filter(last -> time.isBefore(last.notBefore().plus(BACK_OFF.longest())))
                .map(ReplicaBackoff::reason);
    }
}
