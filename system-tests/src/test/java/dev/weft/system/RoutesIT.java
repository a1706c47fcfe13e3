package dev.weft.system;

import static dev.weft.system.Caller.json;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.json.Json;
import java.io.InputStream;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import tools.jackson.databind.JsonNode;

/** Walks every route that the running gateway has, the undescribed ones too. Its calls name nothing that exists. */
@ExtendWith(SharedStack.class)
class RoutesIT {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final Map<Role, String> TOKENS = new EnumMap<>(Role.class);
    private static final List<Route> ROUTES = new ArrayList<>();

    /** The pages and the description, which hold no data. */
    private static final Pattern OPEN = Pattern.compile(
            "GET (/|/docs/?|/swagger-ui.html|/v3/api-docs(/swagger-config)?|/v1/openapi.json|/actuator/health)");

    private static Caller admin;

    private record Route(String method, String pattern) {
        /** Said here a second time, as rules, so that a slip in the gateway's table shows. */
        Set<Role> roles() {
            String route = toString();
            if (route.matches(
                    "\\w+ /(actuator|v1/tokens|v1/audit|v1/restore).*|(PUT|POST|DELETE) /v1/(queues|pools|hosts).*|.*/webhook-secret")) {
                return Set.of(Role.ADMIN);
            } else if (pattern.startsWith("/host/")) {
                return pattern.equals(HostProtocol.JOIN) ? Set.of(Role.ADMIN, Role.JOIN) : Set.of(Role.HOST);
            } else if (pattern.contains("/proxy/")) {
                return Set.of(Role.ADMIN, Role.USER, Role.CLIENT);
            } else if (pattern.equals("/metrics")) {
                return Set.of(Role.ADMIN, Role.VIEWER);
            } else if (!pattern.startsWith("/v1/")) {
                return Set.of();
            } else if (route.equals("GET /v1/bundles")) {
                // It lists the caller's own, and a viewer owns nothing.
                return Set.of(Role.ADMIN, Role.USER);
            }
            return method.equals("GET") && !pattern.contains("/exec/") && !pattern.contains("/tunnels/")
                    ? Set.of(Role.ADMIN, Role.USER, Role.VIEWER)
                    : Set.of(Role.ADMIN, Role.USER);
        }

        /** A host's poll sends no byte until it has news. */
        boolean waitsFor(Role role) {
            return role == Role.HOST && pattern.equals(HostProtocol.QUERIES);
        }

        Reply call(String token, String name, String body) throws Exception {
            var request = HttpRequest.newBuilder(admin.url().resolve(pattern.replaceAll("\\{[^}]+}|\\*\\*", name)))
                    .timeout(Jvm.PATIENCE)
                    .header("Content-Type", "application/json")
                    .method(method, HttpRequest.BodyPublishers.ofString(body, ISO_8859_1));
            if (token != null) {
                request.header("Authorization", "Bearer " + token);
            }
            HttpResponse<InputStream> reply = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofInputStream());
            try (InputStream content = reply.body()) {
                // A success may be a stream without an end.
                return new Reply(
                        reply.statusCode(), reply.statusCode() < 400 ? "" : new String(content.readAllBytes(), UTF_8));
            }
        }

