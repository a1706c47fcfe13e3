package dev.weft.contracts.jobs;

import dev.weft.contracts.json.WireName;

/** A way in which a host runs work. */
public enum DriverKind implements WireName {
    PROCESS,
    CONTAINER;

    public static DriverKind of(JobSpec spec) {
        return spec.launch().image() == null ? PROCESS : CONTAINER;
    }
}
