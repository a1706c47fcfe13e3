package dev.weft.contracts.exec;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.TextFormat;

/** A piece of a command's standard input. */
@ApiObject(example = "{\"sequence\": 0, \"data\": \"bHMK\"}")
public record ExecInput(
        @ApiField(value = "Counts from 0. A piece that comes again is dropped.", required = true) @Bounds
        int sequence,

        @ApiField("In Base64.") @Format(TextFormat.BASE64) String data,

        @ApiField(value = "Whether the input ends after it.", orElse = "false")
        boolean end) {
    public static final int MAX_BYTES = TextFormat.BASE64.maxChars() / 4 * 3;

    public ExecInput {
        data = requireNonNullElse(data, "");
    }

    /** Names the piece to send next, which is the same one again if the command has no room for it yet. */
    public record Receipt(int next) {}
}
