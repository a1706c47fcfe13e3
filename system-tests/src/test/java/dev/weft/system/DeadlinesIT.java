package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.weft.contracts.bus.JobWarned;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Deadlines from the submission to the stream of events, on two hosts of eight GPUs. */
@ExtendWith(SharedStack.class)
@Tag("slow")
@Timeout(180)
class DeadlinesIT {
    private final Caller admin;
    private final LocalStack stack;

    @TempDir
    Path folder;

    DeadlinesIT(Caller admin, LocalStack stack) {
        this.admin = admin;
        this.stack = stack;
    }

    @AfterEach
    void emptyThePool() {
        admin.client().list().stream()
                .filter(job -> !job.state().hasEnded())
                .map(job -> admin.client().cancel(job.id()).id())
                .toList()
                .forEach(admin::awaitEnd);
    }

    @Test
    void aJobYieldsWhileItHasTimeAndThenGoesFirst() throws Exception {
        admin.awaitRunning(takeThePool("first", 1));
        String nightly = takeThePool("nightly", 1, "finishBy", "+6h");
        String brief = takeThePool("brief", 1);
        admin.awaitJob(brief, job -> job.expectedStart() != null);

        Files.createFile(folder.resolve("first"));
        admin.awaitRunning(brief);
        assertThat(admin.client().get(nightly).state()).isEqualTo(JobState.QUEUED);

        String endless = takeThePool("endless", 20, "priority", 8);
        admin.awaitJob(endless, job -> job.expectedStart() != null);
        Files.createFile(folder.resolve("brief"));
        assertThat(admin.awaitRunning(nightly).deadlineRisk()).isZero();
        assertThat(admin.client().get(endless).state()).isEqualTo(JobState.QUEUED);

        Files.createFile(folder.resolve("nightly"));
        assertThat(admin.awaitEnd(nightly).deadlineRisk()).isZero();
    }

    @Test
    void theReplyAndADryRunGiveTheRisk() throws Exception {
        String first = takeThePool("first", 2);
        admin.awaitRunning(first);

        for (String path : List.of("/v1/jobs?dryRun=true", "/v1/jobs")) {
            assertThat(riskOf(path, "'finishBy': '+100h'")).isLessThan(0.05);
            assertThat(riskOf(path, "'finishBy': '+10m'")).isGreaterThan(0.9);
            assertThat(riskOf(path, "'finishBy': '+10m', 'after': ['" + first + "']"))
                    .isGreaterThan(0.9);
            assertThat(riskOf(path, "'finishBy': '+20h', 'array': {'count': 99, 'maxRunning': 1}"))
                    .isGreaterThan(0.9);
        }
    }

    @Test
    void aChangedDeadlineOfAQueuedJobAHeldOneOrAnArrayGivesItsRiskInTheReplyAndWarns() throws Exception {
        String first = takeThePool("first", 2);
        admin.awaitRunning(first);

        List<String> ids = new ArrayList<>();
        for (String kind :
                List.of("'gpus': 1", "'after': ['" + first + "']", "'array': {'count': 3, 'maxRunning': 1}")) {
            String id = json(admin.post("/v1/jobs", job(kind))).path("id").asString();
            ids.add(id);
            assertThat(riskWithNewDeadline(id, "+100h")).isLessThan(0.05);
            assertThat(riskWithNewDeadline(id, "+10m")).isGreaterThan(0.9);
        }

        for (String id : ids) {
            assertThat(firstEvents("job=" + id, 2)).containsExactly("queued", "deadline_at_risk");
        }
    }

    private double riskWithNewDeadline(String id, String finishBy) throws IOException, InterruptedException {
        return riskIn(json(admin.send("PATCH", "/v1/jobs/" + id, "{\"finishBy\": \"" + finishBy + "\"}")));
    }

    @Test
    void aFewShortRunsDoNotVouchForALongLimit() throws Exception {
        admin.awaitEnd(admin.submit("true", "name", "python3", "array", Map.of("count", 3)));
        String job = "{'command': ['true'], 'name': 'python3', 'gpus': 4, 'timeLimit': '10h'";
        patiently().until(() -> dryRun(job + "}").at("/estimate/p90GpuHours").doubleValue() < 0.1);

        assertThat(dryRun(job + ", 'finishBy': '+5m'}").path("deadlineRisk").doubleValue())
                .isGreaterThan(0.9);

        String running = admin.submit(until(folder.resolve("never")), "name", "python3", "gpus", 4, "timeLimit", "10h");
        admin.awaitRunning(running);
        admin.awaitJob(running, view -> view.estimate().p90GpuHours() < 1);
        admin.send("PATCH", "/v1/jobs/" + running, "{\"finishBy\": \"+1h\"}");
        admin.awaitJob(
                running,
                view -> view.estimate().p90GpuHours() > 1 && view.deadlineRisk() != null && view.deadlineRisk() > 0.5);
    }

    @Test
    void theDryRunOfAHeldJobHasItsStart() throws Exception {
        String first = takeThePool("first", 2);
        admin.awaitRunning(first);
        JsonNode late = dryRun(job("'notBefore': '+5h'"));
        JsonNode next = dryRun(job("'after': ['" + first + "']"));

        assertThat(Instant.parse(late.path("expectedStart").asString()))
                .isCloseTo(Instant.parse(late.path("notBefore").asString()), within(1, ChronoUnit.SECONDS));
        assertThat(Instant.parse(next.path("expectedStart").asString()))
                .isCloseTo(Instant.now().plus(2, ChronoUnit.HOURS), within(30, ChronoUnit.MINUTES));
    }

