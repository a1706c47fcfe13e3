package dev.weft.executor.join;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.core.io.InputStreamResource;

/** The host's client against a stand-in for the gateway, which a proxy serves under a path. */
class HostApiTest {
    private record Request(String line, Headers headers, String body) {}

    private record Reply(int status, String type, String body) {}

    private final BlockingQueue<Request> requests = new LinkedBlockingQueue<>();
    private volatile Reply reply = new Reply(204, "", "");
    private HttpServer server;
    private URI url;
    private HostApi gateway;

    @BeforeEach
    void listen() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::serve);
        server.start();
        url = URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/a%20b/");
        gateway = GatewayClient.connect(url, "token");
    }

    @AfterEach
    void close() {
        server.stop(0);
    }

    @Test
    void aPollNamesAVersionOnlyOnceItKnowsOneAndNoContentIsNoSet() throws Exception {
        assertThat(gateway.assignmentSet("j", null, null)).isEmpty();
        assertThat(gateway.assignmentSet("j", 2L, 7L)).isEmpty();

        assertThat(requests)
                .extracting(Request::line)
                .containsExactly(
                        "GET /a%20b/host/v1/set?journal=j", "GET /a%20b/host/v1/set?journal=j&epoch=2&version=7");
    }

    @Test
    void jsonGoesBothWays() throws Exception {
        var application = new HostProtocol.Application("a", "default", "credential");
        reply = new Reply(200, "application/json", "{\"host\":\"a\",\"pool\":\"default\"}");

        gateway.join(application);

        Request sent = requests.take();
        assertThat(sent.body()).isEqualTo(Json.write(application));
        assertThat(sent.headers().getFirst("Content-Type")).isEqualTo("application/json");
        assertThat(gateway.self()).contains(new HostProtocol.Member("a", "default"));
    }

    @Test
    void anAnswerIsStreamedWithItsStatusAndHeaders() throws Exception {
        var log = new InputStreamResource(new ByteArrayInputStream("a line".getBytes(UTF_8)));

        gateway.answer("q1", 206, Map.of("weft-next-offset", "6"), log);

        Request sent = requests.take();
        assertThat(sent.line()).isEqualTo("POST /a%20b/host/v1/answers/q1?status=206");
        assertThat(sent.headers().getFirst("weft-next-offset")).isEqualTo("6");
        assertThat(sent.headers().getFirst("Transfer-Encoding")).isEqualTo("chunked");
        assertThat(sent.body()).isEqualTo("a line");
    }

    @Test
    void aProblemIsARefusalWithItsCode() {
        reply = new Reply(404, "application/problem+json", "{\"code\":\"no_such_secret\",\"detail\":\"no hf\"}");

        assertThatThrownBy(() -> gateway.secrets("job", 1))
                .isInstanceOfSatisfying(
                        GatewayClient.Refusal.class,
                        refusal -> assertThat(refusal.code()).isEqualTo("no_such_secret"))
                .hasMessage("no hf");
        assertThatThrownBy(() -> gateway.join(new HostProtocol.Application("a", "default", "credential")))
                .isInstanceOf(GatewayClient.Refusal.class);
    }

    @Test
    void aReplyThatIsNotWeftsFailsAndIsNeverQuoted() {
        for (Reply foreign : new Reply[] {
            new Reply(200, "application/json", ""),
            new Reply(200, "text/html", "<p>hunter2"),
            new Reply(200, "application/json", "[\"hunter2\"]"),
            new Reply(302, "text/html", ""),
            new Reply(502, "application/json", "{\"error\":\"hunter2\"}")
        }) {
            reply = foreign;
            assertThatThrownBy(() -> gateway.assignmentSet("j", null, null), "%s", foreign)
                    .isExactlyInstanceOf(IOException.class)
                    .hasMessageEndingWith("is not Weft's")
                    .hasMessageNotContaining("hunter2")
                    .hasNoCause();
        }
    }

    @Test
    void aReplyThatIsCutShortFailsWithItsCause() {
        server.createContext("/a b" + HostProtocol.SELF, exchange -> {
            exchange.sendResponseHeaders(200, 100);
            exchange.getResponseBody().write('{');
            exchange.getResponseBody().flush();
            throw new IOException("the server drops the connection");
        });

        assertThatThrownBy(gateway::self).isInstanceOf(IOException.class).hasMessageContaining("content-length");
    }

    @Test
    void aStoppedGatewayIsDescribed() {
        server.stop(0);

        assertThatThrownBy(gateway::self)
                .isInstanceOfSatisfying(
                        IOException.class,
                        failure ->
                                assertThat(GatewayClient.describe(failure)).isEqualTo("no connection could be made"));
    }

    @Test
    void anInterruptEndsAPoll() {
        Thread poller = Thread.currentThread();
        server.createContext("/a b" + HostProtocol.QUERIES, unanswered -> poller.interrupt());

        assertThatThrownBy(gateway::queries).isInstanceOf(InterruptedException.class);
    }

    @Test
    void aCredentialFileMayHaveAByteOrderMarkAndKeepsItsPin(@TempDir Path folder) throws Exception {
        String credential = "secret.pin-" + "a".repeat(64);
        Path file = Files.writeString(folder.resolve("credential"), "\uFEFF" + credential + "\r\n");

        assertThat(new JoinSettings(url, file.toString()).gateway().self()).isEmpty();

        assertThat(requests.take().headers().getFirst("Authorization")).isEqualTo("Bearer " + credential);
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            requests.add(new Request(
                    exchange.getRequestMethod() + " " + exchange.getRequestURI(),
                    exchange.getRequestHeaders(),
                    new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
            Reply next = reply;
            byte[] body = next.body().getBytes(UTF_8);
            if (!next.type().isEmpty()) {
                exchange.getResponseHeaders().set("Content-Type", next.type());
            }
            exchange.sendResponseHeaders(next.status(), body.length == 0 ? -1 : body.length);
            if (body.length > 0) {
                exchange.getResponseBody().write(body);
            }
        }
    }
}
