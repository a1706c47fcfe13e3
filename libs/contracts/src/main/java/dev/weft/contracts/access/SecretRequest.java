package dev.weft.contracts.access;

import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.TextFormat;
import org.jspecify.annotations.Nullable;

/** The body of {@code PUT /v1/secrets/NAME}. */
@ApiObject(example = "{\"value\": \"hf_abc123\"}")
public record SecretRequest(
        @ApiField(value = "Text of at most 64 KiB.", required = true) @Format(TextFormat.SECRET_VALUE)
        String value,

        @ApiField("The queue to share it with. Its owner's alone, if absent.") @Nullable @Format(TextFormat.IDENTIFIER)
        String queue) {
    @Override
    public String toString() {
        return "a secret's value";
    }
}
