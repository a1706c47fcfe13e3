package dev.weft.gateway;

import static dev.weft.gateway.RunningGateway.anonymous;
import static dev.weft.gateway.RunningGateway.asAdmin;
import static dev.weft.gateway.RunningGateway.send;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.json.Json;
import dev.weft.gateway.access.Permissions;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class RolesTest {
    @Test
    void everyDescribedRouteIsInTheTableAndNoneIsForAJoinTokenAndOnlyTheProxyForAClient() {
        List<String> others = List.of(
                token("client").path("token").asString(),
                token("join").path("token").asString());
        JsonNode paths = json(send(anonymous("/v1/openapi.json")).join()).path("paths");
        assertThat(paths).isNotEmpty();

        paths.forEachEntry((path, methods) -> methods.propertyNames().forEach(method -> {
            String route = method.toUpperCase(Locale.ROOT) + " " + path.replaceAll("\\{\\w+}", "x");
            assertThat(Permissions.allowed(method.toUpperCase(Locale.ROOT) + " " + path))
                    .as(route)
                    .contains(Role.ADMIN);
            others.stream()
                    .skip(path.contains("/proxy/") ? 1 : 0)
                    .forEach(token -> assertThat(status(route, token)).as(route).isEqualTo(403));
        }));
    }

    @ParameterizedTest
    @CsvSource({
        "viewer, POST /v1/jobs",
        "viewer, POST /v1/jobs/x/cancel",
        "viewer, PUT /v1/secrets/x",
        "viewer, GET /v1/tokens",
        "viewer, GET /v1/services/x/proxy/",
        "viewer, OPTIONS /v1/services/x/proxy/",
        "user, POST /v1/tokens",
        "user, DELETE /v1/tokens/x",
        "user, POST /host/v1/join",
        "admin, GET /host/v1/self"
    })
    void aRoleIsRefusedWhatIsNotItsOwn(String role, String route) {
        assertThat(status(route, token(role).path("token").asString())).isEqualTo(403);
    }

    @Test
    void aTokenWorksUntilItIsRevokedOrExpires() {
        JsonNode made = token("admin");
        String token = made.path("token").asString();
        assertThat(status("GET /v1/tokens", token)).isEqualTo(200);
        assertThat(send(asAdmin("/v1/tokens")).join().body())
                .contains(made.path("id").asString())
                .doesNotContain(token);

        assertThat(status("DELETE /v1/tokens/" + made.path("id").asString(), token))
                .isEqualTo(204);
        assertThat(status("GET /v1/tokens", token)).isEqualTo(401);

        JsonNode brief = json(create("{\"user\": \"a\", \"role\": \"admin\", \"expiresIn\": \"PT0.000000001S\"}"));
        while (Instant.now().isBefore(Instant.parse(brief.path("expiresAt").asString()))) {
            Thread.onSpinWait();
        }
        assertThat(status("GET /v1/tokens", brief.path("token").asString())).isEqualTo(401);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    {"role": "user"}                                  | user
                    {"user": "a", "role": "host"}                     | role
                    {"user": "admin", "role": "user"}                 | user
                    {"user": "a", "role": "user", "defaultQueue": "a b"} | defaultQueue
                    {"user": "a", "role": "user", "uid": -1}          | uid
                    {"user": "a", "role": "user", "gids": [1]}        | gids
                    {"user": "a", "role": "user", "expiresIn": "soon"} | expiresIn
                    {"user": "a", "role": "user", "group": 1}         | group
                    """)
    void aBadRequestNamesItsField(String body, String field) {
        HttpResponse<String> reply = create(body);

        assertThat(reply.statusCode()).isEqualTo(400);
        assertThat(json(reply).path("field").asString()).isEqualTo(field);
    }

    private static JsonNode token(String role) {
        return json(create(Json.write(Map.of("user", "ann", "role", role))));
    }

    private static HttpResponse<String> create(String body) {
        return send(asAdmin("/v1/tokens").POST(BodyPublishers.ofString(body))).join();
    }

    private static int status(String route, String token) {
        String[] words = route.split(" ", -1);
        return send(anonymous(words[1])
                        .method(words[0], BodyPublishers.noBody())
                        .header("Authorization", "Bearer " + token))
                .join()
                .statusCode();
    }

    private static JsonNode json(HttpResponse<String> reply) {
        return Json.MAPPER.readTree(reply.body());
    }
}
