package dev.weft.admission.spec;

import dev.weft.contracts.services.ServiceSpec;

/**
 * A service as it was put.
 *
 * @param spec what a new service gets
 * @param namesStrict whether {@code strict} was given, rather than filled in
 */
public record ServiceRequest(ServiceSpec spec, boolean namesStrict) {
    /** What a stored service gets. A put that says nothing of {@code strict} must not take that promise away. */
    public ServiceSpec replacing(ServiceSpec stored) {
        return namesStrict ? spec : spec.withStrict(stored.strict());
    }
}
