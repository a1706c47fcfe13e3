package dev.weft.allocator.pool.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.jobs.Saves;
import dev.weft.scheduling.spot.CheckpointInterval;
import java.time.Duration;

/** Decides how often a cooperative job is asked to save a checkpoint. */
public final class CheckpointTiming {
    /**
     * The interval changes only by at least this fraction, because save times vary and each change sends the job's
     * hosts a new set.
     */
    private static final double MIN_RELATIVE_CHANGE = 0.25;

    private CheckpointTiming() {}

    /**
     * Returns the attempt with the owner's interval, or else with the best one for the job's save time and rate of
     * interruptions.
     */
    public static LaunchedAttempt adjust(LaunchedAttempt launch, TrackedJob job) {
        if (!job.spec().policy().cooperates()) {
            return launch;
        }
        Duration requested = requireNonNull(job.spec().policy().checkpoint()).interval();
        JobHistory history = job.history();
        Duration best = requested != null
                ? requested
                : CheckpointInterval.of(
                        launch.saves()
                                .map(Saves::lastTook)
                                .orElse(history.past().saveTime()),
                        job.isSpot(),
                        launch.members().size(),
                        history.ran(),
                        history.interruptions());
        AssignmentSet.CheckpointSchedule now = launch.checkpoints();
        if (now != null && Math.abs((double) best.toMillis() / now.every().toMillis() - 1) < MIN_RELATIVE_CHANGE) {
            return launch;
        }
        return launch.with(new AssignmentSet.CheckpointSchedule(
                launch.saves().map(Saves::lastAt).orElse(launch.assignedAt()), best));
    }
}
