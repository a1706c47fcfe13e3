package dev.weft.client.api;

import dev.weft.contracts.exec.ExecInput;
import dev.weft.contracts.json.Json;
import tools.jackson.databind.JsonNode;

/** The routes of a command inside a job, or those of a tunnel, whose bytes travel in the same way. */
public final class ExecCalls extends RouteGroup {

    private final String kind;

    ExecCalls(HttpTransport transport, String kind) {
        super(transport);
        this.kind = kind;
    }

    public JsonNode start(String id, Record request) {
        return transport.post(path(id), Json.write(request), null);
    }

    public JsonNode input(String id, String session, ExecInput piece) {
        return transport.post(path(id) + "/" + session + "/input", Json.write(piece), null);
    }

    public JsonNode output(String id, String session, int sequence) {
        return transport.get(path(id) + "/" + session + "/output?sequence=" + sequence);
    }

    public void end(String id, String session) {
        transport.delete(path(id) + "/" + session);
    }

    private String path(String id) {
        return JobCalls.path(id) + "/" + kind;
    }
}
