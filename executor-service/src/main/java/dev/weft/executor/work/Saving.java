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
public record Saving(
        @Nullable Instant askedAt,
        @Nullable Instant promptedAt,
        @Nullable Instant stopSince,
        @Nullable Saves saves) {
    public static final Saving NEVER = new Saving(null, null, null, null);

    Saving asked(Instant now) {
        return new Saving(askedAt == null ? now : askedAt, now, stopSince, saves);
    }

    Saving stopping(Instant now) {
        return new Saving(askedAt, promptedAt, now, saves);
    }

    Saving answered(Instant at, Duration took) {
        return new Saving(null, promptedAt, stopSince, new Saves(saves == null ? 1 : saves.count() + 1, at, took));
    }

    boolean savedForStop() {
        return stopSince != null && saves != null && !saves.lastAt().isBefore(stopSince);
    }
}
