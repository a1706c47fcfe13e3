package dev.weft.client.api;

import dev.weft.contracts.api.Page;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.WebhookSecretRequest;
import java.io.PrintStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The routes of queues, pools and usage. */
public final class SharingCalls extends RouteGroup {
    SharingCalls(HttpTransport transport) {
        super(transport);
    }

    /** In every method, {@code kind} is {@code queue} or {@code pool}. */
    public Page<JsonNode> all(String kind) {
        return pages("/v1/" + kind + "s", Query.NONE, Api.ALL);
    }

    public JsonNode named(String kind, String name) {
        return transport.get(namedPath(kind, name));
    }

    public JsonNode put(String kind, String name, JsonNode body) {
        return transport.put(namedPath(kind, name), Json.write(body));
    }

    public void delete(String kind, String name) {
        transport.delete(namedPath(kind, name));
    }

    public JsonNode webhookSecret(String queue) {
        return transport.get(webhookSecretPath(queue));
    }

    /** Weft makes the new secret if none is given. */
    public JsonNode rotateWebhookSecret(String queue, @Nullable String secret) {
        return transport.post(webhookSecretPath(queue), Json.write(new WebhookSecretRequest(secret)), null);
    }

    private static String webhookSecretPath(String queue) {
        return namedPath("queue", queue) + "/webhook-secret";
    }

    public Page<JsonNode> usage(Query query) {
        return pages("/v1/usage", query, Api.ALL);
    }

    public void copyUsage(Query query, PrintStream out) {
        transport.copy("/v1/usage" + query.with("format", "csv"), out);
    }
}
