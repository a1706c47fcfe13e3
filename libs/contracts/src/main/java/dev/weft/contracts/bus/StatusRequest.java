package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;

/**
 * A record may have been lost, so the allocator is asked to say again what it knows of a pool. This follows the
 * submission of every job that it names.
 *
 * @param unended the jobs and replicas whose end admission has not heard of, each with the revision that it has
 * @param hosts those that admission takes to be in the pool
 */
public record StatusRequest(String pool, Map<String, Long> unended, List<String> hosts)
        implements PoolMessage.ToAllocator {
    public StatusRequest {
        requireNonNull(pool, "pool");
        unended = Map.copyOf(unended);
        hosts = List.copyOf(hosts);
    }
}
