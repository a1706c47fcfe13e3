package dev.weft.platform.retention;

import java.time.Duration;

/**
 * Which rows of a table have been kept long enough.
 *
 * @param expired a condition in SQL, whose one parameter is the time {@code kept} ago
 */
public record Expiry(String table, String expired, Duration kept) {
    private static final Duration LEAST = Duration.ofHours(1);

    /**
     * Returns {@code kept} if it is at least an hour. A setting with no unit is read as milliseconds, and would empty
     * its table.
     */
    public static Duration checked(String setting, Duration kept) {
        if (kept.compareTo(LEAST) < 0) {
            throw new IllegalArgumentException(setting + " must be at least 1h");
        }
        return kept;
    }
}
