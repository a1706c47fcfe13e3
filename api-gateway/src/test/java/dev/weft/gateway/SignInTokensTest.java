package dev.weft.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.json.Json;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

@Timeout(120)
class SignInTokensTest {
    private int port;

    @Test
    void oneEndsWhenItIsRevokedOrTheAdminsTokenIsReplaced(@TempDir Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve("admin.token"), "first");
        try (var gateway = RunningGateway.start("--weft.gateway.admin-token-file=" + file)) {
            port = gateway.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
            JsonNode revoked = signIn();
            JsonNode link = signIn();
            assertThat(gateway.getBean(TokensInMemory.class).all())
                    .as("none is stored")
                    .isEmpty();

            call("DELETE", "/" + revoked.path("id").asString(), "first", "");
            assertThat(status(revoked.path("token").asString())).isEqualTo(401);
            assertThat(call("GET", "", link.path("token").asString(), "").body())
                    .contains(link.path("id").asString());

            Files.writeString(file, "second");
            while (status("first") == 200) {
                Thread.sleep(50);
            }

            assertThat(status(link.path("token").asString())).isEqualTo(401);
            assertThat(status("second")).isEqualTo(200);
        }
    }

    private JsonNode signIn() {
        return Json.MAPPER.readTree(call("POST", "/sign-in", "first", "{\"user\": \"admin\", \"role\": \"admin\"}")
                .body());
    }

    private int status(String token) {
        return call("GET", "", token, "").statusCode();
    }

    private HttpResponse<String> call(String method, String path, String token, String body) {
        return RunningGateway.send(HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/v1/tokens" + path))
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .header("Authorization", "Bearer " + token))
                .join();
    }
}
