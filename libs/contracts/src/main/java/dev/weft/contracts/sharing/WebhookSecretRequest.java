package dev.weft.contracts.sharing;

import static dev.weft.contracts.schema.TextFormat.WEBHOOK_SECRET;

import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Format;
import org.jspecify.annotations.Nullable;

/** Replaces the secret of a queue's webhook. */
@ApiObject
public record WebhookSecretRequest(
        @ApiField("whsec_ and then 24 to 64 random bytes in Base64. Weft makes one, if absent.")
        @Nullable
        @Format(WEBHOOK_SECRET)
        String secret) {}
