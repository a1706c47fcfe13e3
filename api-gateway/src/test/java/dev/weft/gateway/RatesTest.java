package dev.weft.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.Role;
import dev.weft.gateway.access.TokenRequest;
import dev.weft.gateway.access.Tokens;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;

/** A gateway that allows two requests and one refusal a second. */
class RatesTest {
    /** Many times what such a rate lets a caller save up. */
    private static final int FLOOD = 120;

    /** Holds a port on which nothing listens. */
    private static final Socket DEAF = new Socket();

    private static ConfigurableApplicationContext gateway;

    @BeforeAll
    static void start() throws IOException {
        DEAF.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        gateway = RunningGateway.start(
                "--weft.gateway.requests-per-second=2",
                "--weft.gateway.refusals-per-second=1",
                "--weft.gateway.admission-url=http://127.0.0.1:" + DEAF.getLocalPort());
    }

    @AfterAll
    static void stop() throws IOException {
        gateway.close();
        DEAF.close();
    }

    @Test
    void aTokenPastItsRateIsToldWhenToComeBackAndStillReachesTheProxy() {
        String token = token(Role.ADMIN);

        assertThat(flood("/v1/tokens", token)).anySatisfy(reply -> assertThrottled(reply, "rate_limited"));
        // The proxy refuses this path at once, while it would wait for an unknown service.
        assertThat(flood("/v1/services/a/proxy/../", token))
                .allMatch(reply -> reply.body().contains("a proxied path"));
        assertThat(call("/v1/tokens", token(Role.ADMIN)).statusCode()).isEqualTo(200);
    }

    @Test
    void aHostIsNeverHeldBack() {
        String credential = "c".repeat(64);
        gateway.getBean(Tokens.class).admit(new HostProtocol.Application("a", "default", credential));

        assertThat(flood(HostProtocol.SELF, credential))
                .allMatch(reply -> reply.body().contains("not_listening"));
    }

    @Test
    void wrongTokensAreHeldBackAndARightOneFromTheSameAddressIsNot() {
        List<HttpResponse<String>> replies = flood("/v1/tokens", "wrong");

        assertThat(replies.get(0).statusCode()).isEqualTo(401);
        assertThat(replies).anySatisfy(reply -> assertThrottled(reply, "too_many_failures"));
        assertThat(call("/v1/tokens", token(Role.ADMIN)).statusCode()).isEqualTo(200);
    }

    @Test
    void aUserCannotFillTheAuditRecordWithChangesThatItMayMake() {
        String token = token(Role.USER);

        assertThat(Stream.generate(() -> call("PUT", "/v1/secrets/a", token)).limit(FLOOD))
                .anySatisfy(reply -> assertThrottled(reply, "too_many_failures"));
    }

    private static void assertThrottled(HttpResponse<String> reply, String code) {
        assertThat(reply.statusCode()).isEqualTo(429);
        assertThat(reply.headers().firstValue("Retry-After")).contains("1");
        assertThat(reply.body()).contains("\"code\":\"" + code + "\"");
    }

    private static String token(Role role) {
        return gateway.getBean(Tokens.class)
                .create(new TokenRequest("ann", role, null, List.of(), null, null))
                .token();
    }

    private static List<HttpResponse<String>> flood(String path, String token) {
        return Stream.generate(() -> call(path, token)).limit(FLOOD).toList();
    }

    private static HttpResponse<String> call(String path, String token) {
        return call("GET", path, token);
    }

    private static HttpResponse<String> call(String method, String path, String token) {
        URI url = URI.create("http://127.0.0.1:" + gateway.getEnvironment().getProperty("local.server.port") + path);
        return RunningGateway.send(HttpRequest.newBuilder(url)
                        .method(method, HttpRequest.BodyPublishers.noBody())
                        .header("Authorization", "Bearer " + token))
                .join();
    }
}
