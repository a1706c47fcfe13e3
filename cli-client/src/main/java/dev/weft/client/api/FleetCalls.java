package dev.weft.client.api;

import dev.weft.client.api.ApiFailure.Kind;
import dev.weft.contracts.api.Page;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The routes of the hosts, and of the plan for their GPUs. */
public final class FleetCalls extends RouteGroup {
    FleetCalls(HttpTransport transport) {
        super(transport);
    }

    public JsonNode host(String host) {
        return transport.get(hostPath(host));
    }

    public JsonNode drain(String host, String body) {
        return transport.post(hostPath(host) + "/drain", body, null);
    }

    public JsonNode resume(String host) {
        return transport.post(hostPath(host) + "/resume", "", null);
    }

    public JsonNode deleteHost(String host) {
        return transport.delete(hostPath(host));
    }

    public JsonNode confirmRestore() {
        return transport.post("/v1/restore/confirm", "", null);
    }

    public JsonNode grid(@Nullable String pool, @Nullable Integer stepMinutes) {
        return transport.get("/v1/grid" + Query.NONE.with("pool", pool).with("stepMinutes", stepMinutes));
    }

    public Page<JsonNode> hosts(@Nullable String pool) {
        return pages("/v1/hosts", Query.NONE.with("pool", pool), Api.ALL);
    }

    private static String hostPath(String host) {
        if (!PATH_WORD.matcher(host).matches()) {
            throw new ApiFailure(Kind.REFUSED, "\"" + host + "\" is not a host's name");
        }
        return "/v1/hosts/" + host;
    }
}
