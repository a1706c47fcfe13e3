package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.Estimate.Basis;
import dev.weft.contracts.jobs.Outcome;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Queues, pools, usage and estimates, on one stack of two 8-GPU hosts that uses a site's own Kafka and PostgreSQL. Each test leaves it idle. */
@Tag("slow")
class SharingIT {
    @TempDir
    static Path folder;

    private static Servers servers;
    private static LocalStack stack;
    private static Caller admin;

    @BeforeAll
    static void start() throws Exception {
        servers = Servers.start(folder);
        stack = new LocalStack(folder, Optional.of(servers));
        admin = stack.up();
        put("pools/default", "{'pricePerGpuHour': 4, 'spotFactor': 0.25}");
    }

    @AfterAll
    static void stop() throws Exception {
        stack.close();
    }

    private static void put(String path, String body) throws Exception {
        var reply = admin.send("PUT", "/v1/" + path, body.replace('\'', '"'));
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
    }

    private static HttpResponse<String> dryRun(Caller caller, String fields) throws Exception {
        return caller.post("/v1/jobs?dryRun=true", ("{'command': ['true'], " + fields + "}").replace('\'', '"'));
    }

    private static double hours(Attempt attempt) {
        return Duration.between(attempt.startedAt(), attempt.endedAt()).toNanos() / 3600e9;
    }

    private static String weft(String... words) throws Exception {
        stack.environment.put("WEFT_DATA", folder.resolve("data").toString());
        Jvm command = stack.run(words);
        assertThat(command.awaitExit()).as(command::said).isZero();
        return command.said();
    }

    @Test
    void aGuaranteeComesBackFromASpotJobThatResumesAndEachPaysForWhatItHeld() throws Exception {
        put("queues/owed", "{'guaranteedGpus': 8}");
        put("queues/cheap", "{}");
        String spot = admin.submit(
                """
                saved="$WEFT_CHECKPOINT_DIR/saved"
                [ $WEFT_ATTEMPT = 1 ] || exec cat "$saved"
                while [ -d "$WEFT_CHECKPOINT_DIR" ]; do
                  if [ -e "$WEFT_CHECKPOINT_REQUEST" ]; then echo step 7 > "$saved"; rm "$WEFT_CHECKPOINT_REQUEST"; fi
                  sleep 0.1
                done""", "class", "spot", "checkpoint", Map.of("mode", "cooperative"), "queue", "cheap", "gpus", 16);
        admin.awaitRunning(spot);
        assertThat(json(admin.get("/v1/usage?queue=cheap"))
                        .path("totalGpuHours")
                        .asDouble())
                .isPositive();

        String owed = admin.submit("true", "queue", "owed", "isolation", "exclusive", "priority", 1);

        double wholeHost = 8 * hours(admin.awaitEnd(owed).attempts().get(0));
        List<Attempt> attempts = admin.awaitEnd(spot).attempts();
        assertThat(attempts).extracting(Attempt::outcome).containsExactly(Outcome.PREEMPTED, Outcome.SUCCEEDED);
        assertThat(admin.client().logs(spot)).contains("[host-1] step 7\n");
        double held = 16 * attempts.stream().mapToDouble(SharingIT::hours).sum();
        for (String period : List.of("hour", "month", "all&groupBy=")) {
            JsonNode used = json(admin.get("/v1/usage?queue=cheap&period=" + period));
            assertThat(used.path("totalGpuHours").asDouble()).as("%s", used).isCloseTo(held, within(1e-7));
            assertThat(used.path("totalCost").asDouble()).isCloseTo(held * 4 * 0.25, within(1e-7));
        }
        assertThat(json(admin.get("/v1/usage?queue=owed")).path("totalCost").asDouble())
                .isCloseTo(wholeHost * 4, within(1e-7));
        assertThat(weft("usage", "--csv", "--period", "all")).contains("\n,default,cheap,admin,spot,0.");
        assertThat(weft("usage", "--group-by", "class")).contains("spot", "total");
        assertThat(weft("queue", "list")).containsPattern("owed +default +- +8 ");
        assertThat(weft("submit", "--dry-run", "--gpu-hours", "2", "true")).contains(" 2 GPU-hours");
        assertThat(admin.send("DELETE", "/v1/queues/owed", "").statusCode()).isEqualTo(204);
    }

