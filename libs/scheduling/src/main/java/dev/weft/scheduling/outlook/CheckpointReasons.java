package dev.weft.scheduling.outlook;

import dev.weft.scheduling.draft.ReasonText;
import dev.weft.scheduling.pool.CheckpointHosts;
import dev.weft.scheduling.reservations.FitResult;
import org.jspecify.annotations.Nullable;

/**
 * Explains the wait of a job that can resume only on certain hosts: which they are, and what to do if they are gone.
 */
final class CheckpointReasons {
    private static final String START_OVER = "to start from nothing, cancel it and submit it again";

    private CheckpointReasons() {}

    /** {@code found} is what holds the job back among the hosts that it accepts. */
    static FitResult.Obstacle explain(@Nullable CheckpointHosts checkpoint, FitResult.Obstacle found) {
        if (checkpoint == null) {
            return found;
        } else if (!checkpoint.missing().isEmpty()) {
            return waits(
                    "it saved on %s, to a checkpoint folder that no host able to run it has now; it resumes when one has that folder again; %s"
                            .formatted(ReasonText.some(checkpoint.missing()), START_OVER));
        }
        String names = ReasonText.some(checkpoint.readers().stream().sorted().toList());
        String where = checkpoint.needsEach()
                ? "its ranks' checkpoints tie it to " + names
                : "its checkpoint can be read only on " + names;
        return switch (found.kind()) {
            case HOSTS_FULL, FRAGMENTED -> waits(where + "; " + found.message());
            case HOSTS_DOWN ->
                waits("%s; %s; it waits for their return; %s, or have an admin delete the hosts that are gone for good"
                        .formatted(where, found.message(), START_OVER));
            case NO_SUITABLE_HOST, TOO_WIDE -> waits(where + ", where it cannot run now; " + START_OVER);
            default -> new FitResult.Obstacle(found.kind(), () -> where + "; " + found.message());
        };
    }

    private static FitResult.Obstacle waits(String message) {
        return new FitResult.Obstacle(FitResult.Kind.CHECKPOINT_HOSTS, () -> message);
    }
}
