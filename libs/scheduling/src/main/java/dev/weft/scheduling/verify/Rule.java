package dev.weft.scheduling.verify;

/** The rules that a legal plan obeys. */
public enum Rule {
    ONE_OWNER("rule 1 (a GPU has one known owner in a step)"),
    RANGE("rule 2 (work stays within its range and keeps what it inherits)"),
    BLOCK("rule 3 (a job holds one block, of a width that it allows)"),
    SWAP("rule 4 (a service swaps at most maxSwap GPUs a step)"),
    UNINTERRUPTED("rule 5 (a started job is not interrupted)"),
    OVERHANG("the overhang rule (jobs past the horizon leave room for the services' peaks)"),
    HOLD("a hold (held GPUs are left alone)");

    private final String wording;

    Rule(String wording) {
        this.wording = wording;
    }

    IllegalPlanException broken(String how) {
        return new IllegalPlanException(this, "The plan breaks " + wording + ": " + how);
    }
}
