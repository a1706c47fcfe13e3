package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A user has changed or removed a job's deadline. Of two, the one with the higher {@code revision} is the later. */
public record DeadlineChanged(
        String pool, String jobId, long revision, @Nullable Instant finishBy) implements PoolMessage.ToAllocator {
    public DeadlineChanged {
        requireNonNull(pool, "pool");
        requireNonNull(jobId, "jobId");
    }
}
