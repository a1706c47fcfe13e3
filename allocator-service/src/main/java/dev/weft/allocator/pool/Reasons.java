package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import dev.weft.scheduling.reservations.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Words what has gone wrong with a job. */
final class Reasons {
    static final Reason RECOVERING =
            new Reason("recovering", "the allocator has just started, and places nothing until each host has reported");

    private Reasons() {}

    static Reason of(Verdict.Obstacle obstacle, String suffix) {
        return new Reason(obstacle.kind().name().toLowerCase(Locale.ROOT), obstacle.message() + suffix);
    }

    /** Null for a job that has nothing to explain, or whose wait the scheduler explains. */
    static @Nullable Reason of(TrackedJob job) {
        Launch launch = job.launch();
        if (job.state() == JobState.CANCELLED) {
            return new Reason("cancelled", "cancelled on request");
        } else if (launch == null) {
            return null;
        }
        return ofFailure(launch, job.spec())
                .or(() -> Optional.ofNullable(launch.stopCause())
                        .filter(cause -> !launch.hasEnded() && !job.progress().cancelled())
                        .map(cause -> new Reason("preempted", "being stopped " + cause)))
                .orElse(null);
    }

    static Optional<Reason> ofFailure(Launch launch, JobSpec spec) {
        return launch.culprit().map(culprit -> {
            HostReport.End end = requireNonNull(culprit.end());
            String where = " on " + culprit.host() + (end.detail() == null ? "" : ": " + end.detail());
            return switch (end.outcome()) {
                case SUCCEEDED, FAILED -> new Reason("exit_code", "exited with code " + end.exitCode() + where);
                case LAUNCH_FAILED -> new Reason("launch_failed", "could not start" + where);
                case TIMED_OUT -> new Reason("time_limit", "stopped at its time limit of " + spec.policy().timeLimit() + where);
                case CANCELLED -> new Reason("cancelled", "stopped" + where);
                case PREEMPTED ->
                    new Reason("preempted", "stopped " + requireNonNullElse(launch.stopCause(), "for other work"));
                case SHUT_DOWN -> new Reason("shut_down", "stopped by weft down" + where);
                case LOST -> new Reason("lost", "lost" + where);
            };
        });
    }

    /** Says why a silent host's work is not given up, if it is not. */
    static Optional<String> ofSilence(TrackedHost host) {
        return switch (host.record.contact()) {
            case CUT_OFF -> Optional.of("its gateway has been out, so it keeps its work");
            case AWAITED ->
                Optional.of(
                        "it fell silent with most of its pool, so it keeps its work until it returns or an admin deletes it");
            case REACHABLE, UNREACHABLE, LOST -> Optional.empty();
        };
    }

    static Reason backingOff(History.Setback setback, Instant now) {
        long seconds = Math.max(0, Duration.between(now, setback.notBefore()).toSeconds()) + 1;
        return new Reason("backing_off", recall(setback) + "; the next try may start in " + seconds + " s");
    }

    static String recall(History.Setback setback) {
        return "attempt " + setback.attempt().number() + ": " + setback.reason().message();
    }
}
