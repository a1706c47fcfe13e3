package dev.weft.admission.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.weft.admission.allocator.AllocatorQueries;
import dev.weft.contracts.api.LiveJobStatus;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.DryRun;
import dev.weft.platform.access.InnerTokens;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import tools.jackson.databind.JsonNode;

@Timeout(60)
class LiveStatusTest {
    private static final int HANG_UP = 0;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(ints = {HANG_UP, 503})
    void aDryRunFallsBackOnTheOwnersFigureAndSaysThatTheSchedulerIsDown(int status) throws IOException {
        var question = new CompletableFuture<String>();
        HttpServer broken = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        broken.createContext("/", call -> {
            if (call.getRequestURI().getPath().endsWith("dry-runs")) {
                question.complete(new String(call.getRequestBody().readAllBytes(), UTF_8));
            }
            if (status != HANG_UP) {
                call.sendResponseHeaders(status, -1);
            }
            call.close();
        });
        broken.start();
        try (var admission =
                callingOnly("http://127.0.0.1:" + broken.getAddress().getPort())) {
            LiveStatus live = admission.getBean(LiveStatus.class);
            DryRun run = live.dryRun(job(), Optional.empty(), live.askPool());

            assertThat(run.estimate()).isEqualTo(new Estimate(12, 24, Estimate.Basis.OWNER));
            assertThat(Json.read(question.join(), DryRun.Question.class).estimate())
                    .isEqualTo(run.estimate());
            assertThat(run.reason().code()).isEqualTo("scheduler_unavailable");
            assertThat(run.expectedStart()).isNull();
        } finally {
            broken.stop(0);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {200, 503})
    void aHeldJobKeepsItsReasonAndHasTheAllocatorsStartsIfItAnswers(int status) throws IOException {
        Instant expected = Instant.EPOCH.plusSeconds(60);
        Instant latest = Instant.EPOCH.plusSeconds(90);
        byte[] reply = Json.MAPPER.writeValueAsBytes(List.of(
                new LiveJobStatus("j", JobState.QUEUED, new Reason("hosts_full", ""), expected, latest, null, null)));
        HttpServer allocator = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        allocator.createContext("/internal/jobs", call -> {
            call.getResponseHeaders().set("Content-Type", "application/json");
            call.sendResponseHeaders(status, reply.length);
            call.getResponseBody().write(reply);
            call.close();
        });
        allocator.start();
        var row = new JobRow(job(), null);
        row.hold(null, null);
        row.waitFor(List.of("other"), HeldReasons.waitsFor(List.of("other"), List.of()));
        try (var admission =
                callingOnly("http://127.0.0.1:" + allocator.getAddress().getPort())) {
            JobView job = admission.getBean(LiveStatus.class).explain(row.view());

            assertThat(job.reason().code()).isEqualTo("dependency");
            assertThat(job.expectedStart()).isEqualTo(status == 200 ? expected : null);
            assertThat(job.latestStart()).isEqualTo(status == 200 ? latest : null);
        } finally {
            allocator.stop(0);
        }
    }

    private AnnotationConfigApplicationContext callingOnly(String url) throws IOException {
        Path token = Files.writeString(folder.resolve("inner.token"), "t".repeat(43));
        var context = new AnnotationConfigApplicationContext();
        context.getEnvironment()
                .getPropertySources()
                .addFirst(new MapPropertySource(
                        "test",
                        Map.of(
                                "weft.inner-token-file",
                                token.toString(),
                                "weft.admission.allocator-url",
                                url,
                                "weft.admission.forecast-url",
                                url)));
        context.register(InnerTokens.class, AllocatorQueries.class, LiveStatus.class);
        context.refresh();
        return context;
    }

    private static JobSubmitted job() {
        JsonNode body = Json.MAPPER.readTree("{\"command\": [\"true\"], \"gpuHours\": 12}");
        return new JobSubmitted(
                "default",
                "j",
                "u",
                null,
                Instant.EPOCH,
                JobRequest.read(body, "default").spec());
    }
}
