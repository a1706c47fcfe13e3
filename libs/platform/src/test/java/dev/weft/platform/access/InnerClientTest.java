package dev.weft.platform.access;

import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;

class InnerClientTest {
    @Test
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void aReplyThatFallsSilentAfterItsHeadersFailsWhetherItIsReadWholeOrAsAStream(@TempDir Path folder)
            throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write('{');
            exchange.getResponseBody().flush();
        });
        server.start();
        try {
            Path token = Files.writeString(folder.resolve("token"), "secret");
            RestClient http = InnerClient.create(FileToken.readFrom("token", token.toString()), Duration.ofSeconds(3));
            URI uri = URI.create("http://127.0.0.1:" + server.getAddress().getPort());

            assertThatThrownBy(() -> http.get().uri(uri).retrieve().body(byte[].class))
                    .isInstanceOf(RestClientException.class);
            InputStream body = http.get().uri(uri).exchangeForRequiredValue((sent, reply) -> reply.getBody(), false);
            assertThatIOException().isThrownBy(body::readAllBytes);
        } finally {
            server.stop(0);
        }
    }
}
