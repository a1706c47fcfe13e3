package dev.weft.simulation;

/** What can go wrong, with its probability at each opportunity. Each seed switches on about half of these. */
enum Fault {
    // For each message or send.
    LOST_REPORT(0.1),
    LATE_REPORT(0.08),
    REPEATED_REPORT(0.08),
    LOST_SET(0.1),
    UNACKNOWLEDGED_SEND(0.2),

    // For each side of each commit point: a transaction, a takeover, a journal's write and a launch.
    SERVICE_CRASH(0.01),
    LOST_CONNECTION(0.01),
    EXECUTOR_CRASH(0.015),
    FULL_DISK(0.03),

    // For each batch that a leader has fetched and not yet handled.
    PAUSED_LEADER(0.015),

    // For each launch.
    FAILED_LAUNCH(0.08),

    // For each second.
    STALLED_TOPIC(0.08),
    BUS_OUTAGE(0.008),
    DATABASE_OUTAGE(0.015),
    GATEWAY_OUTAGE(0.02),
    NETWORK_SPLIT(0.02),
    ALL_HOSTS_CUT_OFF(0.008),
    POWER_CUT(0.01),
    LOST_DISK(0.01),
    READ_ONLY_DISK(0.01),
    LOST_HOST(0.01),
    CLOCK_JUMP(0.04),

    // For each second after the backup.
    RESTORE(0.06);

    final double probability;

    Fault(double probability) {
        this.probability = probability;
    }
}
