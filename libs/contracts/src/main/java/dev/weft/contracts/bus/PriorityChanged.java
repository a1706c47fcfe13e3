package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

/** A user has given a job another priority. Of two, the one with the higher {@code revision} is the later. */
public record PriorityChanged(String pool, String jobId, long revision, int priority)
        implements PoolMessage.ToAllocator {
    public PriorityChanged {
        requireNonNull(pool, "pool");
        requireNonNull(jobId, "jobId");
    }
}
