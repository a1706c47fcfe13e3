package dev.weft.gateway.description;

import dev.weft.contracts.access.AuditRecord;
import dev.weft.contracts.access.NewToken;
import dev.weft.contracts.access.SecretView;
import dev.weft.contracts.access.TokenView;
import io.swagger.v3.oas.models.Components;
import io.swagger.v3.oas.models.media.Schema;

/** Describes the bodies of the routes for tokens, secrets and the audit record. */
final class AccessSchemas {
    private AccessSchemas() {}

    static void addTo(Components components, WireSchemas schemas) {
        schemas.define(NewToken.class);
        schemas.definePage("TokenPage", TokenView.class);
        schemas.definePage("AuditPage", AuditRecord.class);
        schemas.definePage("SecretPage", SecretView.class);
        components.addSchemas(
                "TokenRequest",
                WireSchemas.typed("object")
                        .addProperty("user", field("string", "Whose jobs it submits."))
                        .addProperty("role", field("string", "admin, user, viewer, client or join."))
                        .addProperty("uid", field("integer", "The account that the user's work runs as."))
                        .addProperty(
                                "gids",
                                field("array", "Its groups, the primary one first.")
                                        .items(WireSchemas.typed("integer")))
                        .addProperty("expiresIn", field("string", "A duration such as 90d. Never, if absent."))
                        .addProperty(
                                "defaultQueue",
                                field("string", "Where its jobs and services go if they name no queue."))
                        .addRequiredItem("user")
                        .addRequiredItem("role"));
        components.addSchemas(
                "SecretRequest",
                WireSchemas.typed("object")
                        .addProperty("value", field("string", "Text of at most 64 KiB."))
                        .addProperty(
                                "queue", field("string", "The queue to share it with. Its owner's alone, if absent."))
                        .addRequiredItem("value"));
    }

    private static Schema<?> field(String type, String description) {
        return WireSchemas.typed(type).description(description);
    }
}
