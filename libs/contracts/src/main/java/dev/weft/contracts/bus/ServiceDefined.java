package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.jobs.Submitter;
import dev.weft.contracts.services.ServiceSpec;
import org.jspecify.annotations.Nullable;

/**
 * Admission has accepted a service, or a change to it.
 *
 * @param revision rises with every change and deletion of a service of this name
 * @param byAdmin whether its owner last put it as an admin; null if that was not recorded
 */
public record ServiceDefined(
        String pool,
        String service,
        long revision,
        String user,
        @Nullable RunAs runAs,
        ServiceSpec spec,
        @Nullable Boolean byAdmin)
        implements PoolMessage.ToAllocator {
    public ServiceDefined {
        requireNonNull(pool, "pool");
        requireNonNull(service, "service");
        requireNonNull(user, "user");
        requireNonNull(spec, "spec");
    }

    /** With no record of its owner's role. */
    public ServiceDefined(
            String pool, String service, long revision, String user, @Nullable RunAs runAs, ServiceSpec spec) {
        this(pool, service, revision, user, runAs, spec, null);
    }

    public Submitter submitter() {
        return Submitter.of(user, byAdmin);
    }
}
