package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.bus.DeadLetter;
import dev.weft.contracts.bus.DemandForecast;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostUnregistered;
import dev.weft.contracts.bus.JobCancelled;
import dev.weft.contracts.bus.JobEstimated;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.StatusRequest;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.bus.TrafficCounted;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.TrafficRow;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;

/** Writes the {@link Fixture} that {@code -Dfixture=NAME} names, from a real stack. The suite does not run it. */
class MakeFixture {
    /** Their rows are moved on within moments. The admission service's outbox stands for the others. */
    private static final Set<String> FLEETING = Set.of(
            "allocator.outbox",
            "forecast.outbox",
            "admission.new_event",
            "admission.resync_due",
            "admission.set_aside",
            "allocator.set_aside",
            "forecast.set_aside");

    private static final String SERVICE = """
            {"command": ["sleep", "600"], "minReplicas": 1, "maxReplicas": 1, "requestsPerSecondPerReplica": 100, "strict": true,
             "secretEnv": {"PHRASE": "phrase"}}""";

    @Test
    void make(@TempDir Path folder) throws Exception {
        String name = System.getProperty("fixture", "");
        assertThat(name).as("-Dfixture").matches("\\w[\\w.-]*");
        var fixture = new Fixture(Fixture.ALL.resolve(name));
        FileSystemUtils.deleteRecursively(fixture.folder());
        Files.createDirectories(fixture.folder());
        try (var stack = new LocalStack(folder, Optional.empty())) {
            Caller admin = stack.up();
            var user = new Caller(admin.url(), admin.client().createToken("ann", Role.USER));
            try (var backstage = new Backstage(stack)) {
                administer(admin);
                sendWhatOnlyAFaultWould(backstage.bus);
                Files.writeString(
                        fixture.facts(),
                        Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(runJobs(admin, user, backstage))
                                + "\n");
                Files.write(
                        fixture.telemetry(),
                        List.of(sample(backstage.bus, HostReport.class), sample(backstage.bus, TrafficCounted.class)));
                Jvm backup = stack.weft("backup", fixture.backup().toString());
                assertThat(backup.awaitExit()).as(backup.said()).isZero();
                // An attempt's environment is that of this machine, and is read only at its launch.
                Fixture.tar(
                        "-czf",
                        fixture.executor().toString(),
                        "--exclude=environment",
                        "--owner=0",
                        "--group=0",
                        "-C",
                        folder.resolve("data").toString(),
                        "executor/hosts",
                        "executor/checkpoints");
            }
        }
        assertComplete(fixture);
    }

    private static void administer(Caller admin) throws Exception {
        ask(admin, "PUT", "/v1/queues/research", "{\"guaranteedGpus\": 2, \"members\": [\"ann\"]}");
        ask(admin, "PUT", "/v1/pools/default", "{\"pricePerGpuHour\": 2.5}");
        ask(admin, "PUT", "/v1/secrets/phrase", Json.write(Map.of("queue", "default", "value", Fixture.SECRET)));
        ask(admin, "POST", "/v1/hosts/host-2/drain", "{}");
        ask(admin, "POST", "/v1/hosts/host-2/resume", "");
        ask(admin, "PUT", "/v1/services/gone", SERVICE);
        ask(admin, "PUT", "/v1/services/chat", SERVICE);
        ask(
                admin,
                "POST",
                "/v1/services/chat/traffic",
                Json.write(Map.of("requests", 900, "span", "5m", "source", "east")));
        Instant now = TrafficRow.start(Instant.now());
        String history = IntStream.rangeClosed(1, 300)
                .mapToObj(row -> now.minus(TrafficRow.LENGTH.multipliedBy(302 - row)) + "," + (100 + row % 7))
                .collect(Collectors.joining("\n", "time,requests\n", "\n"));
        var uploaded = admin.post("/v1/services/chat/traffic", history, "Content-Type", "text/csv");
        assertThat(uploaded.statusCode()).as(uploaded.body()).isEqualTo(200);
        ask(admin, "DELETE", "/v1/services/gone", "");
    }

