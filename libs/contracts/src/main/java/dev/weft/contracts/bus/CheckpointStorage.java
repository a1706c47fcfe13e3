package dev.weft.contracts.bus;

import org.jspecify.annotations.Nullable;

/**
 * A host's checkpoint folder, as the host last saw it.
 *
 * @param id kept in the folder itself, so hosts that share the folder report the same; null if it cannot be read
 * @param hangs whether the folder has stopped answering
 */
public record CheckpointStorage(@Nullable String id, boolean hangs) {}
