package dev.weft.contracts.files;

import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Bounds;

/** Announces an upload. */
@ApiObject(example = "{\"size\": 1024}")
public record BundleRequest(
        @ApiField(value = "The archive's length in bytes.", required = true)
        @Bounds(min = 1, max = Bundles.MAX_ARCHIVE_BYTES)
        int size) {}
