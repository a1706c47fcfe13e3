package dev.weft.contracts.api;

import java.time.Instant;

/**
 * The latest restore of a stack from a backup.
 *
 * @param restoredAt no job or token of the backup is younger
 * @param confirmed whether an admin has said that what the backup holds may be used again
 */
public record RestorePoint(Instant backupTakenAt, Instant restoredAt, boolean confirmed) {
    /** What an admin runs to confirm. */
    public static final String CONFIRM_COMMAND = "weft confirm-restore";
}
