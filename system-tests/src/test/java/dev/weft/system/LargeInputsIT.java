package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.JobCancelled;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.json.Json;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Inputs that are large or many, on one host of 64 GPUs. */
@Tag("slow")
class LargeInputsIT {
    @TempDir
    static Path folder;

    private static LocalStack stack;
    private static Caller admin;

    @BeforeAll
    static void start() throws Exception {
        stack = new LocalStack(folder, Optional.empty());
        admin = stack.upWith("--hosts", "1x64", "--port", "0", "--listen", "127.0.0.1");
    }

    @AfterAll
    static void stop() throws Exception {
        stack.close();
    }

    /** 250 KB that do not compress, in several variables, since each has a limit. */
    private static Map<String, String> largeEnv() {
        var random = new Random(1);
        return IntStream.range(0, 8).boxed().collect(Collectors.toMap(number -> "V" + number, number -> {
            byte[] bytes = new byte[23_436];
            random.nextBytes(bytes);
            return Base64.getEncoder().encodeToString(bytes);
        }));
    }

    /** Each job waits until all have started, so that one set holds them all. */
    private static void assertRunTogether(int count, String queue) throws Exception {
        Path gate = folder.resolve("gate-" + queue);
        List<String> jobs = IntStream.range(0, count)
                .mapToObj(number -> admin.submit(
                        "[ ${#V7} = 31248 ] || exit 1; until [ -e '%s' ]; do sleep 1; done".formatted(gate),
                        "env",
                        largeEnv(),
                        "queue",
                        queue))
                .toList();
        jobs.forEach(admin::awaitRunning);
        Files.createFile(gate);
        assertThat(jobs)
                .allSatisfy(job -> assertThat(admin.awaitEnd(job).state()).isEqualTo(JobState.SUCCEEDED));
    }

    @Test
    void sixtyFourJobsWithLargeEnvironmentsRunOnOneHost() throws Exception {
        assertRunTogether(64, "default");
    }

    @Test
    void aJoinedHostGetsASetOfSeveralRecordsAndReportsFailuresThatQuoteLongCommands() throws Exception {
        admin.send("PUT", "/v1/pools/far", "{}");
        admin.send("PUT", "/v1/queues/far", "{\"pool\": \"far\"}");
        String data = folder.resolve("far").toString();
        String token = folder.resolve("data/join.token").toString();
        try {
            stack.run("executor --pool far --name far --gpus 16 --allow-processes --join %s --token-file %s --data %s"
                    .formatted(admin.url(), token, data)
                    .split(" "));
            patiently().until(() -> admin.get("/v1/pools/far").body().contains("\"gpus\":16"));

            assertRunTogether(4, "far");

            String missing = admin.submit("", "command", List.of("x".repeat(4000)), "queue", "far");
            assertThat(admin.awaitEnd(missing).reason().message())
                    .endsWith("was not found")
                    .hasSizeLessThan(2000);
        } finally {
            stack.run("down", "--data", data).awaitExit();
        }
    }

    @Test
    void anOutboxThatTheReleaseLeftStalledDrains() throws Exception {
        try (var backstage = new Backstage(stack)) {
            var set = new AssignmentSet("gone", "j".repeat(21 << 20), new SetVersion(1, 1), List.of());
            backstage.jdbc.update(
                    "insert into allocator.outbox (topic, key, payload) select ?, ?, ? from generate_series(1, 5)",
                    Topic.ASSIGNMENTS.topicName(),
                    set.key(),
                    Json.write(set));

            assertThat(admin.awaitEnd(admin.submit("true")).state()).isEqualTo(JobState.SUCCEEDED);
            awaitEmpty(backstage, "allocator.outbox");
        }
    }

    @Test
    void aRecordThatKafkaRefusesHoldsUpOnlyItsOwnKeyAndHealthSaysSo() throws Exception {
        try (var backstage = new Backstage(stack);
                Admin kafka = Admin.create(backstage.bus.servers().kafkaClient())) {
            var topic = new NewTopic("narrow", 1, (short) 1).configs(Map.of("max.message.bytes", "100"));
            kafka.createTopics(List.of(topic)).all().get();
            backstage.jdbc.update(
                    "insert into admission.outbox (topic, key, payload) values ('narrow', 'other', ?)",
                    Json.write(new JobCancelled("other", "x".repeat(200))));

            assertThat(admin.awaitEnd(admin.submit("true")).state()).isEqualTo(JobState.SUCCEEDED);
            admin.awaitHealth(503, "Kafka does not take its messages");

            backstage.jdbc.update("update admission.outbox set payload = 'fits' where topic = 'narrow'");
            awaitEmpty(backstage, "admission.outbox");
            admin.awaitHealth(200, "UP");
        }
    }

    private static void awaitEmpty(Backstage backstage, String table) {
        patiently()
                .until(() ->
                        backstage.jdbc.queryForList("select id from " + table).isEmpty());
    }

    @Test
    void deletedPoolsAndQueuesLeaveTheMetricsAlsoAfterARestart() throws Exception {
        List<String> names =
                IntStream.range(0, 63).mapToObj(number -> "brief-" + number).toList();
        for (String name : names) {
            admin.send("PUT", "/v1/pools/" + name, "{}");
            admin.send("PUT", "/v1/queues/" + name, "{}");
        }
        patiently()
                .until(
                        () -> admin.get("/metrics").body(),
                        page -> names.stream()
                                .allMatch(name ->
                                        page.contains("weft_plan_refusals_total{component=\"allocator\",pool=\"" + name)
                                                && page.contains("queue=\"" + name + "\"")));

        for (String name : names) {
            admin.send("DELETE", "/v1/pools/" + name, "");
            admin.send("DELETE", "/v1/queues/" + name, "");
        }

        patiently().until(() -> !admin.get("/metrics").body().contains("brief-"));
        stack.process().signal("TERM");
        stack.process().awaitExit();
        admin = stack.upWith("--port", "0", "--listen", "127.0.0.1", "--hosts", "1x64");
        admin.awaitEnd(admin.submit("true"));
        assertThat(admin.get("/metrics").body()).contains("weft_plan_duration").doesNotContain("brief-");
    }
}
