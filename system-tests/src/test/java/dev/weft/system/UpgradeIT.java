package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.cli.demo.GreetingServer;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.ReplicaView;
import dev.weft.stack.servers.ReservedPort;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The last release is stopped with work running, and this build starts on its folders. {@code .ci/release.sh} builds the release. */
@Tag("slow")
class UpgradeIT {
    private static final Path RELEASE = Path.of(
            System.getenv().getOrDefault("XDG_CACHE_HOME", System.getenv("HOME") + "/.cache"),
            "weft-releases/887c17e/weft.jar");

    /** On loopback too, but it leaves the same port of 127.0.0.1 to plain HTTP. */
    private static final String LISTEN = "127.0.0.2";

    private static final String SECRET = "kept across the upgrade";

    @TempDir
    Path folder;

    private final List<Jvm> started = new ArrayList<>();

    /** The ids of what the release left. They hold every GPU, and {@code queued} waits for its queue's cap. */
    private record Left(
            String joined, String logging, String unwanted, String spot, String queued, List<String> replicas) {}

    @Test
    void workThatRunsUnderTheReleaseIsAdoptedAndTheRestRuns() throws Exception {
        assumeTrue(Files.exists(RELEASE), "needs the build that .ci/release.sh makes");
        try (ReservedPort port = ReservedPort.any();
                var stack = new LocalStack(folder, Optional.empty())) {
            try {
                String options =
                        "--hosts 1x6 --listen " + LISTEN + " --port " + port.number() + " --tls-port " + port.number();
                Jvm oldStack = start(RELEASE, "up --data data " + options);
                var url = URI.create(oldStack.awaitOutput("Weft is ready at (\\S+)\n"));
                var admin = new Caller(
                        url,
                        Files.readString(folder.resolve("data/admin.token")).strip());
                var ann = new Caller(url, admin.client().createToken("ann", Role.USER));
                String join = "executor --join https://" + LISTEN + ":" + port.number()
                        + " --token-file data/join.token --allow-processes --gpus 8 --name joined --data joined";
                Jvm oldExecutor = start(RELEASE, join);
                oldExecutor.awaitOutput("Joined");
                Left left = startWork(admin, ann);

                terminate(oldStack);
                Files.createFile(folder.resolve("between"));
                stack.upWith(options.split(" ", -1));

                theServiceKeepsItsReplica(admin, left);
                theSpotJobIsPreemptedAndResumes(admin, left);
                localJobsEndTrulyAndTheQueuedOneRuns(ann, left);
                assertThat(logOnceItHas(admin, left.joined(), "between")).isEqualTo("before\nbetween\n");

                terminate(oldExecutor);
                start(LocalStack.JAR, join).awaitOutput("Joined");
                Files.createFile(folder.resolve("joined-ends"));
                assertEndsOnce(admin, left.joined(), Outcome.SUCCEEDED, 0);
                assertThat(logOnceItHas(admin, left.joined(), "after")).isEqualTo("before\nbetween\nafter\n");
                assertEndsOnce(admin, admin.submit("true", "gpus", 8), Outcome.SUCCEEDED, 0);
            } finally {
                stack.run("down", "--data", "joined").awaitExit();
            }
        } finally {
            started.forEach(Jvm::kill);
        }
    }

