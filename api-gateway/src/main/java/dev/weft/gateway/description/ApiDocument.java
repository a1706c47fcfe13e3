package dev.weft.gateway.description;

import dev.weft.contracts.access.AuditRecord;
import dev.weft.contracts.access.NewToken;
import dev.weft.contracts.access.SecretRequest;
import dev.weft.contracts.access.SecretView;
import dev.weft.contracts.access.TokenView;
import dev.weft.contracts.api.ApiProblem;
import dev.weft.contracts.api.DrainRequest;
import dev.weft.contracts.api.ForecastsView;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.exec.ExecInput;
import dev.weft.contracts.exec.ExecOutput;
import dev.weft.contracts.exec.ExecRequest;
import dev.weft.contracts.exec.ExecSession;
import dev.weft.contracts.files.BundleRequest;
import dev.weft.contracts.files.BundleView;
import dev.weft.contracts.files.FileListing;
import dev.weft.contracts.files.StoredBundle;
import dev.weft.contracts.jobs.Cancellations;
import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.jobs.JobUpdate;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.PriorityRequest;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.ServiceRequest;
import dev.weft.contracts.services.ServiceView;
import dev.weft.contracts.services.TrafficReceipt;
import dev.weft.contracts.sharing.DryRun;
import dev.weft.contracts.sharing.PoolSpec;
import dev.weft.contracts.sharing.PoolView;
import dev.weft.contracts.sharing.QueueSpec;
import dev.weft.contracts.sharing.QueueView;
import dev.weft.contracts.sharing.UsageReport;
import dev.weft.contracts.sharing.WebhookSecret;
import dev.weft.contracts.sharing.WebhookSecretRequest;
import dev.weft.contracts.tunnel.TunnelRequest;
import dev.weft.contracts.tunnel.TunnelView;
import dev.weft.gateway.access.TokenRequest;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.http.MediaType;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.node.ObjectNode;

/** The OpenAPI document: the routes in the resources' {@code api} folder, with the schemas of the records that they name. */
public final class ApiDocument {
    private static final List<String> PATH_FILES =
            List.of("jobs", "files", "exec", "services", "cluster", "sharing", "access");
    private static final Pattern PATH_PARAMETER = Pattern.compile("\\{(\\w+)}");

    /** Each with its name in the document, which generated clients give to their types. */
    public static final Map<String, Class<? extends Record>> REQUESTS = Map.ofEntries(
            Map.entry("Submission", JobRequest.class),
            Map.entry("BundleRequest", BundleRequest.class),
            Map.entry("Priority", PriorityRequest.class),
            Map.entry("JobUpdate", JobUpdate.class),
            Map.entry("ServiceRequest", ServiceRequest.class),
            Map.entry("ExecRequest", ExecRequest.class),
            Map.entry("ExecInput", ExecInput.class),
            Map.entry("TunnelRequest", TunnelRequest.class),
            Map.entry("Drain", DrainRequest.class),
            Map.entry("QueueSpec", QueueSpec.class),
            Map.entry("WebhookSecretRequest", WebhookSecretRequest.class),
            Map.entry("PoolSpec", PoolSpec.class),
            Map.entry("SecretRequest", SecretRequest.class),
            Map.entry("TokenRequest", TokenRequest.class));

    private static final Map<String, Class<?>> PAGES = Map.of(
            "JobPage", JobView.class,
            "ServicePage", ServiceView.class,
            "BundlePage", StoredBundle.class,
            "HostPage", HostView.class,
            "QueuePage", QueueView.class,
            "PoolPage", PoolView.class,
            "SecretPage", SecretView.class,
            "TokenPage", TokenView.class,
            "AuditPage", AuditRecord.class);

    private static final List<Class<?>> OTHER_REPLIES = List.of(
            ApiProblem.class,
            BundleView.class,
            Cancellations.class,
            DryRun.class,
            ExecOutput.class,
            ExecSession.class,
            FileListing.class,
            ForecastsView.class,
            GridView.class,
            HostOrder.class,
            JobEvent.class,
            NewToken.class,
            RestorePoint.class,
            TrafficReceipt.class,
            TunnelView.class,
            UsageReport.class,
            WebhookSecret.class);

    /**
     * One method of one path.
     *
     * @param service the inner service that answers it; null if the gateway does
     * @param stream {@code log} or {@code events} for a reply that may last for hours, and otherwise null
     */
    public record Route(
            String method,
            String path,
            @Nullable String service,
            @Nullable String stream) {}

    private ApiDocument() {}

    public static List<Route> routes() {
        List<Route> routes = new ArrayList<>();
        paths().forEachEntry((path, methods) -> methods.forEachEntry((method, operation) -> routes.add(new Route(
                method.toUpperCase(Locale.ROOT),
                path,
                operation.path("x-service").stringValue(null),
                operation.path("x-stream").stringValue(null)))));
        return routes;
    }

    static ObjectNode whole() {
        ObjectNode document = read("common");
        ObjectNode paths = paths();
        paths.forEachEntry((path, methods) -> methods.forEach(operation -> complete((ObjectNode) operation, path)));
        ObjectNode schemas = document.withObject("/components/schemas");
        var replies = new ReplySchemas(schemas);
        new TreeMap<>(REQUESTS).forEach((name, record) -> schemas.set(name, RequestSchemas.of(record)));
        new TreeMap<>(PAGES).forEach(replies::definePage);
        OTHER_REPLIES.forEach(replies::define);
        schemas.set("ExecReceipt", replies.object(ExecInput.Receipt.class));
        return document.set("paths", paths);
    }

    private static void complete(ObjectNode operation, String path) {
        operation.remove(List.of("x-service", "x-stream"));
        List<MatchResult> parameters = PATH_PARAMETER.matcher(path).results().toList();
        for (int index = 0; index < parameters.size(); index++) {
            operation
                    .withArrayProperty("parameters")
                    .insertObject(index)
                    .put("name", parameters.get(index).group(1))
                    .put("in", "path")
                    .put("required", true)
                    .set("schema", ReplySchemas.typed("string"));
        }
        ObjectNode replies = operation.withObjectProperty("responses");
        replies.putObject("401").put("description", "unauthorized: the token is missing or wrong");
        replies.putObject("403").put("description", "forbidden: not for this role or this user");
        replies.putIfAbsent(
                "429", replies.objectNode().put("description", "rate_limited or too_many_failures: see Retry-After"));
        replies.putObject("503").put("description", "unavailable: a service is down or slow");
        replies.forEachEntry((status, reply) -> {
            if (!status.startsWith("2")) {
                reply.withObjectProperty("content")
                        .putObject(MediaType.APPLICATION_PROBLEM_JSON_VALUE)
                        .set("schema", ReplySchemas.reference(ApiProblem.class));
            }
        });
    }

    private static ObjectNode paths() {
        ObjectNode paths = Json.MAPPER.createObjectNode();
        PATH_FILES.forEach(file -> paths.setAll(read(file)));
        return paths;
    }

    private static ObjectNode read(String name) {
        try (InputStream file = new ClassPathResource("api/" + name + ".yml").getInputStream()) {
            return Json.MAPPER.valueToTree(new Yaml().load(file));
        } catch (IOException missing) {
            throw new UncheckedIOException(missing);
        }
    }
}
