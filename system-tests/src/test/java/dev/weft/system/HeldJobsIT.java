package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.api.GridView;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import dev.weft.stack.servers.EmbeddedPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** What the allocator knows of the jobs that admission holds. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class HeldJobsIT {
    private final Caller admin;
    private final Backstage backstage;

    @TempDir
    Path folder;

    HeldJobsIT(Caller admin, LocalStack stack) throws IOException {
        this.admin = admin;
        backstage = new Backstage(stack);
    }

    @AfterEach
    void close() {
        backstage.close();
    }

    @Test
    void aHeldJobIsKnownWithItsLatestPriorityUntilItIsReleasedWithItsAge() throws Exception {
        Path gate = folder.resolve("gate");
        String first = admin.submit(until(gate));
        String second = admin.submit("true", "after", List.of(first));
        assertThat(awaitHeld(second).after()).containsExactly(first);

        admin.send("PUT", "/v1/jobs/" + second + "/priority", "{\"priority\": 8}");
        patiently().until(() -> awaitHeld(second).job().spec().policy().priority() == 8);
        Files.createFile(gate);

        var submittedAt = admin.awaitEnd(second).submittedAt();
        assertThat(held()).doesNotContainKey(second);
        assertThat(backstage.bus.awaitMessages(
                        Topic.SUBMISSIONS,
                        JobSubmitted.class,
                        all -> all.stream().anyMatch(job -> job.jobId().equals(second))))
                .filteredOn(job -> job.jobId().equals(second))
                .allMatch(job ->
                        job.submittedAt().equals(submittedAt) && job.readyAt().isAfter(submittedAt));
    }

    @Test
    void aRepeatedAnnouncementRevivesNoJobThatWasReleasedOrCancelled() throws Exception {
        Path gate = folder.resolve("gate");
        String good = admin.submit(until(gate));
        String bad = admin.submit(until(gate) + "exit 1");
        List<String> ids = List.of(
                admin.submit("true", "after", List.of(good)),
                admin.submit("true", "after", List.of(good)),
                admin.submit("true", "after", List.of(bad)),
                admin.submit("true", "after", List.of(bad), "array", Map.of("count", 1)) + "_0");
        List<JobHeld> announced = ids.stream().map(this::awaitHeld).toList();
        admin.client().cancel(ids.get(0));
        Files.createFile(gate);
        patiently().until(() -> ids.stream().noneMatch(held()::containsKey));

        for (JobHeld repeat : announced) {
            backstage.bus.send(repeat);
        }

        // This job is behind the repeats on their partition.
        admin.awaitEnd(admin.submit("true"));
        assertThat(held().keySet()).doesNotContainAnyElementsOf(ids);
        assertThat(ids.stream().map(id -> admin.awaitEnd(id).state()))
                .containsExactly(JobState.CANCELLED, JobState.SUCCEEDED, JobState.CANCELLED, JobState.CANCELLED);
    }

    @Test
    void onlyTheNextJobsOfALargeArrayAreKnownAndEachReleaseAddsOne() throws Exception {
        String array = admin.submit(until(folder.resolve("never")), "array", Map.of("count", 200, "maxRunning", 1));
        awaitHeldOf(array, 1, 32);
        assertThat(awaitHeld(array + "_1").array().maxRunning()).isEqualTo(1);

        admin.client().cancel(array + "_0");
        awaitHeldOf(array, 2, 33);

        admin.awaitEnd(admin.client().cancel(array).id());
        patiently().until(() -> heldOf(array).isEmpty());
    }

    @Test
    void theAllocatorIsToldWhenAJobNoLongerWaitsForAnotherPool() throws Exception {
        admin.send("PUT", "/v1/pools/far", "{}");
        admin.send("PUT", "/v1/queues/far", "{\"pool\": \"far\"}");
        Path gate = folder.resolve("gate");
        String elsewhere = admin.submit(until(gate));
        String inPool = admin.submit("true", "queue", "far");
        List<String> after = List.of(elsewhere, inPool);
        String job = admin.submit("true", "queue", "far", "after", after);
        String array = admin.submit("true", "queue", "far", "after", after, "array", Map.of("count", 2));
        List<String> ids = List.of(job, array + "_1");
        assertThat(ids.stream().map(this::awaitHeld))
                .allMatch(held -> held.waitsForOtherPool() && held.after().equals(List.of(inPool)));

        Files.createFile(gate);

        patiently().until(() -> ids.stream().map(this::awaitHeld).noneMatch(JobHeld::waitsForOtherPool));
        admin.client().cancel(inPool);
        List.of(job, array).forEach(admin::awaitEnd);
        assertThat(admin.send("DELETE", "/v1/queues/far", "").statusCode()).isEqualTo(204);
        assertThat(admin.send("DELETE", "/v1/pools/far", "").statusCode()).isEqualTo(204);
    }

    @Test
    void stageTwoFollowsStageOneThoughALowJobWaits() throws Exception {
        String other = admin.submit(until(folder.resolve("never")), "gpus", 8);
        Path gate = folder.resolve("gate");
        String first = admin.submit(until(gate), "gpus", 8, "priority", 8);
        String second = admin.submit("true", "gpus", 8, "priority", 8, "after", List.of(first));
        List.of(other, first).forEach(admin::awaitRunning);
        JobView planned = admin.awaitJob(second, job -> job.expectedStart() != null);
        assertThat(planned.reason().code()).isEqualTo("dependency");
        assertThat(planned.latestStart()).isAfterOrEqualTo(planned.expectedStart());
        String low = submitLowJob();

        Files.createFile(gate);

        assertStartsAfter(low, second);
        List.of(other, low)
                .forEach(id -> admin.awaitEnd(admin.client().cancel(id).id()));
    }

    @Test
    void anArrayThatRunsOneJobAtATimeKeepsItsPlace() throws Exception {
        String other = admin.submit(until(folder.resolve("never")), "gpus", 8);
        Path gate = folder.resolve("gate");
        String array =
                admin.submit(until(gate), "gpus", 8, "priority", 8, "array", Map.of("count", 12, "maxRunning", 1));
        List.of(other, array + "_0").forEach(admin::awaitRunning);
        admin.awaitJob(array + "_1", job -> job.expectedStart() != null);
        String low = submitLowJob();

        Files.createFile(gate);

        assertStartsAfter(low, array + "_11");
        List.of(other, low)
                .forEach(id -> admin.awaitEnd(admin.client().cancel(id).id()));
    }

    private String submitLowJob() {
        String low = admin.submit(until(folder.resolve("never")), "priority", 2, "timeLimit", "12h");
        admin.awaitJob(low, job -> job.expectedStart() != null);
        return low;
    }

    private void assertStartsAfter(String later, String earlier) {
        assertThat(admin.awaitEnd(earlier).attempts().get(0).startedAt())
                .isBefore(admin.awaitRunning(later).attempts().get(0).startedAt());
    }

    @Test
    void aHeldJobHasTheForecastServicesEstimate() {
        admin.awaitEnd(admin.submit("true", "name", "held-stage"));
        String first = admin.submit(until(folder.resolve("never")));
        admin.awaitRunning(first);

        String held = admin.submit("true", "name", "held-stage", "after", List.of(first));

        admin.awaitJob(held, job -> job.estimate().basis() == Estimate.Basis.NAME_HISTORY);
        patiently()
                .until(
                        () -> Json.read(admin.get("/v1/grid").body(), GridView.class)
                                .jobs(),
                        jobs -> jobs.stream()
                                .anyMatch(job -> job.id().equals(held)
                                        && job.end().isBefore(job.start().plusSeconds(600))));
        admin.client().cancel(first);
        admin.awaitEnd(held);
    }

    @Test
    void theUpgradeMarksTheJobsThatTheFirstReleaseHeld() throws Exception {
        try (var postgres = new EmbeddedPostgres(folder.resolve("postgres"))) {
            postgres.start();
            var source = new DriverManagerDataSource(postgres.url(), postgres.user(), postgres.password());
            var schema =
                    Flyway.configure().dataSource(source).locations("classpath:db/platform", "classpath:db/admission");
            schema.target("12").load().migrate();
            var jdbc = new JdbcTemplate(source);
            String insert = """
                    insert into job (id, held, head, array_id, pool, queue, owner, submitted_at, spec, state, revision,
                                     cancel_requested, estimate, attempts)
                    values (?, ?, ?, ?, 'default', 'default', 'ann', now(), '{}', 'QUEUED', 0, false, '{}', '[]')""";
            jdbc.update(insert, "free", false, false, null);
            jdbc.update(insert, "held", true, false, null);
            jdbc.update(insert, "array", true, true, null);
            IntStream.range(0, 40).forEach(index -> jdbc.update(insert, "array_" + index, true, false, "array"));

            schema.target("latest").load().migrate();

            assertThat(jdbc.queryForList("select id from job where announcement_due order by position", String.class))
                    .hasSize(33)
                    .startsWith("held", "array_0")
                    .endsWith("array_31");
        }
    }

    private Map<String, JobHeld> held() {
        return backstage.jdbc.queryForList("select document from allocator.held_job", String.class).stream()
                .map(document -> Json.read(document, JobHeld.class))
                .collect(Collectors.toMap(JobHeld::jobId, job -> job));
    }

    private JobHeld awaitHeld(String id) {
        return patiently().until(() -> held().get(id), Objects::nonNull);
    }

    private Set<Integer> heldOf(String array) {
        return held().values().stream()
                .filter(job -> job.array() != null && job.array().id().equals(array))
                .map(job -> job.array().index())
                .collect(Collectors.toSet());
    }

    private void awaitHeldOf(String array, int first, int last) {
        Set<Integer> indices = IntStream.rangeClosed(first, last).boxed().collect(Collectors.toSet());
        patiently().until(() -> heldOf(array), indices::equals);
    }
}
