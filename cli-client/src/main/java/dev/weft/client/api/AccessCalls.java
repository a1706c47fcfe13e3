package dev.weft.client.api;

import dev.weft.contracts.api.Page;
import dev.weft.contracts.json.Json;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The routes of tokens, secrets and the audit log. */
public final class AccessCalls extends RouteGroup {
    AccessCalls(HttpTransport transport) {
        super(transport);
    }

    public JsonNode createToken(Object request) {
        return transport.post("/v1/tokens", Json.write(request), null);
    }

    public JsonNode createSignInToken(Object request) {
        return transport.post("/v1/tokens/sign-in", Json.write(request), null);
    }

    public Page<JsonNode> tokens() {
        return pages("/v1/tokens", Query.NONE, Api.ALL);
    }

    public Page<JsonNode> audit(@Nullable String user, int limit) {
        return pages("/v1/audit", Query.NONE.with("user", user), limit);
    }

    public void revokeToken(String id) {
        transport.delete(namedPath("token", id));
    }

    public JsonNode putSecret(String name, Map<String, String> secret) {
        return transport.put(namedPath("secret", name), Json.write(secret));
    }

    public Page<JsonNode> secrets() {
        return pages("/v1/secrets", Query.NONE, Api.ALL);
    }

    public void deleteSecret(String name, @Nullable String queue, @Nullable String user) {
        transport.delete(
                namedPath("secret", name) + Query.NONE.with("queue", queue).with("user", user));
    }
}
