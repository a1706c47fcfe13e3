package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.stack.servers.ReservedPort;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** A stack with a host of its own and a joined one goes on after its backup, and is then restored into a new folder. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class RestoreIT {
    /** Far below the default, so that a test can outlast it. */
    private static final Duration LOST_AFTER = Duration.ofSeconds(12);

    @TempDir
    static Path folder;

    private static ReservedPort port;
    private static LocalStack old;
    private static LocalStack stack;
    private static Jvm joined;
    private static Caller admin;
    private static JsonNode revoked;
    private static JsonNode kept;

    /** The ids of the jobs, by what became of them after the backup. */
    private static final Map<String, String> JOBS = new HashMap<>();

    @BeforeAll
    static void backUpAndGoOn() throws Exception {
        port = ReservedPort.any();
        old = newStack("old");
        up(old, "--listen", "127.0.0.1");
        joined = old.run(("executor --gpus 1 --name lab-1 --pool lab --data lab-1 --allow-processes"
                        + " --token-file data/join.token --join " + admin.url())
                .split(" ", -1));
        patiently()
                .until(() -> admin.send("PUT", "/v1/queues/lab", "{\"pool\": \"lab\"}")
                                .statusCode()
                        < 300);
        revoked = Caller.json(admin.post("/v1/tokens", "{\"user\": \"eve\", \"role\": \"user\"}"));
        kept = Caller.json(admin.post("/v1/tokens", "{\"user\": \"ann\", \"role\": \"user\"}"));
        admin.awaitRunning(submit("ran on here", "default", "retries", 1));
        admin.awaitRunning(submit("ended", "lab"));
        submit("ran", "lab", "priority", 9);
        submit("followed", "lab", "priority", 9, "after", List.of(JOBS.get("ran")));
        submit("waited", "default");
        JOBS.put(
                "chose",
                admin.submit(
                        script("chose"), "queues", List.of("default", "lab"), "after", List.of(JOBS.get("followed"))));

        Path backup = folder.resolve("backup.zip");
        assertThat(old.weft("backup", backup.toString()).awaitExit()).isZero();
        for (String name : List.of("ended", "ran", "followed", "chose")) {
            finish(name);
        }
        admin.awaitRunning(submit("came later", "lab"));
        revoke(revoked);
        old.process().signal("TERM");
        old.process().awaitExit();

        stack = newStack("new");
        assertThat(stack.weft("restore", backup.toString()).awaitExit()).isZero();
        up(stack, "--listen", "127.0.0.1");
    }

    @AfterAll
    static void stop() throws Exception {
        try {
            old.run("down", "--data", "lab-1").awaitExit();
            joined.kill();
            stack.close();
        } finally {
            old.close();
            port.close();
        }
    }

    private static LocalStack newStack(String name) throws IOException {
        var made = new LocalStack(Files.createDirectory(folder.resolve(name)), Optional.empty());
        made.environment.put("JAVA_TOOL_OPTIONS", "-Dweft.allocator.lost-after=" + LOST_AFTER);
        return made;
    }

    private static void up(LocalStack on, String... more) throws IOException {
        var options = new ArrayList<>(List.of("--hosts", "1x1", "--port", String.valueOf(port.number())));
        options.addAll(List.of(more));
        admin = on.upWith(options.toArray(String[]::new));
    }

    /** Each start of the job is noted, and it runs until it is told to {@link #finish}. */
    private static String script(String name) {
        return "echo '" + name + "' | tee -a '" + folder.resolve("starts") + "'; " + until(folder.resolve(name));
    }

    private static String submit(String name, String queue, Object... fields) {
        JOBS.put(
                name,
                admin.submit(
                        script(name),
                        Stream.concat(Stream.of("queue", queue), Stream.of(fields))
                                .toArray()));
        return JOBS.get(name);
    }

    private static void finish(String name) throws IOException {
        Files.write(folder.resolve(name), new byte[0]);
        assertSucceededOnce(name);
    }

    private static void assertSucceededOnce(String name) throws IOException {
        assertThat(admin.awaitEnd(JOBS.get(name)).attempts())
                .extracting(Attempt::outcome)
                .containsExactly(Outcome.SUCCEEDED);
        assertThat(Files.readAllLines(folder.resolve("starts"))).containsOnlyOnce(name);
    }

    private static void revoke(JsonNode token) throws Exception {
        assertThat(admin.send("DELETE", "/v1/tokens/" + token.get("id").asString(), "")
                        .statusCode())
                .isEqualTo(204);
    }

    private static int statusWith(JsonNode token) throws Exception {
        return new Caller(admin.url(), token.get("token").asString())
                .get("/v1/jobs")
                .statusCode();
    }

    @Test
    @Order(1)
    void whatAJoinedHostHasRunSinceTheBackupIsTakenUp() throws Exception {
        for (String name : List.of("ended", "ran", "followed", "chose")) {
            assertSucceededOnce(name);
        }
        assertThat(admin.client().logs(JOBS.get("ran"))).isEqualTo("ran\n");
        assertThat(admin.client().get(JOBS.get("chose")).pool()).isEqualTo("lab");
        assertThat(admin.awaitRunning(JOBS.get("came later")).user()).isEqualTo("admin");
    }

    @Test
    @Order(2)
    void workThatTheOldStackLeftRunningOnThisMachineRunsOnce() throws Exception {
        Jvm tidyingUp = old.weft("down");
        assertThat(tidyingUp.awaitExit()).isEqualTo(1);
        assertThat(tidyingUp.said()).contains("another executor is using");

        finish("ran on here");
        assertThat(admin.client().logs(JOBS.get("ran on here"))).isEqualTo("ran on here\n");
    }

    @Test
    @Order(3)
    void tokensAndQueuedJobsWaitForAnAdminWhoCanFirstRevokeAgain() throws Exception {
        submit("is new", "default", "priority", 1);
        finish("is new");
        assertThat(admin.client().get(JOBS.get("waited")).reason().message()).contains("weft confirm-restore");
        assertThat(List.of(statusWith(revoked), statusWith(kept))).containsExactly(401, 401);

        assertThat(stack.process().awaitOutput("(confirm-restore --data \\S+)\n"))
                .endsWith("/data");

        revoke(revoked);
        assertThat(stack.weft("confirm-restore").awaitExit()).isZero();
        assertThat(List.of(statusWith(revoked), statusWith(kept))).containsExactly(401, 200);
        finish("waited");
    }

    @Test
    @Order(4)
    void aJoinedHostKeepsItsWorkWhileNoGatewayTakesHosts() throws Exception {
        String id = JOBS.get("came later");
        restart();
        assertThat(stack.folder().resolve("data/executor")).isDirectory();
        assertThat(admin.client().logs(JOBS.get("ran on here"))).isEqualTo("ran on here\n");

        admin.awaitJob(id, job -> job.reason() != null && job.reason().code().equals("host_silent"));
        patiently().during(LOST_AFTER).until(() -> admin.client().get(id).state() == JobState.RUNNING);
        restart("--listen", "127.0.0.1");
        finish("came later");
    }

    @Test
    @Order(5)
    void itLosesItsWorkByASilenceOfItsOwn() {
        String id = submit("lost", "lab");
        admin.awaitRunning(id);
        joined.kill();
        assertThat(admin.awaitEnd(id).reason().code()).isEqualTo("lost");
    }

    private static void restart(String... options) throws Exception {
        stack.process().signal("TERM");
        stack.process().awaitExit();
        up(stack, options);
    }
}
