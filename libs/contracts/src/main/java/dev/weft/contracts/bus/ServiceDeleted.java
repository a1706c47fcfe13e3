package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

/** A service's replicas are to be drained and stopped, and its traffic forgotten. */
public record ServiceDeleted(String pool, String service, long revision) implements PoolMessage.ToAllocator {
    public ServiceDeleted {
        requireNonNull(pool, "pool");
        requireNonNull(service, "service");
    }
}