    private Left startWork(Caller admin, Caller ann) throws Exception {
        put(admin, "/v1/queues/research", Map.of("maxGpus", 3, "members", List.of("ann")));
        put(admin, "/v1/secrets/phrase", Map.of("queue", "research", "value", SECRET));
        patiently().until(() -> admin.client().hosts().size() == 2);
        String joined = admin.submit(logsUntil("joined-ends"), "gpus", 8);
        admin.awaitRunning(joined);
        String logging = ann.submit(logsUntil("logging-ends") + "; exit 5", "gpus", 3, "queue", "research");
        ann.awaitRunning(logging);
        String unwanted = ann.submit(until(folder.resolve("never")));
        String spot = admin.submit(
                OwnCheckpointFoldersIT.RESUMES,
                "class",
                "spot",
                "priority",
                1,
                "checkpoint",
                Map.of("mode", "cooperative", "interval", "1s"));
        put(
                admin,
                "/v1/services/greeter",
                Map.of(
                        "command", GreetingServer.command(LISTEN, "hello"),
                        "minReplicas", 1,
                        "maxReplicas", 1,
                        "requestsPerSecondPerReplica", 100));
        ann.awaitRunning(unwanted);
        admin.awaitJob(spot, job -> job.attempts().stream().anyMatch(attempt -> attempt.saves() != null));
        patiently().until(() -> admin.client().service("greeter").readyReplicas() == 1);
        String queued = ann.submit(
                "test \"$PHRASE\" = '" + SECRET + "'", "queue", "research", "secretEnv", Map.of("PHRASE", "phrase"));
        ann.awaitJob(queued, job -> job.reason() != null && !job.reason().code().equals("pending"));
        return new Left(joined, logging, unwanted, spot, queued, replicas(admin));
    }

    private static void theServiceKeepsItsReplica(Caller admin, Left left) {
        patiently()
                .ignoreExceptions()
                .until(() -> admin.client().callService("greeter", "/").contains("hello"));
        assertThat(replicas(admin)).hasSize(1).isEqualTo(left.replicas());
    }

    private static void theSpotJobIsPreemptedAndResumes(Caller admin, Left left) {
        assertEndsOnce(admin, admin.submit("true", "priority", 10), Outcome.SUCCEEDED, 0);
        assertThat(admin.awaitEnd(left.spot()).attempts())
                .extracting(Attempt::outcome)
                .containsExactly(Outcome.PREEMPTED, Outcome.SUCCEEDED);
        assertThat(admin.client().logs(left.spot())).isEqualTo("resumed\n");
    }

    private void localJobsEndTrulyAndTheQueuedOneRuns(Caller ann, Left left) throws Exception {
        assertThat(ann.client().get(left.queued()).state()).isEqualTo(JobState.QUEUED);
        assertThat(json(ann.get("/v1/queues/research")).findValue("maxGpus").asInt())
                .isEqualTo(3);
        ann.client().cancel(left.unwanted());
        assertEndsOnce(ann, left.unwanted(), Outcome.CANCELLED, 143);

        Files.createFile(folder.resolve("logging-ends"));
        assertEndsOnce(ann, left.logging(), Outcome.FAILED, 5);
        assertThat(ann.client().logs(left.logging())).isEqualTo("before\nbetween\nafter\n");
        assertEndsOnce(ann, left.queued(), Outcome.SUCCEEDED, 0);
    }

    /** Prints a line under the release, one when that has stopped, and one at its end. */
    private String logsUntil(String gate) {
        return "echo before; " + until(folder.resolve("between")) + "echo between; " + until(folder.resolve(gate))
                + "echo after";
    }

    /** Where a joined host serves its logs is known only once it has reported. */
    private static String logOnceItHas(Caller caller, String id, String word) {
        return patiently().ignoreExceptions().until(() -> caller.client().logs(id), log -> log.contains(word));
    }

    private static void assertEndsOnce(Caller caller, String id, Outcome outcome, int exitCode) {
        assertThat(caller.awaitEnd(id).attempts())
                .extracting(Attempt::outcome, Attempt::exitCode)
                .containsExactly(tuple(outcome, exitCode));
    }

    private static List<String> replicas(Caller admin) {
        return admin.client().service("greeter").replicas().stream()
                .map(ReplicaView::id)
                .toList();
    }

    private static void put(Caller admin, String path, Map<String, ?> body) throws Exception {
        var reply = admin.send("PUT", path, Json.write(body));
        assertThat(reply.statusCode()).as(reply.body()).isBetween(200, 204);
    }

    private Jvm start(Path jar, String arguments) throws IOException {
        Jvm jvm = Jvm.start(jar, folder, Map.of(), List.of(arguments.split(" ", -1)));
        started.add(jvm);
        return jvm;
    }

    private static void terminate(Jvm jvm) throws Exception {
        jvm.signal("TERM");
        jvm.awaitExit();
    }
}
