package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.jobs.Saves;
import dev.weft.scheduling.spot.CheckpointInterval;
import java.time.Duration;

/** When a cooperative job is asked for its periodic saves. */
final class Rhythms {
    /** Save times vary, and each new interval costs the job's hosts a set. */
    private static final double CHANGE_WORTH_MAKING = 0.25;

    private Rhythms() {}

    /** The launch with the rhythm that fits all that is known of the job's saves. */
    static Launch tuned(Launch launch, TrackedJob job) {
        if (!job.spec().policy().cooperates()) {
            return launch;
        }
        Duration owners = requireNonNull(job.spec().policy().checkpoint()).interval();
        History history = job.history();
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
