package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.api.HostView;
import dev.weft.contracts.bus.DeadLetter;
import dev.weft.contracts.bus.JobCancelled;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import dev.weft.platform.bus.Partitions;
import dev.weft.stack.servers.EmbeddedKafka;
import dev.weft.stack.servers.EmbeddedPostgres;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import tools.jackson.databind.JsonNode;

/** Each service runs from its own jar, in its own process, as docker-compose.yml sets it up. The tests run in order, and the later ones break each part under a {@link JobStream}. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class SeparateServicesIT {
    @TempDir
    static Path folder;

    private static Servers servers;
    private static Bus bus;
    private static Compose compose;
    private static final Map<String, Jvm> RUNNING = new HashMap<>();
    private static Optional<SmallDisk> executorsDisk;
    private static JobStream stream;
    private static Caller user;

    @BeforeAll
    static void startAllButForecast() throws Exception {
        servers = Servers.start(folder);
        bus = new Bus(servers);
        compose = new Compose(folder, servers, Map.of("WEFT_HOSTS", "1", "WEFT_GPUS_PER_HOST", "2"));
        executorsDisk = SmallDisk.at(Path.of(compose.local("executor", "/var/lib/weft")), 32);
        for (String service : List.of("allocator", "admission", "executor", "gateway")) {
            start(service);
        }
        RUNNING.values().forEach(SeparateServicesIT::urlOf);
        String token = Files.readString(Path.of(compose.local("gateway", "/run/keys/gateway/admin.token")));
        user = new Caller(compose.url("gateway"), token);
    }

    private static Jvm start(String service) throws IOException {
        List<String> launcher = executorsDisk
                .filter(disk -> service.equals("executor"))
                .map(SmallDisk::inside)
                .orElse(List.of());
        RUNNING.put(service, compose.start(launcher, service));
        return RUNNING.get(service);
    }

    /** It flows from the first fault to the last. */
    private static JobStream stream() throws IOException {
        if (stream == null) {
            stream = new JobStream(user, folder);
        }
        return stream;
    }

    private static URI urlOf(Jvm service) {
        return URI.create("http://127.0.0.1:" + service.awaitOutput("Tomcat started on port (\\d+) "));
    }

    @AfterAll
    static void stop() throws Exception {
        if (stream != null) {
            stream.close();
        }
        compose.close();
        executorsDisk.ifPresent(SmallDisk::close);
        servers.close();
    }

    private static JobSubmitted submission(String id, JobView like) {
        return new JobSubmitted("default", id, like.user(), null, like.submittedAt(), like.spec());
    }

    @Test
    @Order(1)
    void jobsRunWithoutTheForecastServiceWhichLearnsFromThemWhenItComes() throws IOException {
        JobView first = user.awaitEnd(user.submit("true", "name", "early"));
        assertThat(first.state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(first.estimate().basis()).isEqualTo(Estimate.Basis.TYPE_DEFAULT);

        urlOf(start("forecast"));
        patiently()
                .until(() -> user.awaitEnd(user.submit("true", "name", "early"))
                                .estimate()
                                .basis()
                        == Estimate.Basis.NAME_HISTORY);
    }

    @Test
    @Order(2)
    void eachServicePassesItsHealthCheckAndGivesPrometheusItsMetrics() throws Exception {
        JsonNode scrape =
                Compose.read("ops/prometheus/prometheus.yml", Map.of()).at("/scrape_configs/0");
        String tokenFile = scrape.at("/authorization/credentials_file").asString();
        String token = Files.readString(Path.of(compose.local("prometheus", tokenFile)));

        assertThat(compose.weftServices()).hasSize(5);
        for (String service : compose.weftServices()) {
            var prometheus = new Caller(compose.url(service), token);
            assertThat(prometheus.get(compose.healthPath(service)).statusCode())
                    .as(service)
                    .isEqualTo(200);
            assertThat(scrape.at("/static_configs/0/targets").valueStream())
                    .map(target -> compose.local("prometheus", target.asString()))
                    .contains(prometheus.url().getAuthority());
            assertThat(prometheus.get("/metrics").body())
                    .contains("jvm_memory_used_bytes", "component=\"" + service + "\"");
            assertThat(prometheus.get("/v1/jobs").statusCode()).as(service).isEqualTo(401);
            assertThat(new Caller(prometheus.url(), "wrong").get("/metrics").statusCode())
                    .as(service)
                    .isEqualTo(401);
        }
    }

    @Test
    @Order(3)
    void aRepeatedSubmissionOrOneThatItsCancellationOvertookDoesNotRun() throws Exception {
        Path starts = folder.resolve("repeated");
        JobView ended = user.awaitEnd(user.submit("echo $WEFT_JOB_ID >> '" + starts + "'", "gpus", 2));
        bus.send(new JobCancelled("default", "job-overtaken"));
        user.awaitEnd(user.submit("true"));

        bus.send(submission(ended.id(), ended));
        bus.send(submission("job-overtaken", ended));
        user.awaitEnd(user.submit("true", "gpus", 2, "priority", 1));

        assertThat(Files.readAllLines(starts)).containsExactly(ended.id());
        List<JobChanged> changes = bus.awaitMessages(
                Topic.DECISIONS,
                JobChanged.class,
                all -> all.stream().anyMatch(change -> change.jobId().equals("job-overtaken")));
        assertThat(changes)
                .filteredOn(change -> change.jobId().equals("job-overtaken"))
                .extracting(JobChanged::state)
                .containsOnly(JobState.CANCELLED);
    }

    @Test
    @Order(4)
    void prometheusAgreesWithTheLedgerAndAnswersEveryDashboard(@TempDir Path own) throws Exception {
        try (var prometheus = new Prometheus(compose, own)) {
            var monitoring = new Monitoring(prometheus, user, bus);
            monitoring.assertUtilizationAndCostAgreeWithTheLedger(own.resolve("gate"));
            monitoring.assertEveryDashboardAndAlertFindsData();
        }
    }

    @Test
    @Order(5)
    void aJobWhoseSubmissionBecomesADeadLetterFails() throws Exception {
        stream().assertFlows();
        try (Connection database = DriverManager.getConnection(servers.url(), servers.user(), servers.password());
                Statement sql = database.createStatement()) {
            sql.execute("alter table allocator.job add constraint picky check (submission not like '%doomed%')");
            JobView job = user.awaitEnd(user.submit("true", "name", "doomed"));

            assertThat(job.state()).isEqualTo(JobState.FAILED);
            assertThat(job.reason().code()).isEqualTo("dead_letter");
        }
        stream().assertFlows();
    }

    @Test
    @Order(5)
    void aHeldJobWhoseReleaseBecomesADeadLetterIsHeldNoLonger() throws Exception {
        var jdbc = new JdbcTemplate(new DriverManagerDataSource(servers.url(), servers.user(), servers.password()));
        jdbc.execute("alter table allocator.job add constraint choosy check (submission not like '%ill-fated%')");
        Path gate = folder.resolve("release");
        String id = user.submit("true", "name", "ill-fated", "after", List.of(user.submit(Caller.until(gate))));
        String held = "select id from allocator.held_job";
        patiently().until(() -> jdbc.queryForList(held, String.class).contains(id));

        Files.createFile(gate);

        assertThat(user.awaitEnd(id).reason().code()).isEqualTo("dead_letter");
        patiently().until(() -> !jdbc.queryForList(held, String.class).contains(id));
    }

    @Test
    @Order(6)
    void anUnreadableRecordOnEachTopicThatIsReadStopsNothing() throws Exception {
        List<Topic> topics = Stream.of(Topic.values())
                .filter(topic -> topic != Topic.DEAD_LETTERS)
                .toList();
        for (Topic topic : topics) {
            bus.send(topic, topic.compacted() ? stream().host() : "default", "garbage on " + topic);
        }

        bus.awaitMessages(
                Topic.DEAD_LETTERS,
                DeadLetter.class,
                all -> topics.stream()
                        .allMatch(topic ->
                                all.stream().anyMatch(letter -> letter.payload().equals("garbage on " + topic))));
        stream().assertFlows();
    }

    @Test
    @Order(7)
    void submissionsAreAcceptedWhileKafkaIsDownAndStartWhenItReturns() throws Exception {
        EmbeddedKafka kafka = embedded(EmbeddedKafka.class);
        stream().assertFlows();
        kafka.close();
        String meanwhile = stream().submitUrgent();
        assertThat(user.client().get(meanwhile).state()).isEqualTo(JobState.QUEUED);
        awaitUnhealthy(compose.weftServices(), "Kafka does not answer");
        kafka.start();

        stream().awaitStart(meanwhile);
        stream().assertFlows();
    }

    @Test
    @Order(8)
    void jobsFlowAgainAfterPostgresRestarts() throws Exception {
        EmbeddedPostgres postgres = embedded(EmbeddedPostgres.class);
        stream().assertFlows();
        postgres.close();
        assertThat(user.post("/v1/jobs", "{\"command\": [\"true\"]}").statusCode())
                .isEqualTo(503);
        awaitUnhealthy(List.of("gateway", "admission", "forecast", "allocator"), "PostgreSQL is down");
        postgres.start();

        stream().assertFlows();
    }

    private static void awaitUnhealthy(Collection<String> services, String reason) {
        for (String service : services) {
            new Caller(compose.url(service), user.token()).awaitHealth(503, reason);
        }
    }

    private static <T> T embedded(Class<T> server) {
        return servers.parts().stream()
                .filter(server::isInstance)
                .map(server::cast)
                .findFirst()
                .orElseGet(() -> Assumptions.abort("a container would come back on another port"));
    }

    @Test
    @Order(9)
    void aHostWhoseDiskIsFullReportsItsWorkAndLaunchesAgainOnceThereIsRoom() throws Exception {
        SmallDisk disk = executorsDisk.orElseGet(() -> Assumptions.abort("only root can mount a tmpfs"));
        Path gate = folder.resolve("full");
        String running = stream().submitUrgent(Caller.until(gate) + "echo dropped");
        user.awaitRunning(running);
        try {
            disk.fill();
            RUNNING.get("executor").kill();
            urlOf(start("executor"));
            Files.createFile(gate);

            assertThat(user.awaitEnd(running).state()).isEqualTo(JobState.SUCCEEDED);
            HostView host =
                    patiently().until(() -> user.client().hosts().get(0), its -> its.state() == HostView.State.FAULTY);
            assertThat(host.reason()).contains("No space left");
        } finally {
            disk.free();
        }
        user.post("/v1/hosts/" + stream().host() + "/resume", "");

        stream().assertFlows();
    }

    @ParameterizedTest
    @ValueSource(strings = {"gateway", "admission", "forecast", "allocator", "executor"})
    @Order(10)
    void jobsFlowAgainAfterKillNine(String service) throws Exception {
        stream().awaitStart(stream().submitUrgent());
        RUNNING.get(service).kill();
        List<String> withDeadline = new ArrayList<>();
        if (service.equals("allocator")) {
            assertThat(user.client().get(stream().submitUrgent()).reason().code())
                    .isEqualTo("scheduler_unavailable");
            String id = user.submit("true", "finishBy", "+1h");
            withDeadline.add(id);
            assertThat(user.send("PATCH", "/v1/jobs/" + id, "{\"finishBy\": \"+2h\"}")
                            .statusCode())
                    .isEqualTo(200);
            assertThat(user.client().get(id).deadlineRisk()).isNull();
        }
        urlOf(start(service));

        stream().assertFlows();
        for (String id : withDeadline) {
            user.awaitJob(id, job -> job.deadlineRisk() != null);
            user.client().cancel(id);
        }
    }

    @Test
    @Order(11)
    void aStandbyTakesOverFromAFrozenAllocatorWhichThenWakes() throws Exception {
        Jvm second = compose.start("allocator", "--server.port=0", "--weft.instance=second");
        urlOf(second);
        Jvm leader = bus.awaitHolder("weft-allocator", 2, "default").isPresent() ? second : RUNNING.get("allocator");
        stream().assertFlows();
        assertOneAllocatorAnswersForAPoolOnEachPartition();

        leader.signal("STOP");
        long frozen = System.nanoTime();
        stream().awaitStart(stream().submitUrgent());
        System.out.printf("The standby started a job %.1f s after the freeze%n", (System.nanoTime() - frozen) / 1e9);
        leader.signal("CONT");

        bus.awaitHolder("weft-allocator", 2, "default");
        stream().assertFlows();
    }

    /** The gateway and admission know only the first allocator, which leads half of these. */
    private static void assertOneAllocatorAnswersForAPoolOnEachPartition() throws Exception {
        Collection<String> pools = IntStream.range(0, 100)
                .mapToObj(number -> "pool-" + number)
                .collect(Collectors.toMap(Partitions::of, name -> name, (first, later) -> first))
                .values();
        assertThat(pools).hasSize(Topic.PARTITIONS);
        for (String pool : pools) {
            user.send("PUT", "/v1/pools/" + pool, "{}");
            user.send("PUT", "/v1/queues/" + pool, Json.write(Map.of("pool", pool)));
        }
        for (String pool : pools) {
            patiently().until(() -> user.get("/v1/grid?pool=" + pool).statusCode() == 200);
            String job = Json.write(Map.of("command", List.of("true"), "queue", pool));
            patiently()
                    .until(() -> user.post("/v1/jobs?dryRun=true", job).body().contains("no_hosts"));
        }
    }

    @Test
    @Order(12)
    void throughAllFaultsEachAcceptedJobRanOnceAndTheLongOneWasUntouched() throws Exception {
        System.out.printf("%d jobs ran once each%n", stream().assertEachRanOnce());
    }
}
