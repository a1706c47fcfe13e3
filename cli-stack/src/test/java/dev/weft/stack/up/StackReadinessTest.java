package dev.weft.stack.up;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.weft.client.command.WeftClient;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StackReadinessTest {
    private static final Instant THIS_RUN = Instant.parse("2999-01-01T00:00:00Z");
    private static final Instant EARLIER_RUN = Instant.EPOCH;

    private final Map<String, Object> replies = new ConcurrentHashMap<>();
    private HttpServer server;
    private StackReadiness ofTwoHosts;

    @BeforeEach
    void serve() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            byte[] body =
                    Json.write(replies.get(exchange.getRequestURI().getPath())).getBytes(UTF_8);
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        URI url = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
        ofTwoHosts = new StackReadiness(new WeftClient(url, "token"), url, "inner", Set.of("a", "b"));
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void aHostThatIsOnlyRememberedDoesNotCount() {
        allocatorLists(host("a", THIS_RUN), host("b", EARLIER_RUN), host("c", null), host("joined", THIS_RUN));
        admissionKnows("a", "b", "c");

        assertThatThrownBy(ofTwoHosts::check).hasMessageContaining("1 of 2 hosts");
    }

    @Test
    void readyOnlyOnceAdmissionKnowsEveryHostToo() throws IOException {
        allocatorLists(host("a", THIS_RUN), host("b", THIS_RUN));
        admissionKnows("a");
        assertThatThrownBy(ofTwoHosts::check).hasMessageContaining("GPUs of b");

        admissionKnows("a", "b");
        assertThatCode(ofTwoHosts::check).doesNotThrowAnyException();
    }

    private void allocatorLists(HostView... hosts) {
        replies.put("/v1/hosts", new Page<>(List.of(hosts), null));
    }

    private void admissionKnows(String... hosts) {
        replies.put(
                "/internal/fleet",
                Stream.of(hosts).map(host -> Map.of("host", host, "gpus", 1)).toList());
    }

    private static HostView host(String name, Instant lastSeen) {
        var gpu = new HostView.Gpu(
                0, "GPU-" + name, "pretend", true, null, null, null, null, null, null, null, List.of());
        return new HostView(
                name,
                "default",
                HostView.State.READY,
                null,
                null,
                false,
                List.of(),
                true,
                lastSeen,
                List.of(gpu),
                null,
                List.of());
    }
}
