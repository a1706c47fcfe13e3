package dev.weft.simulation;

/** Ends a simulated process at once. It is an error, so that no production code catches it. */
final class SimulatedCrash extends Error {
    private static final long serialVersionUID = 1;

    SimulatedCrash() {
        super(null, null, false, false);
    }
}
