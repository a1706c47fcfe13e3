package dev.weft.allocator.services;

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
 * Which spec a service's replicas are to run, and how that has gone. Stored as JSON.
 *
 * @param proven the last version that all its replicas ran. It fills in while the target is on trial, or has failed.
 * @param halt why the rollout of the target has stopped
 * @param failedStarts null unless a replica has failed before it was ready, and none has served since
 */
public record Course(
        Version target,
        @Nullable Version proven,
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

    static Course of(ServiceDefined first) {
        return new Course(new Version(first.revision(), first), null, null, null, null);
    }

    /** Any new revision gives a failed target another try. */
    Course towards(ServiceDefined next) {
        long generation = Stream.concat(Stream.of(target), Stream.ofNullable(proven))
                .filter(known -> known.launchesAs(next))
                .map(Version::generation)
                .findFirst()
                .orElse(next.revision());
        return new Course(new Version(generation, next), proven, null, null, null);
    }

    boolean isTarget(Replica replica) {
        return replica.generation() == target.generation();
    }

    /** The version to fall back on, if the target is another. */
    Optional<Version> fallback() {
        return Optional.ofNullable(proven).filter(earlier -> earlier.generation() != target.generation());
    }

    Course arrived() {
        return new Course(target, target, null, setback, failedStarts);
    }

    Course serving() {
        return new Course(target, proven, halt, setback, null);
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
    Course failed(Replica replica, Site.Ending ending, Instant now) {
        var reason = new Reason(
                ending.reason().code(),
                "replica " + replica.id() + ": " + ending.reason().message());
        if (ending.ownFault() && isTarget(replica) && fallback().isPresent()) {
            return new Course(target, proven, requireNonNullElse(halt, reason), setback, failedStarts);
        } else if (isPaused(now)) {
            return this;
        }
        int failures =
                setback == null || now.isAfter(setback.notBefore().plus(FORGIVEN_AFTER)) ? 1 : setback.failures() + 1;
        FailedStarts starts = failedStarts;
        if (replica.readyAt() == null) {
            starts = starts == null ? new FailedStarts(1, now) : new FailedStarts(starts.count() + 1, starts.since());
        }
        return new Course(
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
