package dev.weft.executor.work;

import dev.weft.contracts.jobs.Saves;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The state of an attempt's checkpoint requests. It is journalled, so a request survives a restart of the executor.
 *
 * @param askedAt when the open request was made; null if none is open
 * @param promptedAt when the job was last asked, or reminded of an open request
 * @param stopSince when the grace period for the last save before a preemption began
 */
public record CheckpointRequestState(
        @Nullable Instant askedAt,
        @Nullable Instant promptedAt,
        @Nullable Instant stopSince,
        @Nullable Saves saves) {
    public static final CheckpointRequestState NEVER = new CheckpointRequestState(null, null, null, null);

    CheckpointRequestState asked(Instant now) {
        return new CheckpointRequestState(askedAt == null ? now : askedAt, now, stopSince, saves);
    }

    CheckpointRequestState stopping(Instant now) {
        return new CheckpointRequestState(askedAt, promptedAt, now, saves);
    }

    CheckpointRequestState answered(Instant at, Duration took) {
        return new CheckpointRequestState(
                null, promptedAt, stopSince, new Saves(saves == null ? 1 : saves.count() + 1, at, took));
    }

    boolean savedForStop() {
        return stopSince != null && saves != null && !saves.lastAt().isBefore(stopSince);
    }
}
