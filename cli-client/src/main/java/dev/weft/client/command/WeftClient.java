package dev.weft.client.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.LogPosition;
import dev.weft.client.api.Query;
import dev.weft.client.console.CommandException;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.access.TokenView;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.ServiceView;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;

/** The API for Java callers. A call that fails throws a {@link CommandException} that says why. */
public final class WeftClient {
    private final Api api;

    public WeftClient(URI url, String token) {
        api = new Api(url, token);
    }

    /** Submits a job, given as the fields of its JSON, and retries safely if the reply is lost. */
    public JobView submit(Map<String, ?> job) {
        return submit(job, UUID.randomUUID().toString());
    }

    public JobView submit(Map<String, ?> job, String idempotencyKey) {
        return call(() -> Api.read(api.jobs().submit(Json.write(job), idempotencyKey), JobView.class));
    }

    public JobView get(String id) {
        return call(() -> Api.read(api.jobs().get(id), JobView.class));
    }

    /** Every job, newest first. */
    public List<JobView> list() {
        return call(() -> Api.read(api.jobs().list(Query.NONE, Api.ALL).items(), JobView.class));
    }

    public JobView cancel(String id) {
        return call(() -> Api.read(api.jobs().cancel(id), JobView.class));
    }

    /** What the job's latest attempt has printed so far. */
    public String logs(String id) {
        return call(() -> {
            var bytes = new ByteArrayOutputStream();
            api.jobs().copyLogs(id, false, Query.NONE, new LogPosition(), new PrintStream(bytes));
            return bytes.toString(UTF_8);
        });
    }

    public List<HostView> hosts() {
        return call(() -> Api.read(api.fleet().hosts(null).items(), HostView.class));
    }

    /** The default pool's plan. */
    public GridView grid() {
        return call(() -> Api.read(api.fleet().grid(null, null), GridView.class));
    }

    public void putQueue(String name, Map<String, ?> spec) {
        call(() -> api.sharing().put("queue", name, Json.MAPPER.valueToTree(spec)));
    }

    /** Creates or changes a service, given as the fields of its JSON. */
    public ServiceView putService(String name, Map<String, ?> spec) {
        return call(() -> Api.read(api.services().put(name, spec), ServiceView.class));
    }

    public ServiceView service(String name) {
        return call(() -> Api.read(api.services().get(name), ServiceView.class));
    }

    /** A service's reply to a GET of {@code path} through the proxy, which must be a 2xx. */
    public String callService(String name, String path) {
        return call(() -> {
            var bytes = new ByteArrayOutputStream();
            api.services().call(name, path, new PrintStream(bytes));
            return bytes.toString(UTF_8);
        });
    }

    public String createToken(String user, Role role) {
        return call(() -> api.access()
                .createToken(Map.of("user", user, "role", role))
                .path("token")
                .asString());
    }

    /**
     * Creates an admin token that expires after {@code life}, when the gateway stops, or when admin.token is replaced.
     */
    public String createSignInToken(Duration life) {
        Map<String, Object> request = Map.of("user", TokenView.ADMIN_USER, "role", Role.ADMIN, "expiresIn", life);
        return call(() -> api.access().createSignInToken(request).path("token").asString());
    }

    private static <T> T call(Supplier<T> request) {
        try {
            return request.get();
        } catch (ApiFailure failure) {
            throw failure.forUser();
        }
    }
}
