package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static dev.weft.system.Python.succeed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.weft.admission.events.EventLog;
import dev.weft.cli.Weft;
import dev.weft.client.command.WeftClient;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.ReplicaView;
import dev.weft.contracts.services.Rollout;
import dev.weft.contracts.services.ServiceView;
import dev.weft.stack.servers.EmbeddedPostgres;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Dependencies, arrays, labels, priorities and events, and the Python client from its wheel. */
@ExtendWith(SharedStack.class)
@Timeout(value = 600, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Tag("slow")
class PipelinesIT {
    private static final String RETRY_FAILED = """
            import datetime, weft
            client = weft.Client()
            hour = datetime.timedelta(hours=1)
            tries = [
                client.wait(client.submit({"command": [program], "gpus": 0, "timeLimit": hour}, key="mended", retry_failed=True), check=False)
                for program in ("false", "false", "true", "true")
            ]
            print(*(job.state for job in tries[:3]), len({job.id for job in tries}))
            """;

    private final Caller admin;
    private final WeftClient api;
    private final LocalStack stack;

    @TempDir
    Path folder;

    PipelinesIT(Caller admin, LocalStack stack) {
        this.admin = admin;
        this.stack = stack;
        api = admin.client();
    }

    @Test
    void aJobWaitsForAllItsDependenciesAndAFailureCancelsAWholeChain() throws Exception {
        Path gate = folder.resolve("gate");
        String good = admin.submit(until(gate));
        String bad = admin.submit(until(gate) + "exit 3");
        String freed = admin.submit("true", "after", List.of(good));
        String second = admin.submit("true", "after", List.of(good, bad));
        String array = admin.submit("true", "after", List.of(second), "array", Map.of("count", 2));
        String last = admin.submit("true", "after", List.of(array));
        assertThat(api.get(second).reason().message()).isEqualTo("waits for " + good + ", " + bad + " to succeed");
        assertThat(api.get(array + "_1").reason().message()).contains(second);
        assertThat(json(admin.post("/v1/jobs?dryRun=true", job("'after': ['" + good + "']")))
                        .at("/reason/code")
                        .asString())
                .isEqualTo("dependency");

        Files.createFile(gate);

        assertThat(ran(freed).startedAt()).isAfterOrEqualTo(ran(good).endedAt());
        String late = admin.submit("true", "after", List.of(admin.awaitEnd(last).id()));
        assertThat(Stream.of(second, array, array + "_0", last, late).map(api::get))
                .allSatisfy(job -> {
                    assertThat(job.state()).isEqualTo(JobState.CANCELLED);
                    assertThat(job.reason().code()).isEqualTo("dependency_failed");
                    assertThat(job.attempts()).isEmpty();
                });
        assertThat(api.get(second).reason().message()).endsWith(bad + ", which failed");
        assertThat(ran(admin.submit("true", "after", List.of(good))).exitCode()).isZero();
        assertRefused(admin.post("/v1/jobs", job("'after': ['job-none']")), 422, "no_such_job");
    }

    @Test
    void aCleanUpRunsOnceItsJobsHaveEndedInAnyWay() throws Exception {
        Path gate = folder.resolve("gate");
        String good = admin.submit(until(gate));
        String bad = admin.submit(until(gate) + "exit 3");
        String skipped = admin.submit("true", "after", List.of(bad), "array", Map.of("count", 2));
        String cleanUp = weft(0, "submit", "--after", good, "--after-any", bad, "--after-any", skipped, "true")
                .strip();
        String strict = admin.submit("true", "after", List.of(bad), "afterAny", List.of(bad));
        JobView planned = admin.awaitJob(cleanUp, job -> job.expectedStart() != null);
        assertThat(planned.afterAny()).containsExactly(bad, skipped);
        assertThat(planned.reason().message())
                .isEqualTo("waits for %s to succeed, and for %s, %s to end", good, bad, skipped);

        Files.createFile(gate);

        assertThat(ran(cleanUp).startedAt()).isAfterOrEqualTo(ran(bad).endedAt());
        assertThat(api.get(skipped).state()).isEqualTo(JobState.CANCELLED);
        assertThat(admin.awaitEnd(strict).reason().code()).isEqualTo("dependency_failed");
        assertThat(ran(admin.submit("true", "afterAny", List.of(bad))).exitCode())
                .isZero();
        assertRefused(admin.post("/v1/jobs", job("'afterAny': ['job-none']")), 422, "no_such_job");
    }

    @Test
    void aCancellationByLabelSparesOnlyACleanUpWithoutTheLabel() {
        Map<String, String> run = Map.of("run", "doomed");
        String work = admin.submit(until(folder.resolve("never")), "labels", run);
        String labelled = admin.submit("true", "afterAny", List.of(work), "labels", run);
        String unlabelled = admin.submit("true", "afterAny", List.of(work));

        weft(0, "cancel", "--label", "run=doomed");

        assertThat(ran(unlabelled).exitCode()).isZero();
        assertThat(admin.awaitEnd(labelled).attempts()).isEmpty();
    }

    @Test
    void jobsAndArraysWaitForTheirNotBefore() throws Exception {
        String night = weft(0, "submit", "--not-before", "+10h", "true").strip();
        String soon = admin.submit("true", "notBefore", "+2s", "after", List.of(admin.submit("true")));
        String array = admin.submit("true", "notBefore", "+2s", "array", Map.of("count", 2));
        String past = admin.submit("true", "notBefore", "2020-01-01T00:00:00Z");

        assertThat(List.of(soon, array + "_0", array + "_1", past))
                .allSatisfy(id -> assertThat(ran(id).startedAt()).isAfterOrEqualTo(notBefore(id)));
        JobView waiting = admin.awaitJob(night, job -> job.expectedStart() != null);
        assertThat(waiting.reason().code()).isEqualTo("not_before");
        assertThat(waiting.expectedStart()).isEqualTo(notBefore(night));
        assertThat(api.cancel(night).state()).isEqualTo(JobState.CANCELLED);
        assertThat(json(admin.post("/v1/jobs?dryRun=true", job("'notBefore': '+1h'")))
                        .at("/reason/code")
                        .asString())
                .isEqualTo("not_before");
        assertRefused(admin.post("/v1/jobs", job("'notBefore': '+2h', 'finishBy': '+1h'")), 400, "invalid_field");
    }

    private Instant notBefore(String id) {
        return api.get(id).spec().policy().notBefore();
    }

    @Test
    void retriesAtOnceReplaceAFailedArrayWithOneJob() throws Exception {
        String failing = "{\"command\": [\"false\"], \"array\": {\"count\": 2}}";
        String failed = json(retry("first", failing)).get("id").asString();
        admin.awaitEnd(failed);
        assertThat(json(retry("first", failing)).get("id").asString())
                .as("the same request again, after a lost reply")
                .isEqualTo(failed);
        assertRefused(retry("refused", job("'gpus': 64")), 422, "too_many_gpus");
        assertRefused(admin.post("/v1/jobs", job("'gpus': 1"), "Idempotency-Key", "task"), 409, "idempotency_conflict");

        String mended = job("'notBefore': '+1h'");
        List<CompletableFuture<HttpResponse<String>>> callers = IntStream.range(0, 8)
                .mapToObj(caller -> CompletableFuture.supplyAsync(
                        () -> assertDoesNotThrow(() -> retry("caller" + caller, mended)),
                        task -> new Thread(task).start()))
                .toList();

        List<String> made = callers.stream()
                .map(reply -> json(reply.join()).get("id").asString())
                .distinct()
                .toList();
        assertThat(made).hasSize(1).doesNotContain(failed);
        assertRefused(retry("other", job("'gpus': 2")), 409, "idempotency_conflict");
        api.cancel(made.get(0));
        assertThat(retry("last", job("'gpus': 2")).statusCode()).isEqualTo(201);
        assertRefused(admin.post("/v1/jobs?retryId=a", mended), 400, "invalid_field");
    }

    private HttpResponse<String> retry(String retryId, String body) throws Exception {
        return admin.post("/v1/jobs?retryId=" + retryId, body, "Idempotency-Key", "task");
    }

    @Test
    void aYamlPipelineEndsWithAServiceThatRollsOutOnlyAfterSuccess() throws Exception {
        try {
            applyPipeline("one", "true");
            assertThat(weft(124, "service wait", "last", "--timeout", "0")).contains("waiting: revision 1 waits for");
            assertThat(weft(0, "service list")).contains("last");
            assertThat(api.grid().services()).isEmpty();
            Files.createFile(folder.resolve("one"));
            weft(0, "service wait", "last");

            applyPipeline("two", "false");
            assertThat(api.service("last").rollout().state()).isEqualTo(Rollout.State.WAITING);
            Files.createFile(folder.resolve("two"));
            assertThat(weft(1, "service wait", "last")).containsPattern("nothing was rolled out: .*, which failed");
            ServiceView kept = api.service("last");
            assertThat(kept.revision()).isEqualTo(1);
            assertThat(kept.readyReplicas()).isEqualTo(1);
            assertThat(kept.spec().launch().env()).containsEntry("MODEL", "one");

            applyPipeline("three", "true");
            Files.createFile(folder.resolve("three"));
            weft(0, "service wait", "last");
            assertThat(api.service("last").replicas())
                    .extracting(ReplicaView::revision)
                    .containsOnly(2L);

            Files.createFile(folder.resolve("four"));
            applyPipeline("four", "false");
            weft(1, "service wait", "last");
            weft(0, "service rollback", "last");
            weft(0, "service wait", "last");
            assertThat(api.service("last").spec().launch().env()).containsEntry("MODEL", "three");
        } finally {
            admin.send("DELETE", "/v1/services/last", "");
            patiently().until(() -> api.grid().services().isEmpty());
        }
    }

    /** Its job waits for a file with the model's name, and then runs {@code ending}. */
    private void applyPipeline(String model, String ending) throws IOException {
        Path file = Files.writeString(
                folder.resolve("pipeline.yaml"), """
                {name: train, command: [sh, -c, "%s"]}
                ---
                kind: service
                name: last
                command: [python3, -m, http.server, --bind, 127.0.0.1, $WEFT_PORT]
                env: {MODEL: %s}
                after: [train]
                """.formatted(until(folder.resolve(model)) + ending, model));
        weft(0, "apply", "-f", file.toString());
    }

    @Test
    void aWaitingServiceKeepsItsNameAndQueueUntilAPutOrADeleteSupersedesIt() throws Exception {
        var owner = new Caller(admin.url(), api.createToken("owner", Role.USER));
        admin.send("PUT", "/v1/queues/serving", "{\"maxGpus\": 2}");
        Path gate = folder.resolve("gate");
        String train = admin.submit(until(gate));
        String waits = job("'queue': 'serving', 'minReplicas': 0, 'after': ['" + train + "']");
        try {
            owner.send("PUT", "/v1/services/deleted", waits);
            admin.send("PUT", "/v1/services/replaced", waits);
            assertRefused(admin.send("PUT", "/v1/services/third", waits), 422, "too_many_gpus");
            assertRefused(owner.send("PUT", "/v1/services/replaced", waits), 403, "forbidden");
            assertThat(admin.send("DELETE", "/v1/queues/serving", "").statusCode())
                    .isEqualTo(409);
            assertRefused(admin.send("PUT", "/v1/services/third", job("'after': ['job-none']")), 422, "no_such_job");

            owner.send("DELETE", "/v1/services/deleted", "");
            weft(0, "service put", "replaced", "--min-replicas", "0", "--", "later");
            weft(0, "service put", "witness", "--min-replicas", "0", "--after", train, "--", "true");
            Files.createFile(gate);
            weft(0, "service wait", "witness");

            assertRefused(admin.get("/v1/services/deleted"), 404, "no_such_service");
            assertThat(api.service("replaced").spec().launch().command()).containsExactly("later");
            assertThat(admin.send("DELETE", "/v1/queues/serving", "").statusCode())
                    .isEqualTo(204);
        } finally {
            for (String name : List.of("deleted", "replaced", "witness")) {
                admin.send("DELETE", "/v1/services/" + name, "");
            }
            patiently().until(() -> api.grid().services().isEmpty());
        }
    }

    @Test
    void noJobIsLeftWaitingForOneThatEndedDuringItsSubmission() {
        String blocker = admin.submit(until(folder.resolve("never")));
        List<String> waiting = IntStream.range(0, 10)
                .mapToObj(round -> admin.submit("true", "after", List.of(blocker)))
                .flatMap(needed -> IntStream.range(0, 3)
                        .parallel()
                        .mapToObj(turn ->
                                turn == 1 ? api.cancel(needed).id() : admin.submit("true", "after", List.of(needed)))
                        .toList()
                        .stream())
                .toList();

        assertThat(waiting).allMatch(id -> admin.awaitEnd(id).state() == JobState.CANCELLED);
        api.cancel(blocker);
    }

    @Test
    void anArrayKeepsToMaxRunningUnderOneKeyAndEndsWithItsJobs() throws Exception {
        String body = """
                {"command": ["sh", "-c", "echo $WEFT_ARRAY_INDEX of $WEFT_ARRAY_COUNT; [ $WEFT_ARRAY_INDEX != 1 ]"],
                 "array": {"count": 3, "maxRunning": 1}}""";
        String id = json(admin.post("/v1/jobs", body, "Idempotency-Key", "sweep"))
                .get("id")
                .asString();

        assertThat(weft(1, "wait", id)).contains("failed: of its 3 jobs: 2 succeeded, 1 failed, 0 cancelled");
        assertThat(api.logs(id + "_2")).isEqualTo("2 of 3\n");
        assertThat(ran(id + "_1").startedAt()).isAfterOrEqualTo(ran(id + "_0").endedAt());
        assertThat(ran(id + "_2").startedAt()).isAfterOrEqualTo(ran(id + "_1").endedAt());
        assertThat(ids("/v1/jobs?array=" + id)).containsExactly(id + "_2", id + "_1", id + "_0");
        assertThat(weft(0, "jobs", "--arrays")).contains(id).doesNotContain(id + "_0");
        assertThat(weft(0, "show", id)).contains("2 succeeded, 1 failed; at most 1 at once");
        assertThat(json(admin.post("/v1/jobs", body, "Idempotency-Key", "sweep"))
                        .get("id")
                        .asString())
                .isEqualTo(id);
        assertRefused(
                admin.post("/v1/jobs", body.replace("3", "4"), "Idempotency-Key", "sweep"),
                409,
                "idempotency_conflict");
        assertRefused(admin.get("/v1/jobs/" + id + "/logs"), 422, "is_array");
        assertRefused(
                admin.post("/v1/jobs", job("'env': {'A': '" + "x".repeat(20_000) + "'}, 'array': {'count': 1000}")),
                422,
                "array_too_large");
    }

    @Test
    void theLargestArrayIsReprioritizedAndCancelledAsOne() {
        String id = admin.submit(until(folder.resolve("never")), "array", Map.of("count", 1000, "maxRunning", 2));
        admin.awaitRunning(id + "_1");
        assertThat(api.get(id + "_2").reason().code()).isEqualTo("array_limit");

        weft(0, "priority", id, "8");
        assertThat(Stream.of("_1", "_2", "_999")
                        .map(index -> api.get(id + index).spec().policy().priority()))
                .containsExactly(5, 8, 8);
        api.cancel(id);

        JobView ended = admin.awaitEnd(id);
        assertThat(ended.array().states()).isEqualTo(Map.of("cancelled", 1000));
        assertThat(ended.reason().code()).isEqualTo("cancelled");
        assertThat(api.get(id + "_2").attempts()).isEmpty();
    }

    @Test
    void labelsPickJobsAndACancellationKeepsToOneUsers() throws Exception {
        var ann = new Caller(admin.url(), api.createToken("ann", Role.USER));
        String blocker = admin.submit(until(folder.resolve("never")), "labels", Map.of("sweep", "a,b='c'"));
        String held = admin.submit("true", "after", List.of(blocker), "labels", Map.of("sweep", "a,b='c'", "lr", "1"));
        String anns = ann.submit("true", "after", List.of(blocker), "labels", Map.of("lr", "1"));
        assertThat(ids("/v1/jobs?label=sweep=a,b='c'")).containsExactly(held, blocker);
        assertThat(ids("/v1/jobs?label=sweep=a,b='c'&label=lr=1&state=queued")).containsExactly(held);
        assertRefused(admin.get("/v1/jobs?label=sweep"), 400, "invalid_field");
        assertRefused(admin.post("/v1/jobs/cancel", ""), 400, "invalid_field");
        assertRefused(ann.post("/v1/jobs/cancel?label=lr=1&user=admin", ""), 403, "forbidden");
        assertRefused(ann.send("PUT", "/v1/jobs/" + held + "/priority", "{\"priority\": 1}"), 403, "forbidden");

        assertThat(weft(0, "cancel", "--label", "lr=1")).isEqualTo("Cancelled 1 of your jobs.\n");

        assertThat(api.get(held).state()).isEqualTo(JobState.CANCELLED);
        assertThat(api.get(anns).state()).isEqualTo(JobState.QUEUED);
        weft(0, "cancel", "--label", "sweep=a,b='c'");
        assertThat(admin.awaitEnd(anns).reason().code()).isEqualTo("dependency_failed");
    }

    @Test
    void aRaisedJobOvertakesWithinItsQueuesLimit() throws Exception {
        admin.send("PUT", "/v1/queues/capped", "{\"maxPriority\": 9}");
        Path gate = folder.resolve("gate");
        String blocker =
                admin.awaitRunning(admin.submit(until(gate), "gpus", 16)).id();
        String older = admin.submit("true", "gpus", 16, "queue", "capped", "priority", 3);
        var asked = Map.of("command", List.of("true"), "gpus", 16, "queue", "capped", "priority", 1);
        String raised = api.submit(asked, "raised").id();

        assertRefused(
                admin.send("PUT", "/v1/jobs/" + raised + "/priority", "{\"priority\": 10}"), 422, "priority_too_high");
        assertRefused(admin.send("PUT", "/v1/jobs/" + blocker + "/priority", "{\"priority\": 2}"), 409, "not_queued");
        weft(0, "priority", raised, "9");
        assertThat(api.submit(asked, "raised").spec().policy().priority()).isEqualTo(9);
        admin.awaitJob(
                older,
                job -> job.expectedStart() != null
                        && api.get(raised).expectedStart() != null
                        && job.expectedStart().isAfter(api.get(raised).expectedStart()));
        Files.createFile(gate);

        assertThat(ran(older).startedAt()).isAfterOrEqualTo(ran(raised).endedAt());
        admin.send("DELETE", "/v1/queues/capped", "");
    }

    @Test
    void aStreamIsFilteredAndResumesWhereItBroke() throws Exception {
        Path gate = folder.resolve("gate");
        String id;
        JobEvent queued;
        try (Stream<String> lines = admin.lines("/v1/events?label=watched=yes").body()) {
            admin.submit("true");
            id = admin.submit(until(gate), "labels", Map.of("watched", "yes"));
            queued = events(lines).findFirst().orElseThrow();
        }
        admin.awaitRunning(id);
        Files.createFile(gate);
        admin.awaitEnd(id);

        assertThat(queued).extracting(JobEvent::jobId, JobEvent::state).containsExactly(id, JobState.QUEUED);
        try (Stream<String> lines = admin.lines("/v1/events?after=0&job=" + id, "Last-Event-ID", "" + queued.id())
                .body()) {
            assertThat(events(lines)
                            .map(JobEvent::state)
                            .filter(state -> state != JobState.STARTING)
                            .limit(2)
                            .toList())
                    .containsExactly(JobState.RUNNING, JobState.SUCCEEDED);
        }
        assertThat(weft(0, "events", id, "--after", "0", "--state", "succeeded", "--limit", "1"))
                .endsWith(id + " (sh) succeeded\n");
        assertRefused(admin.get("/v1/events?after=999999999"), 410, "events_expired");
        assertRefused(admin.get("/v1/events?after=soon"), 400, "invalid_field");
    }

    @Test
    void aChangeThatCommitsLateIsNumberedLaterAndOldEventsAreForgotten() throws Exception {
        String insert = """
                insert into job (id, pool, queue, owner, submitted_at, spec, state, revision, cancel_requested, estimate, attempts)
                values ('%s', 'p', 'q', 'u', now(), '{"name": "n", "labels": {}}', 'QUEUED', 0, false, '', '')""";
        try (var postgres = new EmbeddedPostgres(folder.resolve("postgres"))) {
            postgres.start();
            var database = new DriverManagerDataSource(postgres.url(), postgres.user(), postgres.password());
            Flyway.configure()
                    .dataSource(database)
                    .locations("classpath:db/platform", "classpath:db/admission")
                    .load()
                    .migrate();
            var jdbc = new JdbcTemplate(database);
            var log = new EventLog(jdbc);
            try (Connection slow = database.getConnection()) {
                slow.setAutoCommit(false);
                slow.createStatement().execute(insert.formatted("slow"));
                jdbc.execute(insert.formatted("quick"));
                assertThat(log.numberSome())
                        .extracting(event -> event.id() + event.jobId())
                        .containsExactly("1quick");
                slow.commit();
            }
            assertThat(log.numberSome())
                    .extracting(event -> event.id() + event.jobId())
                    .containsExactly("2slow");

            log.prune(Instant.now().plus(Duration.ofDays(6)));
            assertThat(log.range()).isEqualTo(new EventLog.Range(0, 2));
            jdbc.execute("update event_range set latest = 1000001");
            log.prune(Instant.now());
            assertThat(log.range().forgotten()).isEqualTo(1);
            log.prune(Instant.now().plus(Duration.ofDays(8)));
            assertThat(log.range().forgotten()).isEqualTo(2);
            assertThat(jdbc.queryForList("select id from event")).isEmpty();
        }
    }

    @Test
    void theClientFromItsWheelRunsTheManualsExamplesAndThePipeline() throws Exception {
        Python python = Python.install(folder, admin);
        succeed(python.run("-m", "unittest", "discover", "-s", "source/tests"));
        succeed(python.run(
                "-c", "import pathlib, weft; assert pathlib.Path(weft.__file__).with_name('py.typed').exists()"));
        List<String> examples = shown("python.md", "python");
        assertThat(succeed(python.run("-c", examples.get(0)))).isEqualTo("2 GPUs\n");
        assertThat(succeed(python.run("-c", RETRY_FAILED))).isEqualTo("failed failed succeeded 3\n");

        String pipeline = Jvm.ROOT.resolve("examples/pipeline/pipeline.py").toString();
        try {
            Jvm tooStrict = python.run(pipeline, "run-7", "--max-error", "0.01");
            assertThat(tooStrict.awaitExit()).isEqualTo(1);
            assertThat(tooStrict.said()).contains("2 succeeded, 1 failed");
            ServiceView refused = patiently()
                    .until(() -> api.service("model"), model -> model.rollout().state() == Rollout.State.FAILED);
            assertThat(refused.replicas()).isEmpty();
            assertThat(folder.resolve("run-7").toFile().list()).containsExactly("model.json");

            String said = succeed(python.run(pipeline, "run-7"));
            assertThat(said.lines().filter(tooStrict.said()::contains).map(line -> line.replaceFirst(" .*", "")))
                    .as("the stages that a rerun keeps")
                    .containsExactly("prepare", "train", "quantize");
            assertThat(folder.resolve("run-7").toFile().list()).containsExactly("model.json");
            assertThat(patiently()
                            .ignoreExceptions()
                            .until(() -> api.callService("model", "/model.json"), reply -> true))
                    .isEqualTo("3.125");
            assertThat(succeed(python.run(pipeline, "run-7"))).isEqualTo(said).endsWith("model has 1 ready\n");
        } finally {
            admin.send("DELETE", "/v1/services/model", "");
            patiently().until(() -> api.grid().services().isEmpty());
        }
    }

    @Test
    void theManualsCommandsRun() throws Exception {
        String script =
                shown("pipelines.md", "sh").get(0).replace("./weft", "\"$0\" -XX:TieredStopAtLevel=1 -jar \"$1\"");
        Jvm shell = new Python(folder, admin)
                .start(
                        "sh",
                        "-ec",
                        script,
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        Jvm.ROOT.resolve("cli/target/weft.jar").toString());

        assertThat(succeed(shell)).endsWith("shard 3\n");
    }

    private static List<String> shown(String page, String language) throws IOException {
        return Pattern.compile("(?s)```" + language + "\n(.*?)```")
                .matcher(Files.readString(Jvm.ROOT.resolve("docs").resolve(page)))
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    private Attempt ran(String id) {
        return admin.awaitEnd(id).attempts().get(0);
    }

    private List<String> ids(String list) throws Exception {
        return json(admin.get(list))
                .get("items")
                .valueStream()
                .map(job -> job.get("id").asString())
                .toList();
    }

    /** Runs a command in this process, and returns its standard output. */
    private String weft(int exitCode, String command, String... options) {
        var arguments = new ArrayList<>(List.of(command.split(" ", -1)));
        arguments.addAll(List.of("--data", stack.folder().resolve("data").toString()));
        arguments.addAll(List.of(options));
        var out = new StringWriter();
        var err = new StringWriter();
        int code = Weft.commandLine()
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(arguments.toArray(String[]::new));
        assertThat(code).as(err.toString()).isEqualTo(exitCode);
        return out.toString();
    }

    private static String job(String fields) {
        return ("{'command': ['true'], " + fields + "}").replace('\'', '"');
    }

    private static Stream<JobEvent> events(Stream<String> lines) {
        return lines.filter(line -> line.startsWith("data: "))
                .map(line -> Json.read(line.substring("data: ".length()), JobEvent.class));
    }

    private static void assertRefused(HttpResponse<String> reply, int status, String code) {
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(status);
        assertThat(json(reply).get("code").asString()).isEqualTo(code);
    }
}
