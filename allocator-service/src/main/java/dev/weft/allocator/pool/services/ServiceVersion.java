package dev.weft.allocator.pool.services;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.services.Load;
import dev.weft.contracts.services.ServiceSpec;
import dev.weft.scheduling.services.ServiceSizing;
import java.time.Duration;
import java.util.Objects;

/**
 * A service's spec at one revision. Stored as JSON.
 *
 * @param generation shared by revisions that launch the same replica, as after a change of only the scaling fields
 */
public record ServiceVersion(long generation, ServiceDefined defined) {

    /** The period to which {@code maxSwap} applies. */
    private static final Duration SWAP_PERIOD = Duration.ofMinutes(1);

    ServiceSpec spec() {
        return defined.spec();
    }

    boolean launchesAs(ServiceDefined other) {
        return spec().launchesAs(other.spec())
                && Objects.equals(defined.runAs(), other.runAs())
                && defined.submitter().equals(other.submitter());
    }

    ServiceSizing sizing() {
        ServiceSpec spec = spec();
        Double load =
                spec.load() == Load.CONCURRENCY ? spec.concurrencyPerReplica() : spec.requestsPerSecondPerReplica();
        return new ServiceSizing(
                spec.queue(),
                spec.gpusPerReplica(),
                spec.minReplicas(),
                spec.maxReplicas(),
                requireNonNull(load),
                spec.maxSwap(),
                SWAP_PERIOD,
                spec.effectiveShortfallBudget() / 100,
                requireNonNullElse(spec.gpuFraction(), 1.0));
    }
}
