package dev.weft.contracts.files;

import java.time.Instant;

/**
 * One of the caller's bundles.
 *
 * @param received less than {@code size} if its upload is unfinished
 * @param usedAt when it was last uploaded or named by new work, to the minute
 * @param needed whether an unended job, a service or its rollback needs it, so that it cannot be deleted
 */
public record StoredBundle(String id, int size, int received, Instant usedAt, boolean needed) {}
