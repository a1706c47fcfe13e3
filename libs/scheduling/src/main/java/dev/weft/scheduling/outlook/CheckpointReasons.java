package dev.weft.scheduling.outlook;

import dev.weft.scheduling.draft.Words;
import dev.weft.scheduling.pool.CheckpointHosts;
import dev.weft.scheduling.reservations.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * Explains the wait of a job that can resume only on certain hosts: which they are, and what to do if they are gone.
 */
final class CheckpointReasons {
    private static final String START_OVER = "to start from nothing, cancel it and submit it again";

    private CheckpointReasons() {}

    /** {@code found} is what holds the job back among the hosts that it accepts. */
    static Verdict.Obstacle explain(@Nullable CheckpointHosts checkpoint, Verdict.Obstacle found) {
        if (checkpoint == null) {
            return found;
        } else if (!checkpoint.missing().isEmpty()) {
            return waits(
                    "it saved on %s, to a checkpoint folder that no host of the pool has now; it resumes when one has that folder again; %s"
                            .formatted(Words.some(checkpoint.missing()), START_OVER));
        }
        String names = Words.some(checkpoint.readers().stream().sorted().toList());
        String where = checkpoint.needsEach()
                ? "its ranks' checkpoints tie it to " + names
                : "its checkpoint can be read only on " + names;
        return switch (found.kind()) {
            case HOSTS_FULL, FRAGMENTED -> waits(where + "; " + found.message());
            case HOSTS_DOWN ->
                waits("%s; %s; it waits for their return; %s, or have an admin delete the hosts that are gone for good"
                        .formatted(where, found.message(), START_OVER));
            case NO_SUITABLE_HOST, TOO_WIDE -> waits(where + ", where it cannot run now; " + START_OVER);
            default -> new Verdict.Obstacle(found.kind(), () -> where + "; " + found.message());
        };
    }

    private static Verdict.Obstacle waits(String message) {
        return new Verdict.Obstacle(Verdict.Kind.CHECKPOINT_HOSTS, () -> message);
    }
}
