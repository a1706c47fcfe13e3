package dev.weft.contracts.bus;

import dev.weft.contracts.json.WireName;
import org.jspecify.annotations.Nullable;

/**
 * Where one rank of a job keeps its checkpoint, and whether it has written any.
 *
 * @param storage the id of the {@link CheckpointStorage}; null if its host has not told
 */
public record CheckpointFiles(@Nullable String storage, Presence presence) {
    /** Whether the job's folder holds anything. */
    public enum Presence implements WireName {
        NONE,
        /** Nobody could look, so the job may have saved. */
        UNKNOWN,
        SOME
    }
}
