package dev.weft.client.api;

import dev.weft.client.api.ApiFailure.Kind;
import dev.weft.contracts.json.Json;
import java.net.URI;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * The API's routes, grouped by domain. Replies are kept as JSON trees, so that {@code --json} also prints fields that
 * this version does not know.
 */
public final class Api {
    public static final int ALL = Integer.MAX_VALUE;

    private final HttpTransport transport;

    public Api(URI url, String token) {
        transport = new HttpTransport(url, token);
    }

    public static <T> T read(JsonNode reply, Class<T> type) {
        try {
            return Json.MAPPER.treeToValue(reply, type);
        } catch (JacksonException unreadable) {
            throw new ApiFailure(
                    Kind.UNANSWERED, "this version of weft cannot read the reply: " + unreadable.getOriginalMessage());
        }
    }

    public static <T> List<T> read(List<JsonNode> items, Class<T> type) {
        return items.stream().map(item -> read(item, type)).toList();
    }

    public JobCalls jobs() {
        return new JobCalls(transport);
    }

    public ExecCalls execs() {
        return new ExecCalls(transport, "exec");
    }

    public ExecCalls tunnels() {
        return new ExecCalls(transport, "tunnels");
    }

    public FileCalls files() {
        return new FileCalls(transport);
    }

    public FleetCalls fleet() {
        return new FleetCalls(transport);
    }

    public ServiceCalls services() {
        return new ServiceCalls(transport);
    }

    public SharingCalls sharing() {
        return new SharingCalls(transport);
    }

    public AccessCalls access() {
        return new AccessCalls(transport);
    }
}
