package dev.weft.executor;

import static dev.weft.executor.TestExecutor.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.executor.hosts.ManagedHost;
import dev.weft.executor.hosts.ManagedHosts;
import dev.weft.platform.access.InnerTokens;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;

/** The whole service over HTTP, beside a broker that never answers. */
class LogRouteTest {
    @TempDir
    static Path data;

    private static ServerSocket silentBroker;
    private static ConfigurableApplicationContext service;

    @BeforeAll
    static void runAJob() throws IOException {
        silentBroker = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        service = ExecutorApplication.application()
                .run(
                        "--server.port=0",
                        "--weft.inner-token-file=" + Files.writeString(data.resolve("inner.token"), "secret"),
                        "--weft.kafka=127.0.0.1:" + silentBroker.getLocalPort(),
                        "--spring.kafka.admin.auto-create=false",
                        "--spring.kafka.producer.properties.request.timeout.ms=200",
                        "--logging.level.root=error",
                        "--logging.level.org.apache.kafka=error",
                        "--weft.executor.data=" + data,
                        "--weft.executor.containers.engine=off",
                        "--weft.executor.pretend-hosts=2",
                        "--weft.executor.pretend-gpus=8");
        ManagedHost host = service.getBean(ManagedHosts.class).named("host-1").orElseThrow();
        List<Assignment> attempts = List.of(
                TestJob.command("job", "printf", "ab\\377cd").wanted(),
                TestJob.command("unlaunched", "true").unwanted());
        host.offer(new AssignmentSet("host-1", host.snapshot().journalId(), new SetVersion(1, 1), attempts));
        host.caughtUp();
        eventually(() -> host.snapshot().attempts().stream()
                        .filter(work -> work.end() != null)
                        .count()
                == 2);
        host.offer(new AssignmentSet("host-1", host.snapshot().journalId(), new SetVersion(1, 2), List.of()));
        eventually(() -> host.snapshot().attempts().isEmpty());
    }

    @AfterAll
    static void stop() throws IOException {
        silentBroker.close();
        service.close();
    }

    @Test
    void theRawBytesAreServedFromAnOffsetAfterTheAttemptHasLeftTheSet() throws Exception {
        assertThat(get("host-1/job/1").body()).isEqualTo("ab\377cd");
        assertThat(get("host-1/job/1?offset=3").body()).isEqualTo("cd");
    }

    @ParameterizedTest
    @ValueSource(strings = {"host-1/job/1?offset=5", "host-1/job/1?offset=99", "host-1/unlaunched/1"})
    void nothingNewIsAnEmptyReply(String path) throws Exception {
        assertThat(get(path))
                .extracting(HttpResponse::statusCode, HttpResponse::body)
                .containsExactly(200, "");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "host-1/job/2",
                "host-2/job/1",
                "host-9/job/1",
                "host-1/.job/1",
                "host-1/job/-1",
                "host-1/a%20b/1"
            })
    void anUnknownAttemptIsAProblem(String path) throws Exception {
        HttpResponse<String> reply = get(path);
        assertThat(reply.statusCode()).isEqualTo(404);
        assertThat(reply.body()).contains("no_such_attempt");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-1", "x"})
    void aBadOffsetIsNamed(String offset) throws Exception {
        HttpResponse<String> reply = get("host-1/job/1?offset=" + offset);
        assertThat(reply.statusCode()).isEqualTo(400);
        assertThat(reply.body()).contains("offset");
    }

    private static HttpResponse<String> get(String path) throws Exception {
        URI uri = URI.create("http://127.0.0.1:" + service.getEnvironment().getProperty("local.server.port")
                + "/internal/logs/" + path);
        String token = service.getBean(InnerTokens.class).hosts().authorization();
        return HttpClient.newHttpClient()
                .send(
                        HttpRequest.newBuilder(uri)
                                .header("Authorization", token)
                                .build(),
                        HttpResponse.BodyHandlers.ofString(ISO_8859_1));
    }
}
