package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.json.Json;
import dev.weft.stack.demo.DemoService;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** One stack that does not listen. Each test goes on with the stack that the last one started. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class RestartIT {
    @TempDir
    static Path folder;

    private static LocalStack stack;

    @BeforeAll
    static void start() throws IOException {
        stack = new LocalStack(folder);
        stack.up();
    }

    @AfterAll
    static void stop() throws Exception {
        stack.close();
    }

    /** A script that notes each start of its job in a file. */
    private static String noted(String script) {
        return "echo $WEFT_JOB_ID >> '" + folder.resolve("starts") + "'; " + script;
    }

    @Test
    @Order(1)
    void afterKillNineNoJobIsLostAndNoneStartsTwice() throws Exception {
        Caller before = stack.admin();
        before.submit(noted("sleep 0.1"), "type", "quantization");
        patiently().until(() -> quantizationsScored(before) == 1);
        String outlives =
                before.submit(noted("echo before; " + until(folder.resolve("late")) + "echo after; exit 5"), "gpus", 8);
        String endsUnseen = before.submit(
                noted(until(folder.resolve("early")) + "touch '" + folder.resolve("ended") + "'; exit 7"), "gpus", 4);
        Attempt attempt = before.awaitRunning(outlives).attempts().get(0);
        before.awaitRunning(endsUnseen);

        // The kill falls amid submissions and launches. Those whose reply came are the accepted ones.
        String body = Json.write(Map.of("command", List.of("sh", "-c", noted("true"))));
        List<String> accepted = new CopyOnWriteArrayList<>();
        CompletableFuture<Void> submitter =
                CompletableFuture.runAsync(() -> submitUntilRefused(before, body, accepted));
        patiently().until(() -> accepted.size() >= 20);
        String timed = before.submit(noted("true"), "notBefore", "+2s");
        stack.process().kill();
        submitter.join();
        Files.createFile(folder.resolve("early"));
        patiently().until(() -> Files.exists(folder.resolve("ended")));

        Caller after = stack.up();
        assertThat(after.token()).isEqualTo(before.token());
        assertThat(after.awaitEnd(endsUnseen).attempts())
                .extracting(Attempt::exitCode)
                .containsExactly(7);
        assertThat(after.awaitEnd(timed).state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(accepted)
                .allSatisfy(id -> assertThat(after.awaitEnd(id).state()).isEqualTo(JobState.SUCCEEDED));
        assertThat(json(after.post("/v1/jobs", body, "Idempotency-Key", "key-0"))
                        .get("id")
                        .asString())
                .isEqualTo(accepted.get(0));
        assertThat(after.client().get(outlives).attempts())
                .usingRecursiveFieldByFieldElementComparatorIgnoringFields("telemetry")
                .containsExactly(attempt);

        assertThat(quantizationsScored(after)).isEqualTo(1);
        after.awaitJob(
                after.submit(noted("true"), "type", "quantization"),
                job -> job.estimate().basis() == Estimate.Basis.NAME_HISTORY);

        Files.createFile(folder.resolve("late"));
        assertThat(after.awaitEnd(outlives).attempts())
                .extracting(Attempt::exitCode)
                .containsExactly(5);
        assertThat(after.client().logs(outlives)).isEqualTo("before\nafter\n");
        List<String> all = after.client().list().stream()
                .map(job -> after.awaitEnd(job.id()).id())
                .toList();
        assertThat(Files.readAllLines(folder.resolve("starts"))).containsExactlyInAnyOrderElementsOf(all);
    }

    private static int quantizationsScored(Caller user) throws IOException, InterruptedException {
        return json(user.get("/v1/forecasts")).at("/jobs/2/samples").asInt();
    }

    private static void submitUntilRefused(Caller user, String body, List<String> accepted) {
        try {
            while (accepted.size() < 200) {
                accepted.add(json(user.post("/v1/jobs", body, "Idempotency-Key", "key-" + accepted.size()))
                        .get("id")
                        .asString());
            }
        } catch (IOException | InterruptedException killed) {
            assertThat(accepted).isNotEmpty();
        }
    }

    @Test
    @Order(2)
    void downStopsTheWorkAndTheNextUpSaysSoAndRunsTheQueueAndItsDemo() throws Exception {
        Caller before = stack.admin();
        String running = before.submit("sleep 600");
        before.awaitRunning(running);
        String queued = before.submit("true", "gpus", 16, "priority", 10);

        assertThat(stack.weft("down").awaitExit()).isZero();
        assertThat(stack.process().process().isAlive()).isFalse();

        Caller after = stack.up("--demo");
        assertThat(after.awaitEnd(running).reason().code()).isEqualTo("shut_down");
        assertThat(after.awaitEnd(queued).state()).isEqualTo(JobState.SUCCEEDED);
        stack.process().awaitOutput("weft\\S* grid");
        patiently()
                .until(() -> after.client().list().stream()
                        .anyMatch(job -> job.spec().labels().containsKey("demo") && job.state() == JobState.RUNNING));
        patiently()
                .ignoreExceptions()
                .until(() -> after.client().callService(DemoService.NAME, "/").startsWith("Hello from demo-chat."));
    }

    @Test
    @Order(3)
    void noHostJoinsAStackThatDoesNotListen() throws IOException {
        Jvm executor = stack.run(
                "executor",
                "--join",
                stack.admin().url().toString(),
                "--token-file",
                "data/admin.token",
                "--data",
                "host");

        assertThat(executor.awaitExit()).isEqualTo(2);
        assertThat(executor.said()).hasLineCount(1).contains("start it with 'weft up --listen'");
    }
}
