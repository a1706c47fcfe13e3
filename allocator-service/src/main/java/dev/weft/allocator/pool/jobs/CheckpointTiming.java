package dev.weft.allocator.pool.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.jobs.Saves;
import dev.weft.scheduling.spot.CheckpointInterval;
import java.time.Duration;

/** When a cooperative job is asked for its periodic saves. */
public final class CheckpointTiming {
    /** Save times vary, and each new interval costs the job's hosts a set. */
    private static final double CHANGE_WORTH_MAKING = 0.25;

    private CheckpointTiming() {}

    /** The launch with the rhythm that fits all that is known of the job's saves. */
    public static LaunchedAttempt adjust(LaunchedAttempt launch, TrackedJob job) {
        if (!job.spec().cooperates()) {
            return launch;
        }
        Duration owners = requireNonNull(job.spec().checkpoint()).interval();
        JobHistory history = job.history();
        Duration best = owners != null
                ? owners
                : CheckpointInterval.of(
                        launch.saves()
                                .map(Saves::lastTook)
                                .orElse(history.past().saveTime()),
                        job.isSpot(),
                        launch.members().size(),
                        history.ran(),
                        history.interruptions());
        AssignmentSet.Rhythm now = launch.checkpoints();
        if (now != null && Math.abs((double) best.toMillis() / now.every().toMillis() - 1) < CHANGE_WORTH_MAKING) {
            return launch;
        }
        return launch.with(
                new AssignmentSet.Rhythm(launch.saves().map(Saves::lastAt).orElse(launch.assignedAt()), best));
    }
}
