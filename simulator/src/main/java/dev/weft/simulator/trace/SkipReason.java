package dev.weft.simulator.trace;

/** Why a row is left out of a replay. */
public enum SkipReason {
    STEP("a step of a job"),
    OTHER_PARTITION("in another partition"),
    NO_GPUS("no GPUs"),
    NEVER_STARTED("never started"),
    NOT_ENDED("still running"),
    TOO_WIDE("wider than the cluster"),
    REPEATED("repeats another row"),
    TOTAL("a total of other rows"),
    UNREADABLE("cannot be read");

    private final String wording;

    SkipReason(String wording) {
        this.wording = wording;
    }

    public String wording() {
        return wording;
    }
}
