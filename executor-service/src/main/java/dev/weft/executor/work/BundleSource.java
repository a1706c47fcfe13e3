package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostReport.Blame;

/** Puts an assignment's uploaded code in its scratch folder. */
public interface BundleSource {

    /** For an executor that has no gateway or admission to ask. */
    BundleSource NONE = (host, assignment) -> new Failed("this executor has no source of bundles", Blame.HOST_SETUP);

    /**
     * Never blocks. It is called only for an assignment that names a bundle, and again a few times a second until the
     * launch.
     */
    Delivery deliver(String host, Assignment assignment);

    /** How far the code has come. */
    sealed interface Delivery {}

    /** The scratch folder holds all of it. */
    record Unpacked() implements Delivery {}

    /** The job's owner is shown {@code progress} meanwhile. */
    record Underway(String progress) implements Delivery {}

    /** The launch fails with this detail. */
    record Failed(String detail, Blame blame) implements Delivery {}
}
