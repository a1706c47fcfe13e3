package dev.weft.client.api;

import dev.weft.contracts.api.Page;
import dev.weft.contracts.json.Json;
import java.io.PrintStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The routes of services. */
public final class ServiceCalls extends RouteGroup {
    ServiceCalls(HttpTransport transport) {
        super(transport);
    }

    public JsonNode postTraffic(String service, String body) {
        return transport.post(namedPath("service", service) + "/traffic", body, null);
    }

    public JsonNode postTrafficFile(String service, byte[] file, Query options) {
        return transport.postCsv(namedPath("service", service) + "/traffic" + options, file);
    }

    public JsonNode put(String name, Object spec) {
        return transport.put(namedPath("service", name), Json.write(spec));
    }

    public JsonNode get(String name) {
        return transport.get(namedPath("service", name));
    }

    public Page<JsonNode> list() {
        return pages("/v1/services", Query.NONE, Api.ALL);
    }

    public JsonNode rollBack(String name) {
        return transport.post(namedPath("service", name) + "/rollback", "", null);
    }

    public void delete(String name) {
        transport.delete(namedPath("service", name));
    }

    public void copyLogs(String name, boolean follow, @Nullable String replica, LogPosition position, PrintStream out) {
        transport.copyLog(
                namedPath("service", name) + "/logs"
                        + Query.NONE.with("replica", replica).with("follow", follow ? "true" : null),
                follow,
                position,
                out);
    }

    public void call(String name, String path, PrintStream out) {
        transport.copy(namedPath("service", name) + "/proxy" + path, out);
    }
}
