package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.weft.client.command.WeftClient;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.PolicySpec;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** {@code weft update} and {@code PATCH /v1/jobs/ID}. */
@ExtendWith(SharedStack.class)
@Timeout(value = 600, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Tag("slow")
class UpdatesIT {
    private final Caller admin;
    private final WeftClient api;
    private final LocalStack stack;

    @TempDir
    Path folder;

    UpdatesIT(Caller admin, LocalStack stack) {
        this.admin = admin;
        this.stack = stack;
        api = admin.client();
    }

    @AfterEach
    void emptyThePool() {
        List<JobView> unended =
                api.list().stream().filter(job -> !job.state().hasEnded()).toList();
        unended.forEach(job -> api.cancel(job.id()));
        unended.forEach(job -> admin.awaitEnd(job.id()));
    }

    @Test
    void bothHostsOfAJobEnforceALongerLimitAndThenAShorterOne() throws Exception {
        var asked =
                Map.of("name", "extended", "command", List.of("sh", "-c", forEver()), "gpus", 16, "timeLimit", "5s");
        String id = api.submit(asked, "extended").id();
        Instant start = admin.awaitRunning(id).attempts().get(0).startedAt();

        assertThat(json(patch(admin, id, "'timeLimit': '9h'")).path("timeLimit").asString())
                .isEqualTo("PT9H");

        // The other tests' short jobs pull the median down, but not the p90 of a new name.
        admin.awaitJob(
                id, job -> job.estimate().p90GpuHours() > 1 && Instant.now().isAfter(start.plusSeconds(6)));
        assertThat(api.submit(asked, "extended")).satisfies(job -> {
            assertThat(job.id()).isEqualTo(id);
            assertThat(job.state()).isEqualTo(JobState.RUNNING);
        });
        assertRefused(patch(admin, id, "'timeLimit': '2s', 'priority': 9"), 409, "time_limit_passed");
        Duration shorter =
                Duration.ofSeconds(Duration.between(start, Instant.now()).toSeconds() + 4);
        assertThat(patch(admin, id, "'timeLimit': '" + shorter + "'").statusCode())
                .isEqualTo(200);
        JobView ended = admin.awaitEnd(id);
        assertThat(ended.reason().message()).contains("time limit of " + shorter);
        assertThat(ended.spec().policy().priority()).isEqualTo(5);
        assertRefused(patch(admin, id, "'priority': 9"), 409, "job_ended");
    }

    @Test
    void ofTwoExtensionsAtOnceOnlyOneKeepsAGuaranteeAndOnlyAnAdminForcesTheOther() throws Exception {
        var ann = new Caller(admin.url(), api.createToken("ann", Role.USER));
        admin.send("PUT", "/v1/queues/lender", "{\"guaranteedGpus\": 8, \"reclaimWithin\": \"10m\"}");
        try {
            List<String> ids = Stream.generate(() -> ann.submit(forEver(), "gpus", 8, "timeLimit", "5m"))
                    .limit(2)
                    .toList();
            ids.forEach(ann::awaitRunning);

            List<HttpResponse<String>> replies = ids.parallelStream()
                    .map(id -> patch(ann, id, "'timeLimit': '2h'"))
                    .toList();

            assertThat(replies).extracting(HttpResponse::statusCode).containsExactlyInAnyOrder(200, 409);
            int refused = replies.get(0).statusCode() == 409 ? 0 : 1;
            assertThat(replies.get(refused).body())
                    .contains(
                            "reservation_conflict",
                            "8 for the guarantee of queue lender",
                            "longest limit that would do is 1");
            String id = ids.get(refused);
            assertThat(patch(ann, id, "'timeLimit': '10m'").statusCode()).isEqualTo(200);
            assertRefused(patch(ann, id, "'timeLimit': '2h', 'force': true"), 403, "forbidden");
            assertThat(weft(2, "update", id, "--time-limit", "none")).contains("the guarantee of queue lender");
            assertThat(weft(0, "update", id, "--time-limit", "none", "--priority", "7", "--force"))
                    .contains(id + " has no time limit, priority 7");
        } finally {
            admin.send("DELETE", "/v1/queues/lender", "");
        }
    }

    @Test
    void anArraysRunningQueuedAndHeldJobsAllChange() throws Exception {
        String id =
                admin.submit(forEver(), "gpus", 16, "timeLimit", "1h", "array", Map.of("count", 3, "maxRunning", 2));
        admin.awaitJob(id, array -> array.state() == JobState.RUNNING);

        Python.succeed(Python.install(folder, admin).run("-c", """
                import sys, weft
                weft.Client().update(sys.argv[1], {"timeLimit": "2h", "finishBy": "2099-01-01T00:00Z", "priority": 8})
                """, id));

        assertThat(Stream.of("", "_0", "_1", "_2")
                        .map(index -> api.get(id + index).spec().policy()))
                .extracting(PolicySpec::timeLimit, PolicySpec::finishBy, PolicySpec::priority)
                .containsOnly(tuple(Duration.ofHours(2), Instant.parse("2099-01-01T00:00:00Z"), 8));
        api.cancel(id + "_0");
        api.cancel(id + "_1");
        admin.awaitRunning(id + "_2");
        assertThat(patch(admin, id, "'timeLimit': '3h', 'finishBy': null").statusCode())
                .isEqualTo(200);
        assertThat(api.get(id + "_2").spec().policy().finishBy()).isNull();
        assertThat(api.get(id + "_0").spec().policy().timeLimit()).isEqualTo(Duration.ofHours(2));
    }

    @Test
    void aChangeKeepsToTheQueuesLimitsAndToTheJobsOwner() throws Exception {
        var bob = new Caller(admin.url(), api.createToken("bob", Role.USER));
        admin.send("PUT", "/v1/queues/bounded", "{\"maxTimeLimit\": \"2h\", \"maxPriority\": 6}");
        String id = admin.submit(forEver(), "queue", "bounded");

        // It is on its way to a host, which is no reason to refuse.
        assertThat(patch(admin, id, "'timeLimit': '1h'").statusCode()).isEqualTo(200);

        assertRefused(patch(admin, id, "'timeLimit': '3h', 'force': true"), 422, "time_limit_too_long");
        assertRefused(patch(admin, id, "'timeLimit': null"), 422, "time_limit_too_long");
        assertRefused(patch(admin, id, "'timeLimit': '2h', 'priority': 7"), 422, "priority_too_high");
        assertRefused(patch(admin, id, "'finishBy': '2001-01-01T00:00Z'"), 422, "deadline_passed");
        assertRefused(patch(admin, id, "'priority': null"), 400, "invalid_field");
        assertRefused(patch(admin, id, ""), 400, "invalid_field");
        assertRefused(patch(admin, id, "'gpus': 2"), 400, "unknown_field");
        assertRefused(patch(admin, "job-none", "'priority': 1"), 404, "no_such_job");
        assertRefused(patch(bob, id, "'priority': 1"), 403, "forbidden");
        assertThat(api.get(id).spec().policy())
                .extracting(PolicySpec::timeLimit, PolicySpec::priority)
                .containsExactly(Duration.ofHours(1), 5);
    }

    private String forEver() {
        return until(folder.resolve("never"));
    }

    private static HttpResponse<String> patch(Caller caller, String id, String fields) {
        try {
            return caller.send("PATCH", "/v1/jobs/" + id, "{" + fields.replace('\'', '"') + "}");
        } catch (IOException | InterruptedException failure) {
            throw new IllegalStateException(failure);
        }
    }

    private static void assertRefused(HttpResponse<String> reply, int status, String code) {
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(status);
        assertThat(json(reply).path("code").asString()).isEqualTo(code);
    }

    private String weft(int exitCode, String command, String... options) throws IOException {
        Jvm program = stack.weft(command, options);
        assertThat(program.awaitExit()).as(program.said()).isEqualTo(exitCode);
        return program.said();
    }
}