    @Test
    void aQueueHoldsItsMembersToItsLimits(@TempDir Path gates) throws Exception {
        put("queues/lab", "{'members': ['ann'], 'maxPriority': 3, 'maxTimeLimit': '1h'}");
        assertThat(weft("queue", "put", "lab", "--max-gpus", "2")).contains("[ann]");
        var ann = new Caller(admin.url(), admin.client().createToken("ann", Role.USER));
        var bob = new Caller(admin.url(), admin.client().createToken("bob", Role.USER));

        assertThat(dryRun(bob, "'queue': 'lab'").body()).contains("not_a_member");
        assertThat(bob.send("PUT", "/v1/secrets/s", "{\"value\": \"x\", \"queue\": \"lab\"}")
                        .statusCode())
                .isEqualTo(403);
        assertThat(dryRun(ann, "'queue': 'lab', 'gpus': 4").body()).contains("at least 4", "at most 2");
        assertThat(dryRun(ann, "'queue': 'lab', 'priority': 4").body()).contains("is 4", "at most 3");
        assertThat(dryRun(ann, "'queue': 'lab', 'timeLimit': '2h'").body()).contains("is 2h", "at most 1h");

        String service =
                "{\"command\": [\"true\"], \"queue\": \"lab\", \"minReplicas\": 0, \"maxReplicas\": 2, \"requestsPerSecondPerReplica\": 1}";
        assertThat(bob.send("PUT", "/v1/services/one", service).body()).contains("not_a_member");
        for (int times = 0; times < 2; times++) {
            assertThat(ann.send("PUT", "/v1/services/one", service).statusCode())
                    .isEqualTo(200);
        }
        assertThat(ann.send("PUT", "/v1/services/two", service).body())
                .contains("may hold 2, of which its other services may take 2");
        assertThat(ann.send("DELETE", "/v1/services/one", "").statusCode()).isEqualTo(204);

        String first = ann.submit(until(gates.resolve("open")), "queue", "lab", "gpus", 2);
        assertThat(ann.awaitRunning(first).spec().policy().timeLimit()).isEqualTo(Duration.ofHours(1));
        JsonNode told =
                patiently().until(() -> json(dryRun(ann, "'queue': 'lab'")), run -> run.hasNonNull("expectedStart"));
        assertThat(told.at("/reason/code").asString()).isEqualTo("queue_cap");
        assertThat(json(ann.get("/v1/jobs?queue=lab")).path("items")).hasSize(1);
        assertThat(admin.send("DELETE", "/v1/queues/lab", "").body()).contains("1 unended job");
        Files.createFile(gates.resolve("open"));
        ann.awaitEnd(first);
    }

    @Test
    void aCapForEachUserRefusesAWiderJobAndIsPublishedUntilItIsUnset() throws Exception {
        weft("queue", "put", "class", "--max-gpus-per-user", "2");
        assertThat(weft("queue", "put", "class", "--max-gpus", "8")).containsPattern("maxGpusPerUser +2");

        assertThat(dryRun(admin, "'queue': 'class', 'gpus': 4").body())
                .contains("too_many_gpus", "at least 4, and the queue class allows at most 2 for each user");
        assertThat(dryRun(admin, "'queue': 'class', 'isolation': 'exclusive'").body())
                .contains("a whole host of 8 GPUs", "at most 2 for each user");
        assertThat(dryRun(admin, "'queue': 'class', 'gpus': {'min': 2, 'max': 8}")
                        .statusCode())
                .isEqualTo(200);
        new Bus(servers)
                .awaitMessages(
                        Topic.SUBMISSIONS,
                        PoolRules.class,
                        sent -> sent.stream()
                                .flatMap(rules -> rules.queues().stream())
                                .anyMatch(share ->
                                        share.queue().equals("class") && Objects.equals(share.maxGpusPerUser(), 2)));

        weft("queue", "put", "class", "--unset", "maxGpusPerUser");
        assertThat(dryRun(admin, "'queue': 'class', 'gpus': 4").statusCode()).isEqualTo(200);
        assertThat(admin.send("DELETE", "/v1/queues/class", "").statusCode()).isEqualTo(204);
    }

