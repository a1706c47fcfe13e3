package dev.weft.allocator.pool.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.jobs.JobClass;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Reason;
import dev.weft.scheduling.reservations.FitResult;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Writes the reasons that users read for why a job failed, is being stopped or waits. */
public final class JobReasons {
    public static final String RESTORED = "restored";

    public static final Reason RECOVERING =
            new Reason("recovering", "the allocator has just started, and places nothing until each host has reported");

    private JobReasons() {}

    public static Reason of(FitResult.Obstacle obstacle, String suffix) {
        return new Reason(obstacle.kind().name().toLowerCase(Locale.ROOT), obstacle.message() + suffix);
    }

    /** Null for a job that has nothing to explain, or whose wait the scheduler explains. */
    public static @Nullable Reason of(TrackedJob job) {
        LaunchedAttempt launch = job.launch();
        if (job.state() == JobState.CANCELLED) {
            return new Reason("cancelled", "cancelled on request");
        } else if (launch == null) {
            return null;
        }
        return ofFailure(launch, job.spec())
                .or(() -> Optional.ofNullable(launch.stopCause())
                        .filter(cause -> !launch.hasEnded() && !job.progress().cancelled())
                        .map(cause -> new Reason(stopCode(job.spec()), "being stopped " + cause)))
                .or(() -> ofStall(job, launch))
                .orElse(null);
    }

    private static Optional<Reason> ofStall(TrackedJob job, LaunchedAttempt launch) {
        Stall stall = launch.stall();
        if (stall == null || launch.hasEnded() || job.progress().cancelled()) {
            return Optional.empty();
        }
        return Optional.ofNullable(stall.stop())
                .map(stop -> new Reason(stop.code(), "being stopped " + stop.message()))
                .or(() -> stall.warning(job.spec().policy()));
    }

    public static Optional<Reason> ofFailure(LaunchedAttempt launch, JobSpec spec) {
        return launch.failedMember().map(failedMember -> {
            HostReport.End end = requireNonNull(failedMember.end());
            Optional<Reason> stalled = launch.stallFailure();
            if (stalled.isPresent() && end.outcome() == Outcome.FAILED) {
                return stalled.get();
            }
            String where = " on " + failedMember.host() + (end.detail() == null ? "" : ": " + end.detail());
            return switch (end.outcome()) {
                case SUCCEEDED, FAILED -> new Reason("exit_code", "exited with code " + end.exitCode() + where);
                case LAUNCH_FAILED -> new Reason("launch_failed", "could not start" + where);
                case TIMED_OUT ->
                    new Reason(
                            "time_limit",
                            "stopped at its time limit of " + spec.policy().timeLimit() + where);
                case CANCELLED -> new Reason("cancelled", "stopped" + where);
                case PREEMPTED, EVICTED ->
                    new Reason(stopCode(spec), "stopped " + requireNonNullElse(launch.stopCause(), "for other work"));
                case SHUT_DOWN -> new Reason("shut_down", "stopped by weft down" + where);
                case LOST -> new Reason("lost", "lost" + where);
            };
        });
    }

    private static String stopCode(JobSpec spec) {
        return spec.policy().jobClass() == JobClass.SPOT ? "preempted" : "evicted";
    }

    public static Reason backingOff(JobHistory.RetryBackoff setback, Instant now) {
        long seconds = Math.max(0, Duration.between(now, setback.notBefore()).toSeconds()) + 1;
        return new Reason("backing_off", lastFailure(setback) + "; the next try may start in " + seconds + " s");
    }

    public static String lastFailure(JobHistory.RetryBackoff setback) {
        return "attempt " + setback.attempt().number() + ": " + setback.reason().message();
    }
}
