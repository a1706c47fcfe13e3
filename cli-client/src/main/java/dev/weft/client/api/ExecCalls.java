package dev.weft.client.api;

import dev.weft.contracts.exec.ExecInput;
import dev.weft.contracts.exec.ExecRequest;
import dev.weft.contracts.json.Json;
import tools.jackson.databind.JsonNode;

/** The routes of a command inside a job. */
public final class ExecCalls extends RouteGroup {
    ExecCalls(HttpTransport transport) {
        super(transport);
    }

    public JsonNode start(String id, ExecRequest request) {
        return transport.post(JobCalls.path(id) + "/exec", Json.write(request), null);
    }

    public JsonNode input(String id, String session, ExecInput piece) {
        return transport.post(JobCalls.path(id) + "/exec/" + session + "/input", Json.write(piece), null);
    }

    public JsonNode output(String id, String session, int sequence) {
        return transport.get(JobCalls.path(id) + "/exec/" + session + "/output?sequence=" + sequence);
    }

    public void end(String id, String session) {
        transport.delete(JobCalls.path(id) + "/exec/" + session);
    }
}
