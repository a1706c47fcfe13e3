package dev.weft.contracts.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.TextFormat;

/** A path of the host that a container sees. */
public record Mount(
        @ApiField(value = "An absolute path on the host.", required = true) @Format(TextFormat.NORMALIZED_PATH)
        String source,

        @ApiField(value = "Where the container sees it.", required = true) @Format(TextFormat.NORMALIZED_PATH)
        String target,

        @ApiField(value = "Whether the container may only read it.", orElse = "false")
        boolean readOnly) {
    public Mount {
        requireNonNull(source, "source");
        requireNonNull(target, "target");
    }
}
