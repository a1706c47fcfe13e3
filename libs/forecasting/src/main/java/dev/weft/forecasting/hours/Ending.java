package dev.weft.forecasting.hours;

/** How a run ended, which tells whether its length is the job's whole cost. The forecast service stores these names. */
public enum Ending {
    /** It did all its work. */
    SUCCEEDED,
    /** It stopped by itself, before its work was done. */
    FAILED,
    /** It was cancelled, timed out or lost, and would have gone on. */
    CUT_SHORT
}