    private static void sendWhatOnlyAFaultWould(Bus bus) throws Exception {
        bus.send(new JobCancelled("default", "job-never-came"));
        bus.send(new HostUnregistered("host-9", "default"));
        bus.send(new StatusRequest("default", Map.of(), List.of()));
        bus.send(new DeadLetter("weft-allocator", "weft.submissions-0@0", "the record is empty", ""));
    }

    private static Fixture.Facts runJobs(Caller admin, Caller user, Backstage backstage) throws Exception {
        String logged = user.submit(
                "echo hello; sleep 1; touch $WEFT_CHECKPOINT_DIR/model",
                "labels",
                Map.of("sweep", "lr"),
                "secretEnv",
                Map.of("PHRASE", "phrase"));
        String failed = user.submit("exit 3", "queue", "research", "retries", 1);
        String running = user.submit("sleep 600");
        user.awaitRunning(running);
        user.submit("true", "after", List.of(running));
        patiently()
                .until(() -> !backstage
                        .jdbc
                        .queryForList("select from allocator.held_job")
                        .isEmpty());
        String cancelled = user.submit("true", "gpus", 16);
        ask(user, "PUT", "/v1/jobs/" + cancelled + "/priority", "{\"priority\": 7}");
        String array = user.submit("true", "array", Map.of("count", 2, "maxRunning", 1), "after", List.of(logged));
        user.client().cancel(cancelled);
        Map<String, JsonNode> replies = new TreeMap<>();
        for (String id : List.of(logged, failed, cancelled, array)) {
            user.awaitEnd(id);
        }
        patiently()
                .until(() -> !backstage
                        .jdbc
                        .queryForList("select from forecast.job_score")
                        .isEmpty());
        backstage.bus.awaitMessages(Topic.FORECASTS, DemandForecast.class, all -> !all.isEmpty());
        backstage.bus.awaitMessages(
                Topic.FORECASTS,
                JobEstimated.class,
                all -> all.stream().anyMatch(job -> job.jobId().equals(cancelled)));
        for (String path : List.of("/v1/secrets", "/v1/jobs/" + logged, "/v1/jobs/" + failed, "/v1/jobs/" + array)) {
            replies.put(path, json(admin.get(path)));
        }
        return new Fixture.Facts(user.token(), logged, running, backstage.strand(() -> user.submit("true")), replies);
    }

    private static <M extends Message> String sample(Bus bus, Class<M> kind) {
        List<M> all = bus.awaitMessages(Topic.TELEMETRY, kind, read -> !read.isEmpty());
        return all.stream()
                .map(Json::write)
                .max(Comparator.comparingInt(String::length))
                .orElseThrow();
    }

    private static void ask(Caller caller, String method, String path, String body) throws Exception {
        var reply = caller.send(method, path, body);
        assertThat(reply.statusCode()).as(path + ": " + reply.body()).isBetween(200, 204);
    }

    /** Fails for a new table or kind of record, until this class makes one. */
    private static void assertComplete(Fixture fixture) throws IOException {
        assertThat(fixture.records().stream()
                        .map(record -> Json.MAPPER
                                .treeToValue(record, Message.class)
                                .getClass()
                                .getSimpleName())
                        .distinct())
                .containsExactlyInAnyOrderElementsOf(Stream.of(
                                Message.class.getAnnotation(JsonSubTypes.class).value())
                        .map(kind -> kind.value().getSimpleName())
                        .toList());
        try (var zip = new ZipFile(fixture.backup().toFile())) {
            assertThat(zip.stream()
                            .filter(entry -> entry.getName().startsWith("tables/") && entry.getSize() == 0)
                            .map(entry -> entry.getName().replaceAll("tables/|\\.jsonl", "")))
                    .as("empty tables")
                    .isSubsetOf(FLEETING);
        }
    }
}
