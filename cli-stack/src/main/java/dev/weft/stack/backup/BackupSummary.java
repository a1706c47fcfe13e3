package dev.weft.stack.backup;

import java.time.Instant;

/** What a backup holds. */
record BackupSummary(Instant takenAt, long jobs, long rows, long records) {
    String describe() {
        return "%d %s as of %s".formatted(jobs, jobs == 1 ? "job" : "jobs", takenAt);
    }
}
