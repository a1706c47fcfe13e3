package dev.weft.contracts.jobs;

import dev.weft.contracts.json.WireName;

/** How an attempt ended. */
public enum Outcome implements WireName {
    /** The command exited with 0. */
    SUCCEEDED,
    /** The command exited with another code, was killed from outside, or was stopped for a fault such as being idle. */
    FAILED,
    /** The command could not be started. */
    LAUNCH_FAILED,
    /** Weft stopped the command at its time limit. */
    TIMED_OUT,
    /** Weft stopped the command, or never started it, because it was no longer wanted. */
    CANCELLED,
    /** Weft stopped the command to use its GPUs for other work, and will start the job again. */
    PREEMPTED,
    /**
     * Weft stopped an on-demand job to empty a host, and will start it again. Hosts are told, and report, {@link
     * #PREEMPTED}: the stop is the same, and an older executor knows no other word for it.
     */
    EVICTED,
    /** The command was stopped by {@code weft down}. */
    SHUT_DOWN,
    /** The command or its host vanished, and left no exit code. */
    LOST
}
