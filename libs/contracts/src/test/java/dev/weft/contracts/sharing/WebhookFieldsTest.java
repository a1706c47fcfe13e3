package dev.weft.contracts.sharing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.RequestReader;
import java.util.Base64;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WebhookFieldsTest {
    @ParameterizedTest
    @ValueSource(
            strings = {"http://127.0.0.1", "HTTPS://ann:p%40ss@hooks.example:8443/a%2Fb?key=c+d#e", "http://[::1]:9000/"
            })
    void aUrlIsKeptAsItWasGiven(String url) {
        QueueSpec queue = read("webhook", url, QueueSpec.class);

        assertThat(queue.webhook()).isEqualTo(url);
        assertThat(queue.withWebhook(null).withWebhook(url)).isEqualTo(queue);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "hooks.example/hunter2",
                "file:///hunter2",
                "ftp://hooks.example/hunter2",
                "http:///hunter2",
                "http://hooks.example:65536/hunter2",
                "http://hooks.example/hunter2 a",
                "http://hooks.example/hunter2\r\nA: b",
                "http://hooks.example/hunter2%",
                "http://hooks.example/hunter2ä"
            })
    void anythingElseIsRefusedWithoutBeingQuoted(String url) {
        assertThatThrownBy(() -> read("webhook", url, QueueSpec.class))
                .hasMessageStartingWith("webhook must be an http:// or https:// URL")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aSecretHas24To64Bytes() {
        for (int bytes = 0; bytes < 70; bytes++) {
            String secret = "whsec_" + Base64.getEncoder().encodeToString(new byte[bytes]);
            if (bytes >= 24 && bytes <= 64) {
                assertThat(read("secret", secret, WebhookSecretRequest.class).secret())
                        .isEqualTo(secret);
            } else {
                assertThatThrownBy(() -> read("secret", secret, WebhookSecretRequest.class))
                        .hasMessage("secret must be whsec_ and then 24 to 64 bytes in Base64");
            }
        }
    }

    private static <T extends Record> T read(String field, String value, Class<T> type) {
        return RequestReader.read(Json.MAPPER.valueToTree(Map.of(field, value)), type);
    }
}