    private JsonNode dryRun(String job) throws IOException, InterruptedException {
        return json(admin.post("/v1/jobs?dryRun=true", job.replace('\'', '"')));
    }

    @Test
    void aRiseOfTheRiskIsOneEventThoughNobodyReadsTheJob() throws Exception {
        admin.awaitRunning(takeThePool("first", 1));
        JsonNode accepted = json(admin.post("/v1/jobs", job("'finishBy': '+50h'")));
        String id = accepted.path("id").asString();
        assertThat(accepted.path("deadlineRisk").doubleValue()).isLessThan(0.05);
        List<String> hosts = json(admin.get("/v1/hosts?pool=default"))
                .path("items")
                .valueStream()
                .map(host -> "/v1/hosts/" + host.path("name").asString())
                .toList();
        try {
            for (String host : hosts) {
                admin.post(host + "/drain", "{}");
            }
            assertThat(firstEvents("job=" + id, 2)).containsExactly("queued", "deadline_at_risk");

            sendAgainAsANewLeaderWould(id);
            admin.client().cancel(id);
            assertThat(firstEvents("job=" + id, 4)).containsExactly("queued", "deadline_at_risk", "other", "stopping");
        } finally {
            for (String host : hosts) {
                admin.post(host + "/resume", "");
            }
        }
    }

    /** A warning with another cause follows the repeats, and shows that they have been read. */
    private void sendAgainAsANewLeaderWould(String id) throws Exception {
        try (var backstage = new Backstage(stack)) {
            JobWarned sent = backstage
                    .bus
                    .awaitMessages(
                            Topic.DECISIONS,
                            JobWarned.class,
                            all -> all.stream()
                                    .anyMatch(warned -> warned.jobId().equals(id)))
                    .stream()
                    .filter(warned -> warned.jobId().equals(id))
                    .findFirst()
                    .orElseThrow();
            backstage.bus.send(sent);
            backstage.bus.send(new JobWarned(sent.pool(), id, sent.covered().get(0), sent.warning()));
            backstage.bus.send(new JobWarned(sent.pool(), id, "other", new Reason("other", "")));
        }
        assertThat(firstEvents("job=" + id, 3)).endsWith("other");
    }

    @Test
    void aMissIsAnEventAndARetryStillFindsItsJob() throws Exception {
        String timely = admin.submit("true", "finishBy", "+1h", "array", Map.of("count", 2));
        String late = admin.submit(until(folder.resolve("gate")), "finishBy", "+2s", "array", Map.of("count", 2));
        String fixed = job("'finishBy': '" + Instant.now().plusSeconds(5) + "'");
        String relative = job("'finishBy': '+1s'");
        JsonNode first = json(admin.post("/v1/jobs", fixed, "Idempotency-Key", "fixed"));
        JsonNode second = json(admin.post("/v1/jobs", relative, "Idempotency-Key", "relative"));

        try (Stream<String> lines =
                admin.lines("/v1/events?after=0&job=" + late).body()) {
            assertThat(lines.anyMatch(line -> line.contains("\"deadline_missed\"")))
                    .isTrue();
        }
        Files.createFile(folder.resolve("gate"));
        assertThat(admin.awaitEnd(late).state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(admin.client().get(late).deadlineRisk()).isOne();
        assertThat(admin.awaitEnd(timely).deadlineRisk()).isZero();

        patiently().until(() -> admin.post("/v1/jobs?dryRun=true", fixed).statusCode() == 422);
        assertThat(admin.post("/v1/jobs", fixed).body()).contains("deadline_passed", "is in the past");
        assertThat(json(admin.post("/v1/jobs", fixed, "Idempotency-Key", "fixed"))
                        .get("id"))
                .isNotNull()
                .isEqualTo(first.get("id"));
        assertThat(json(admin.post("/v1/jobs", relative, "Idempotency-Key", "relative"))
                        .get("finishBy"))
                .isNotNull()
                .isEqualTo(second.get("finishBy"));
    }

    /** A job on all 16 GPUs that is expected to take so many hours, and ends once the file of its name is there. */
    private String takeThePool(String name, int hours, Object... more) {
        Stream<Object> fields = Stream.of("name", name, "gpus", 16, "gpuHours", 16 * hours, "timeLimit", hours + "h");
        return admin.submit(
                until(folder.resolve(name)),
                Stream.concat(fields, Stream.of(more)).toArray());
    }

    private static String job(String fields) {
        return ("{'command': ['true'], 'name': 'due', 'gpuHours': 1, 'timeLimit': '1h', " + fields + "}")
                .replace('\'', '"');
    }

    private double riskOf(String path, String fields) throws IOException, InterruptedException {
        return riskIn(json(admin.post(path, job(fields))));
    }

    private static double riskIn(JsonNode reply) {
        assertThat(reply.path("deadlineRisk").isNumber()).as(reply.toString()).isTrue();
        return reply.path("deadlineRisk").doubleValue();
    }

    /** Each event's state, or its warning's code. */
    private List<String> firstEvents(String filter, int count) throws IOException, InterruptedException {
        try (Stream<String> lines = admin.lines("/v1/events?after=0&" + filter).body()) {
            return lines.filter(line -> line.startsWith("data: "))
                    .map(line -> Json.read(line.substring("data: ".length()), JobEvent.class))
                    .map(event -> event.changesState()
                            ? event.state().wireName()
                            : event.warning().code())
                    .limit(count)
                    .toList();
        }
    }
}