    @Test
    void theRarerSettingsOfQueuesAndPoolsAreKept() throws Exception {
        weft("pool", "put", "spare", "--large-job-hosts", "3");
        weft("queue", "put", "brief", "--default-time-limit", "20m", "--reclaim-within", "5m");

        assertThat(json(admin.get("/v1/pools/spare")).path("largeJobHosts").asInt())
                .isEqualTo(3);
        assertThat(json(admin.get("/v1/queues/brief")).path("reclaimWithin").asString())
                .isEqualTo("PT5M");
        assertThat(dryRun(admin, "'queue': 'brief'").body()).contains("\"timeLimit\":\"PT20M\"");
        assertThat(admin.send("DELETE", "/v1/pools/spare", "").statusCode()).isEqualTo(204);
    }

    @Test
    void aJobWaitsInItsQueuesPoolThoughAnotherIsIdle() throws Exception {
        put("pools/other", "{}");
        put("queues/elsewhere", "{'pool': 'other'}");

        String id = admin.submit("true", "queue", "elsewhere");

        admin.awaitJob(id, job -> job.reason().code().equals("no_hosts"));
        assertThat(json(admin.get("/v1/grid?pool=other")).path("queued").asInt())
                .isEqualTo(1);
        assertThat(json(admin.get("/v1/hosts?pool=other")).path("items")).isEmpty();
        assertThat(admin.send("DELETE", "/v1/pools/other", "").body()).contains("pool_in_use", "elsewhere");
        admin.client().cancel(id);
        admin.awaitEnd(id);
        assertThat(admin.send("DELETE", "/v1/queues/elsewhere", "").statusCode())
                .isEqualTo(204);
        assertThat(admin.send("DELETE", "/v1/pools/other", "").statusCode()).isEqualTo(204);
        patiently().until(() -> admin.get("/v1/grid?pool=other").statusCode() == 404);
    }

    private String quantize(String script) {
        return admin.submit(script, "type", "quantization", "name", "shrink", "features", Map.of("parametersB", 7.24));
    }

    private Estimate estimateOf(String id) {
        return admin.awaitJob(id, job -> job.estimate().basis() != Basis.TYPE_DEFAULT)
                .estimate();
    }

    private JsonNode quantizationScore() throws Exception {
        return json(admin.get("/v1/forecasts")).at("/jobs/2");
    }

    /** It is here because other classes' jobs would teach the shared stack's estimator. */
    @Test
    void featuresGiveTheFirstEstimateAndOnlyASuccessLowersItOrIsScored() throws Exception {
        String cancelled = quantize("sleep 600");
        Estimate first = estimateOf(cancelled);
        assertThat(first.basis()).isEqualTo(Basis.COST_MODEL);
        assertThat(first.p50GpuHours() * 3600)
                .as("GPTQ was measured at 225 and 292 s")
                .isBetween(225.0, 292.0);
        admin.awaitRunning(cancelled);
        admin.awaitEnd(admin.client().cancel(cancelled).id());

        String succeeded = quantize("sleep 0.1");
        assertThat(estimateOf(succeeded)).isEqualTo(first);
        JsonNode score = patiently()
                .until(this::quantizationScore, latest -> latest.get("samples").asInt() > 0);
        assertThat(score.get("type").asString()).isEqualTo("quantization");
        assertThat(score.get("samples").asInt()).isEqualTo(1);
        assertThat(score.get("p90Coverage").asDouble()).isEqualTo(1);
        assertThat(score.get("medianError").asDouble()).isGreaterThan(10);

        String next = quantize("true");
        assertThat(estimateOf(next).basis()).isEqualTo(Basis.NAME_HISTORY);
        assertThat(estimateOf(next).p50GpuHours()).isLessThan(first.p50GpuHours() / 10);
        admin.awaitEnd(next);
    }
}