        @Override
        public String toString() {
            return method + " " + pattern;
        }
    }

    private record Reply(int status, String problem) {}

    private interface Check {
        void on(Route route, SoftAssertions all) throws Exception;
    }

    /** Several at once, because the proxy waits a second for a service that it does not know. */
    private static void onEveryRoute(Check check) throws Exception {
        ExecutorService callers = Executors.newFixedThreadPool(8);
        try {
            List<Future<SoftAssertions>> findings = ROUTES.stream()
                    .map(route -> callers.submit(() -> {
                        var found = new SoftAssertions();
                        check.on(route, found);
                        return found;
                    }))
                    .toList();
            var all = new SoftAssertions();
            for (Future<SoftAssertions> found : findings) {
                all.assertAlso(found.get());
            }
            all.assertAll();
        } finally {
            callers.shutdownNow();
        }
    }

    @BeforeAll
    static void listRoutesAndMakeATokenOfEachRole(Caller stacksAdmin) throws Exception {
        admin = stacksAdmin;
        for (JsonNode mapping : json(admin.get("/actuator/mappings")).findValues("requestMappingConditions")) {
            List<String> methods = mapping.path("methods")
                    .valueStream()
                    .map(JsonNode::asString)
                    .toList();
            for (JsonNode pattern : mapping.path("patterns")) {
                (methods.isEmpty() ? List.of("GET", "POST", "PUT", "PATCH", "DELETE") : methods)
                        .forEach(method -> ROUTES.add(new Route(method, pattern.asString())));
            }
        }
        assertThat(ROUTES)
                .map(Route::toString)
                .contains("POST /v1/jobs", "POST " + HostProtocol.REPORTS, "GET /metrics");
        for (Role role : Role.values()) {
            TOKENS.put(
                    role,
                    role == Role.HOST
                            ? UUID.randomUUID() + "" + UUID.randomUUID()
                            : admin.client().createToken("walker", role));
        }
        var host = new HostProtocol.Application("walker", "default", TOKENS.get(Role.HOST));
        assertThat(admin.post(HostProtocol.JOIN, Json.write(host)).statusCode()).isEqualTo(200);
    }

    @Test
    void everyRouteLetsInItsRolesAndNoOther() throws Exception {
        onEveryRoute((route, all) -> {
            int anonymous = route.call(null, "1", "").status();
            if (OPEN.matcher(route.toString()).matches()) {
                all.assertThat(anonymous).as("%s", route).isLessThan(400);
                return;
            }
            all.assertThat(anonymous).as("%s without a token", route).isEqualTo(401);
            for (Role role : Role.values()) {
                if (!route.waitsFor(role)) {
                    Reply reply = route.call(TOKENS.get(role), "1", "");
                    boolean refused = reply.status() == 403 && reply.problem().contains("may not call");
                    all.assertThat(refused)
                            .as("%s as %s: %s", route, role, reply)
                            .isEqualTo(!route.roles().contains(role));
                    all.assertThat(reply.status())
                            .as("%s as %s: %s", route, role, reply)
                            .isLessThan(500)
                            .isNotEqualTo(401);
                }
            }
        });
    }

    @Test
    void noRouteFailsOnABadNameOrBody() throws Exception {
        List<String> bodies = List.of(
                "null",
                "{\"a\": \"\u00ff\u00fe\"}",
                "[".repeat(3000),
                "{\"command\": [" + "\"a\",".repeat(20_000) + "\"a\"]}",
                "{\"a\": 1" + "0".repeat(2000) + "}",
                "{\"a\": \"" + "x".repeat(1_100_000) + "\"}");
        onEveryRoute((route, all) -> {
            Role role = route.roles().contains(Role.HOST) ? Role.HOST : Role.ADMIN;
            if (route.waitsFor(role)) {
                return;
            }
            for (String name : route.pattern().contains("{")
                    ? List.of("%00", "%ff", "-1", "'%22", "n".repeat(4000))
                    : List.<String>of()) {
                Reply reply = route.call(TOKENS.get(role), name, "");
                all.assertThat(reply.status())
                        .as("%s for %.20s: %.200s", route, name, reply)
                        .isBetween(400, 499);
            }
            for (String body : route.method().matches("POST|PUT|PATCH") ? bodies : List.<String>of()) {
                Reply reply = route.call(TOKENS.get(role), "absent", body);
                all.assertThat(reply.status())
                        .as("%s with %.20s: %.200s", route, body, reply)
                        .isBetween(400, 499);
            }
        });
    }

    @Test
    void aJobPastALimitIsToldWhich() throws Exception {
        assertThat(admin.post("/v1/jobs", " ".repeat(256 * 1024 + 1)).statusCode())
                .isEqualTo(413);
        assertThat(admin.post("/v1/jobs", "[".repeat(17)).body()).contains("more than 16 deep");
        assertThat(admin.post("/v1/jobs", "{\"command\": [" + "\"a\",".repeat(1024) + "\"a\"]}")
                        .body())
                .contains("invalid_field", "1024");
    }
}
