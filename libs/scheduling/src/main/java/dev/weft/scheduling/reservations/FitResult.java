package dev.weft.scheduling.reservations;

import dev.weft.scheduling.pool.Block;
import java.util.function.Supplier;

/** The result of checking a job: where it fits, or why it does not. */
public sealed interface FitResult {
    /** A block, and how many of its GPUs the job uses. */
    record Fit(Block block, int width) implements FitResult {}

    /** Why a job cannot start. The message is built lazily, since most are never read. */
    record Obstacle(Kind kind, Supplier<String> words) implements FitResult {
        public String message() {
            return words.get();
        }
    }

    enum Kind {
        NO_HOSTS,
        TOO_WIDE,
        NO_SUITABLE_HOST,
        HOSTS_DOWN,
        CHECKPOINT_HOSTS,
        QUEUE_CAP,
        USER_CAP,
        SERVICE_PEAK,
        GUARANTEED,
        CLAIMED,
        PLANNED,
        DEADLINE,
        YIELDING,
        DRAINING,
        LARGE_JOB_HOSTS,
        MAKING_ROOM,
        FRAGMENTED,
        HOSTS_FULL
    }
}
