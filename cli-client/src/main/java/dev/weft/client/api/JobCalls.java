package dev.weft.client.api;

import dev.weft.client.api.ApiFailure.Kind;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.json.Json;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** The routes of jobs, their arrays and their events. */
public final class JobCalls extends RouteGroup {
    /** Long enough for a local stack to be restarted. */
    private static final Duration SUBMIT_RETRY_LIMIT = Duration.ofMinutes(1);

    JobCalls(HttpTransport transport) {
        super(transport);
    }

    /**
     * Once a request may have arrived, only a reply shows whether the job was stored. So it is sent again under the
     * same idempotency key until one comes.
     */
    public JsonNode submit(String job, String idempotencyKey) {
        var budget = new WaitBudget(SUBMIT_RETRY_LIMIT);
        for (boolean first = true; ; first = false) {
            try {
                return transport.post("/v1/jobs", job, idempotencyKey);
            } catch (ApiFailure failure) {
                if (failure.kind() == Kind.REFUSED || (first && failure.kind() == Kind.UNREACHABLE)) {
                    throw failure;
                }
                if (budget.isSpent()) {
                    throw new ApiFailure(
                            Kind.UNANSWERED,
                            failure.getMessage() + ". The job may be stored: submit it again with --idempotency-key "
                                    + idempotencyKey);
                }
                budget.pause();
            }
        }
    }

    public JsonNode get(String id) {
        return transport.get(path(id));
    }

    public JsonNode cancel(String id) {
        return transport.post(path(id) + "/cancel", "", null);
    }

    public JsonNode cancel(Query filter) {
        return transport.post("/v1/jobs/cancel" + filter, "", null);
    }

    public JsonNode update(String id, String update) {
        return transport.patch(path(id), update);
    }

    public JsonNode prioritize(String id, int priority) {
        return transport.put(path(id) + "/priority", Json.write(Map.of("priority", priority)));
    }

    /** Subscribes to jobs' events. Every change after this call returns is delivered. */
    public EventStream events(Query filter, WaitBudget budget) {
        return transport.listen("/v1/events" + filter, budget.left());
    }

    public Page<JsonNode> arrays(Query filter, int limit) {
        return pages("/v1/arrays", filter, limit);
    }

    public Page<JsonNode> list(Query filter, int limit) {
        return pages("/v1/jobs", filter, limit);
    }

    public void copyLogs(String id, boolean follow, Query part, LogPosition position, PrintStream out) {
        transport.copyLog(path(id) + "/logs" + part.with("follow", follow ? "true" : null), follow, position, out);
    }

    public JsonNode forecasts() {
        return transport.get("/v1/forecasts");
    }

    public JsonNode dryRun(String job) {
        return transport.post("/v1/jobs?dryRun=true", job, null);
    }

    static String path(String id) {
        if (!PATH_WORD.matcher(id).matches()) {
            throw new ApiFailure(Kind.REFUSED, "\"" + id + "\" is not a job's id");
        }
        return "/v1/jobs/" + id;
    }
}
