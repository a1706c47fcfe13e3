package dev.weft.contracts.files;

import dev.weft.contracts.json.WireName;
import org.jspecify.annotations.Nullable;

/**
 * An entry of a job's working folder.
 *
 * @param version changes when the file is written or replaced
 * @param target what a link points to
 */
public record JobFile(
        String name,
        Type type,
        long size,
        boolean executable,
        String version,
        @Nullable String target) {

    /** A read of a file gives this much, unless it reaches the end. */
    public static final int PIECE_BYTES = 4 << 20;

    /** {@code OTHER} is a socket, a pipe or a device, which cannot be copied. */
    public enum Type implements WireName {
        FILE,
        FOLDER,
        LINK,
        OTHER
    }
}
