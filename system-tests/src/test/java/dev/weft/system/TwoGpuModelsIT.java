package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.DryRun;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Jobs that name the queues of two pools. Each pool is one joined host whose nvidia-smi shows two GPUs of its model. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class TwoGpuModelsIT {
    private static final List<String> BOTH = List.of("h200", "a100");

    private static final String NVIDIA_SMI = """
            #!/bin/sh
            case $1 in --query-gpu=*)
                echo 'uuid, name, pci.bus_id'
                echo 'GPU-MODEL-1, NVIDIA MODEL, 00000000:01:00.0'
                echo 'GPU-MODEL-2, NVIDIA MODEL, 00000000:02:00.0'
            esac
            """;

    private static final List<Jvm> EXECUTORS = new ArrayList<>();

    @TempDir
    static Path folder;

    private static LocalStack stack;
    private static Caller admin;

    private Path gate;

    @BeforeAll
    static void join(LocalStack shared) throws Exception {
        stack = shared;
        admin = stack.admin();
        for (String model : BOTH) {
            Path home = Files.createDirectory(folder.resolve(model));
            Files.setPosixFilePermissions(
                    Files.writeString(home.resolve("nvidia-smi"), NVIDIA_SMI.replace("MODEL", model)),
                    PosixFilePermissions.fromString("rwx------"));
            String token = stack.folder().resolve("data/join.token").toString();
            var words =
                    new ArrayList<>(List.of("executor", "--join", admin.url().toString(), "--token-file", token));
            words.addAll(List.of("--name", model, "--pool", model, "--data", "data", "--allow-processes"));
            EXECUTORS.add(Jvm.start(LocalStack.JAR, home, Map.of("PATH", home + ":" + System.getenv("PATH")), words));
        }
        for (String model : BOTH) {
            patiently()
                    .until(() -> admin.send("PUT", "/v1/queues/" + model, "{\"pool\": \"" + model + "\"}")
                                    .statusCode()
                            == 200);
        }
    }

    @AfterAll
    static void leave() {
        EXECUTORS.forEach(Jvm::kill);
        for (String kind : List.of("hosts", "queues", "pools")) {
            for (String model : BOTH) {
                patiently()
                        .until(() -> admin.send("DELETE", "/v1/" + kind + "/" + model, "")
                                        .statusCode()
                                < 405);
            }
        }
        patiently().until(() -> admin.client().hosts().size() == 2);
    }

    @BeforeEach
    void resetTheQueues() throws IOException {
        gate = Files.createTempDirectory(folder, "test").resolve("gate");
        BOTH.forEach(model -> admin.client().putQueue(model, Map.of("pool", model)));
    }

    @AfterEach
    void emptyThePools() {
        admin.client().list().stream()
                .filter(job -> !job.state().hasEnded())
                .map(job -> admin.client().cancel(job.id()).id())
                .toList()
                .forEach(admin::awaitEnd);
    }

    private String fill(String queue, double gpuHours) {
        return admin.submit(Caller.until(gate), "queue", queue, "gpus", 2, "gpuHours", gpuHours);
    }

    private static String weft(String command, String... options) throws IOException {
        Jvm weft = stack.weft(command, options);
        assertThat(weft.awaitExit()).as(weft::said).isZero();
        return weft.said();
    }

    /** {@code fields} are JSON with single quotes. */
    private static HttpResponse<String> post(Caller caller, String query, String fields) throws Exception {
        return caller.post("/v1/jobs" + query, ("{'command': ['true'], " + fields + "}").replace('\'', '"'));
    }

    private static List<JobView> jobsOf(String array) {
        return admin.client().list().stream()
                .filter(job -> job.id().startsWith(array) && !job.standsForArray())
                .toList();
    }

    @Test
    void aJobGoesWhereItStartsFirstWithThatQueuesDefaultsAndThatModelsEstimate() throws Exception {
        admin.client().putQueue("h200", Map.of("pool", "h200", "defaultTimeLimit", "100h", "maxPriority", 3));
        Map<String, Object> job =
                Map.of("command", List.of("sh", "-c", "echo $WEFT_QUEUE"), "queues", BOTH, "gpuHours", 10);
        JobView tie = admin.client().submit(job);
        assertThat(tie.pool()).isEqualTo("h200");
        assertThat(tie.spec().policy().timeLimit()).isEqualTo(Duration.ofHours(100));
        admin.awaitEnd(tie.id());

        String filler = fill("h200", 100);
        JobView accepted = admin.client().submit(job, "either");

        assertThat(accepted.pool()).isEqualTo("a100");
        assertThat(accepted.spec().queue()).isEqualTo("a100");
        assertThat(accepted.spec().queues()).isEqualTo(BOTH);
        assertThat(accepted.spec().policy().timeLimit()).isNull();
        assertThat(accepted.spec().policy().priority()).isEqualTo(5);
        JobView ended = admin.awaitEnd(accepted.id());
        assertThat(ended.estimate().p50GpuHours()).isCloseTo(10 * 989 / 312.0, withinPercentage(0.1));
        assertThat(admin.client().logs(ended.id())).isEqualTo("a100\n");

        admin.awaitEnd(admin.client().cancel(filler).id());
        assertThat(admin.client().submit(job, "either").id()).isEqualTo(accepted.id());
    }

    @Test
    void aDryRunShowsEachQueueAndTheOneThatFallsFreeFirstIsChosen() throws Exception {
        String late = fill("h200", 2000);
        String soon = fill("a100", 2);
        Stream.of(late, soon).forEach(admin::awaitRunning);

        DryRun run = Json.read(
                post(
                                admin,
                                "?dryRun=true",
                                "'name': 'new', 'type': 'batch_inference', 'queues': ['h200', 'a100'], 'gpuHours': 10")
                        .body(),
                DryRun.class);

        assertThat(run.pool()).isEqualTo("a100");
        assertThat(run.choices())
                .extracting(
                        DryRun.QueueOutlook::queue,
                        choice -> Math.round(choice.estimate().p50GpuHours()))
                .containsExactly(tuple("h200", 10L), tuple("a100", 24L));
        assertThat(run.choices().get(1).expectedStart())
                .isEqualTo(run.expectedStart())
                .isBefore(run.choices().get(0).expectedStart());
        assertThat(weft("submit", "--dry-run", "--queues", "h200,a100", "true"))
                .containsPattern("h200 +h200 +- .*\n *a100 +a100 +yes ");
    }

    @Test
    void aBurstFillsBothPools() {
        List<String> ids = Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> admin.submit(Caller.until(gate), "queues", BOTH), task -> new Thread(task).start()))
                .limit(4)
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();

        assertThat(ids)
                .map(id -> admin.awaitRunning(id).pool())
                .containsExactlyInAnyOrder("h200", "h200", "a100", "a100");
    }

    @Test
    void anArrayUsesBothPoolsAndMostOfItFollowsTheOneThatMoves() throws Exception {
        String script = "[ $WEFT_QUEUE = a100 ] && exit; " + Caller.until(gate);
        String array = admin.submit(script, "queues", BOTH, "array", Map.of("count", 12));

        // At most two run and four wait in the pool that stands still.
        patiently()
                .until(() -> jobsOf(array).stream()
                                .filter(job -> job.state().hasEnded())
                                .count()
                        >= 6);
        Files.createFile(gate);

        assertThat(admin.awaitEnd(array).state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(jobsOf(array))
                .hasSize(12)
                .allMatch(job -> job.attempts().size() == 1)
                .extracting(JobView::pool)
                .contains("h200", "a100");
    }

    @Test
    void aJobWaitsForFasterGpusIfOnlyTheyMeetItsDeadline() {
        admin.awaitRunning(admin.submit(Caller.until(gate), "queue", "h200", "gpus", 2, "timeLimit", "10m"));
        // That is 32 hours on the A100s, which are idle.
        Map<String, Object> job =
                Map.of("name", "due", "command", List.of("true"), "queues", BOTH, "gpuHours", 10, "finishBy", "+24h");

        assertThat(poolOnceChosen(admin.client().submit(job).id())).isEqualTo("h200");
    }

    private static String poolOnceChosen(String id) {
        return patiently()
                .until(() -> admin.client().get(id), job -> !awaitsItsQueue(job))
                .pool();
    }

    private static boolean awaitsItsQueue(JobView job) {
        return job.reason() != null && job.reason().code().equals("choosing_queue");
    }

    @Test
    void thePoolsAreGivenAllOfAnArrayWithADeadline() {
        BOTH.forEach(queue -> admin.awaitRunning(fill(queue, 2)));

        String array = admin.submit("true", "queues", BOTH, "finishBy", "+100h", "array", Map.of("count", 10));

        patiently()
                .untilAsserted(() -> assertThat(jobsOf(array)).hasSize(10).noneMatch(TwoGpuModelsIT::awaitsItsQueue));
    }

    @Test
    void anUpdateBeforeTheChoiceOutlastsTheChosenQueuesDefaults() throws Exception {
        admin.client().putQueue("h200", Map.of("pool", "h200", "defaultTimeLimit", "1h", "maxPriority", 3));
        admin.client().putQueue("a100", Map.of("pool", "a100", "defaultTimeLimit", "2h"));
        String before = admin.submit(Caller.until(gate), "gpus", 0);
        String unlimited = admin.submit("true", "queues", BOTH, "after", List.of(before));
        String pinned = admin.submit("true", "queues", BOTH, "after", List.of(before));
        admin.send("PATCH", "/v1/jobs/" + unlimited, "{\"timeLimit\": null}");
        admin.send("PATCH", "/v1/jobs/" + pinned, "{\"timeLimit\": \"1h\", \"priority\": 3}");
        admin.awaitRunning(admin.submit("sleep 600", "queue", "h200", "gpus", 2));

        Files.createFile(gate);

        assertThat(Stream.of(unlimited, pinned).map(admin::awaitEnd))
                .extracting(
                        JobView::pool,
                        job -> job.spec().policy().timeLimit(),
                        job -> job.spec().policy().priority())
                .containsExactly(tuple("a100", null, 5), tuple("a100", Duration.ofHours(1), 3));
    }

    @Test
    void anArrayKeepsItsLimitOverBothPools() {
        String array = admin.submit(Caller.until(gate), "queues", BOTH, "array", Map.of("count", 5, "maxRunning", 3));

        List<JobView> jobs = patiently()
                .until(
                        () -> jobsOf(array),
                        all -> all.stream()
                                        .filter(job -> job.state() == JobState.RUNNING)
                                        .count()
                                >= 3);

        assertThat(jobs)
                .filteredOn(job -> job.state() != JobState.RUNNING)
                .extracting(job -> job.reason().code())
                .containsExactly("array_limit", "array_limit");
    }

    @Test
    void aHeldJobIsGivenItsQueueAndThatQueuesSecretAtItsRelease() throws Exception {
        var ann = new Caller(admin.url(), admin.client().createToken("keeper", Role.USER));
        admin.client().putQueue("h200", Map.of("pool", "h200", "defaultTimeLimit", "1h"));
        assertThat(admin.send("PUT", "/v1/secrets/model-key", "{\"value\": \"first-key\", \"queue\": \"h200\"}")
                        .statusCode())
                .isLessThan(300);
        assertThat(ann.send("PUT", "/v1/secrets/model-key", "{\"value\": \"second-key\", \"queue\": \"a100\"}")
                        .statusCode())
                .isLessThan(300);
        String before = admin.submit(Caller.until(gate), "gpus", 0);
        Map<String, Object> job = Map.of(
                "command",
                List.of("sh", "-c", "test $KEY = second-key"),
                "queues",
                BOTH,
                "after",
                List.of(before),
                "secretEnv",
                Map.of("KEY", "model-key"));
        JobView held = admin.client().submit(job, "held");
        assertThat(held.pool()).isEqualTo("h200");
        admin.send("PUT", "/v1/jobs/" + held.id() + "/priority", "{\"priority\": 7}");
        admin.awaitRunning(admin.submit("sleep 600", "queue", "h200", "gpus", 2));

        Files.createFile(gate);

        JobView ended = admin.awaitEnd(held.id());
        assertThat(ended.state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(ended.pool()).isEqualTo("a100");
        assertThat(ended.spec().policy().timeLimit()).isNull();
        assertThat(ended.spec().policy().priority()).isEqualTo(7);
        assertThat(admin.client().submit(job, "held").id()).isEqualTo(held.id());
        for (String queue : BOTH) {
            assertThat(admin.send("DELETE", "/v1/secrets/model-key?queue=" + queue, "")
                            .statusCode())
                    .isLessThan(300);
        }
    }

    @Test
    void aQueueThatCannotTakeTheJobIsSkippedAndAWrongOneIsRefused() throws Exception {
        var outsider = new Caller(admin.url(), admin.client().createToken("outsider", Role.USER));
        admin.client().putQueue("h200", Map.of("pool", "h200", "maxTimeLimit", "1h", "members", List.of("ann")));

        assertThat(json(post(admin, "", "'queues': ['h200', 'a100'], 'timeLimit': '2h'"))
                        .path("queue")
                        .asString())
                .isEqualTo("a100");
        assertThat(post(admin, "", "'queues': ['h200', 'a100'], 'timeLimit': '2h', 'gpus': 4")
                        .body())
                .contains("no_usable_queue", "In h200, timeLimit is 2h", "In a100, gpus asks for at least 4");
        assertThat(post(admin, "", "'queues': ['a100', 'b200']").body()).contains("no_such_queue", "b200");
        assertThat(post(outsider, "", "'queues': ['a100', 'h200']").statusCode())
                .isEqualTo(403);
        assertThat(post(admin, "", "'queues': ['a100', 'h200'], 'queue': 'a100'")
                        .statusCode())
                .isEqualTo(400);
    }

    @Test
    void aBatchScriptLearnsWhichPartitionItGot() throws Exception {
        fill("h200", 100);
        Path script = Files.writeString(
                gate.resolveSibling("job.sh"),
                "#!/bin/sh\n#SBATCH -p h200,a100 -G1 -o /dev/null\ntest $SLURM_JOB_PARTITION = a100\n");

        assertThat(weft("sbatch", "--wait", script.toString())).contains("job-");
    }

    @Test
    void anEvictedJobSavesAndResumesOnceItsHostIsBack() throws Exception {
        String script = """
                [ -e "$WEFT_CHECKPOINT_DIR/saved" ] && exit
                echo ready
                until [ -e "$WEFT_CHECKPOINT_REQUEST" ]; do sleep 0.1; done
                touch "$WEFT_CHECKPOINT_DIR/saved"; rm "$WEFT_CHECKPOINT_REQUEST"; sleep 600""";
        String saving = admin.submit(script, "queue", "a100", "checkpoint", Map.of("mode", "cooperative"));
        String plain = admin.submit("[ $WEFT_ATTEMPT = 2 ] || sleep 600", "queue", "a100");
        Stream.of(saving, plain).forEach(admin::awaitRunning);
        var user = new Caller(admin.url(), admin.client().createToken("operator", Role.USER));
        assertThat(user.post("/v1/hosts/a100/drain", "{\"evict\": true}").statusCode())
                .isEqualTo(403);
        try {
            Jvm gentle = stack.weft("drain", "a100", "--wait", "--timeout", "1");
            assertThat(gentle.awaitExit()).isEqualTo(124);

            assertThat(weft("drain", "a100", "--evict", "--wait")).contains("a100 is empty");

            assertThat(Json.read(admin.get("/v1/hosts/a100").body(), HostView.class)
                            .gpus())
                    .allMatch(gpu -> gpu.job() == null);
        } finally {
            admin.post("/v1/hosts/a100/resume", "");
        }
        for (String id : List.of(saving, plain)) {
            assertThat(admin.awaitEnd(id).attempts())
                    .extracting(Attempt::outcome)
                    .containsExactly(Outcome.EVICTED, Outcome.SUCCEEDED);
        }
    }
}
