package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.json.WireName;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Something that a pool is to do with one of its hosts.
 *
 * @param at for a drain, when the host goes out of use; null for at once
 * @param evict for a drain, true if on-demand jobs and replicas must leave then too
 */
public record HostOrder(
        String pool,
        String host,
        Action action,
        @Nullable Instant at,
        @Nullable String reason,
        @Nullable Boolean evict) implements PoolMessage.ToAllocator {
    public HostOrder {
        requireNonNull(pool, "pool");
        requireNonNull(host, "host");
        requireNonNull(action, "action");
    }

    public enum Action implements WireName {
        DRAIN,
        /** Ends a drain, and the cool-off after a fault. */
        RESUME,
        /** Forgets a host that is gone. */
        DELETE,
        /** Forgets a host that has registered in another pool. */
        LEAVE
    }

    public static HostOrder of(String pool, String host, Action action) {
        return new HostOrder(pool, host, action, null, null, null);
    }
}
