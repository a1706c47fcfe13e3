package dev.weft.scheduling.pool;

/** Whether work can be preempted, and what it then loses. */
public enum PreemptionClass {
    /** A job that is never stopped for other work. */
    ON_DEMAND,
    /** A spot job that saves before it is stopped, and resumes from there. */
    SPOT_SAVING,
    /** A spot job that starts again from nothing. */
    SPOT_RESTARTING,
    /** A service's replica. It goes before jobs, and gives way only to another queue's guarantee. */
    REPLICA;

    public boolean isSpot() {
        return this == SPOT_SAVING || this == SPOT_RESTARTING;
    }
}
