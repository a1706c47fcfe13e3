package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Jobs from submission to their end. Each test leaves the stack idle. */
@ExtendWith(SharedStack.class)
class JobsIT {
    private final LocalStack stack;
    private final Caller user;

    JobsIT(LocalStack stack, Caller user) {
        this.stack = stack;
        this.user = user;
    }

    /** Each job locks its GPUs by making a folder for each, so sharing one would change its exit code. */
    @Test
    void thirtyMixedJobsAllRunOnTheirOwnGpusWithLogsAndTrueExitCodes(@TempDir Path locks) {
        List<Object> widths = List.of(1, 2, 4, 8, 3, 1, 16, Map.of("min", 2, "max", 8), 1, 6);
        List<String> ids = IntStream.range(0, 30)
                .mapToObj(i -> user.submit(
                        """
                        gpus=$(echo "$WEFT_GPU_UUIDS" | tr , ' ')
                        mkdir $gpus || exit 99
                        echo "$WEFT_JOB_ID has $gpus"; echo warned >&2
                        sleep 0.3; rmdir $gpus; exit $CODE""",
                        "gpus",
                        widths.get(i % 10),
                        "priority",
                        1 + i * 7 % 10,
                        "workdir",
                        locks.toString(),
                        "env",
                        Map.of("CODE", "" + exitCode(i))))
                .toList();

        for (int i = 0; i < ids.size(); i++) {
            JobView job = user.awaitEnd(ids.get(i));
            assertThat(job.state()).isEqualTo(exitCode(i) == 0 ? JobState.SUCCEEDED : JobState.FAILED);
            assertThat(job.attempts()).hasSize(1);
            Attempt attempt = job.attempts().get(0);
            assertThat(attempt.exitCode()).isEqualTo(exitCode(i));
            assertThat(attempt.gpus())
                    .doesNotHaveDuplicates()
                    .hasSizeBetween(
                            job.spec().resources().gpus().min(),
                            job.spec().resources().gpus().max());
            String log = user.client().logs(job.id());
            assertThat(log).contains(job.id() + " has", "warned");
            assertThat(Pattern.compile("GPU-\\S+").matcher(log).results().map(uuid -> uuid.group()))
                    .containsExactlyElementsOf(attempt.gpus());
        }
    }

    /** The jobs that span both hosts succeed, since the first member to fail would have the other stopped. */
    private static int exitCode(int job) {
        return job % 10 == 6 ? 0 : job % 4;
    }

    @Test
    void aBlockedJobClaimsAndEveryWaitingJobSaysWhy(@TempDir Path gates) throws IOException {
        Path gate = gates.resolve("open");
        String first = user.submit(until(gate), "gpus", 4, "gpuHours", 4);
        Instant started = user.awaitRunning(first).attempts().get(0).startedAt();
        String large = user.submit("true", "gpus", 16);
        String small = user.submit("true", "priority", 4, "gpuHours", 10);

        JobView waiting = user.awaitJob(
                small, job -> job.reason() != null && job.reason().code().equals("claimed"));
        assertThat(waiting.reason().message()).contains(large);
        // A slow allocator answers from an older projection, or not at all.
        Caller.patiently().untilAsserted(() -> {
            assertThat(user.client().get(large).reason().message()).contains("needs 16 GPUs; 12 of 16 free", first);
            assertThat(user.client().get(large).expectedStart())
                    .isCloseTo(started.plus(Duration.ofHours(1)), within(1, ChronoUnit.MINUTES));
            GridView grid = user.client().grid();
            assertThat(grid.grid().get(0)).filteredOn(first::equals).hasSize(4);
            assertThat(grid.claims()).extracting(GridView.Claim::job).containsExactly(large);
        });
        assertThat(user.client().hosts())
                .flatExtracting(HostView::gpus)
                .filteredOn(gpu -> first.equals(gpu.job()))
                .hasSize(4);

        Files.createFile(gate);
        assertThat(user.awaitEnd(small).attempts().get(0).startedAt())
                .isAfterOrEqualTo(user.awaitEnd(large).attempts().get(0).endedAt());
    }

    @Test
    void aJobCanBeCancelledInAnyStateAnyNumberOfTimes() {
        String running = user.submit("sleep 600", "gpus", 16);
        user.awaitRunning(running);
        String queued = user.submit("true");
        for (String id : List.of(queued, running)) {
            user.client().cancel(id);
            user.client().cancel(id);
            assertThat(user.awaitEnd(id).state()).isEqualTo(JobState.CANCELLED);
            assertThat(user.client().cancel(id).state()).isEqualTo(JobState.CANCELLED);
        }
        assertThat(user.client().get(queued).attempts()).isEmpty();
        assertThat(user.client().get(running).attempts().get(0).exitCode()).isEqualTo(143);
    }

    @Test
    void aFailureSaysItsCause() {
        String slow = user.submit("sleep 600", "timeLimit", "1s");
        String missing = user.client()
                .submit(Map.of("command", List.of("no-such-program")))
                .id();
        assertThat(user.awaitEnd(slow).reason().code()).isEqualTo("time_limit");
        assertThat(user.awaitEnd(missing).reason().message()).contains("could not start", "no-such-program");
    }

    @Test
    void aFinishedJobTeachesTheNextOfItsName() {
        Attempt first = user.awaitEnd(user.submit("sleep 0.5", "name", "nightly", "gpus", 2))
                .attempts()
                .get(0);
        double used = 2 * Duration.between(first.startedAt(), first.endedAt()).toMillis() / 3.6e6;
        // The end and the next submission travel on different topics, so the first try may come too early.
        Estimate estimate = patiently()
                .until(
                        () -> user.awaitEnd(user.submit("exit 1", "name", "nightly", "gpus", 2))
                                .estimate(),
                        next -> next.basis() == Estimate.Basis.NAME_HISTORY);
        assertThat(estimate.p50GpuHours()).isCloseTo(used, within(1e-9));
    }

    @Test
    void aFollowedLogFlowsWhileTheJobRuns(@TempDir Path gates) throws Exception {
        Path gate = gates.resolve("open");
        String id = user.submit("echo één; " + until(gate) + "echo twee");
        Iterator<String> lines =
                user.lines("/v1/jobs/" + id + "/logs?follow=true").body().iterator();
        assertThat(lines.next()).isEqualTo("één");
        Files.createFile(gate);
        assertThat(lines).toIterable().containsExactly("twee");
    }

    @Test
    void followersThatLeaveASilentJobGiveUpTheirPlaces() throws Exception {
        String id = user.submit("sleep 600");
        int moreThanThePlaces = 201;
        for (int follower = 0; follower < moreThanThePlaces; follower++) {
            patiently().pollInSameThread().until(() -> {
                HttpResponse<Stream<String>> reply = user.lines("/v1/jobs/" + id + "/logs?follow=true");
                reply.body().close();
                return reply.statusCode() == 200;
            });
        }
        user.awaitEnd(user.client().cancel(id).id());
    }

    @Test
    void racingRetriesWithOneKeyMakeOneJob() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(8);
        Callable<HttpResponse<String>> retry =
                () -> user.post("/v1/jobs", "{\"command\": [\"true\"], \"gpus\": 1}", "Idempotency-Key", "race");
        List<HttpResponse<String>> replies = new ArrayList<>();
        for (Future<HttpResponse<String>> reply : threads.invokeAll(Collections.nCopies(8, retry))) {
            replies.add(reply.get());
        }
        threads.shutdown();
        assertThat(replies)
                .extracting(HttpResponse::statusCode)
                .containsOnly(200, 201)
                .containsOnlyOnce(201);
        assertThat(replies.stream()
                        .map(reply -> json(reply).get("id").asString())
                        .distinct())
                .singleElement()
                .satisfies(user::awaitEnd);
        assertThat(user.post("/v1/jobs", "{\"command\": [\"false\"]}", "Idempotency-Key", "race")
                        .statusCode())
                .isEqualTo(409);
    }

    @Test
    void aListIsPagedNewestFirstAndFiltered() throws Exception {
        List<String> ids = Stream.of("exit 1", "true", "exit 1", "exit 1")
                .map(user::submit)
                .toList();
        ids.forEach(user::awaitEnd);
        JsonNode first = json(user.get("/v1/jobs?state=failed,cancelled&user=admin&queue=default&limit=2"));
        JsonNode second = json(user.get(
                "/v1/jobs?state=failed&limit=1&cursor=" + first.get("next").asString()));
        assertThat(first.get("items").findValuesAsString("id")).containsExactly(ids.get(3), ids.get(2));
        assertThat(second.get("items").findValuesAsString("id")).containsExactly(ids.get(0));
        assertThat(user.get("/v1/jobs?user=nobody").body()).isEqualTo("{\"items\":[],\"next\":null}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            /v1/jobs             | {"command": ["true"], "gpus": 24}   | 422 | too_many_gpus   | 16
            /v1/jobs             | {"command": ["true"], "gpus": 12}   | 422 | not_whole_hosts | 8 and 16
            /v1/jobs             | {"command": ["true"], "queue": "x"} | 422 | no_such_queue   | x
            /v1/jobs?dryRun=yes  | {"command": ["true"]}               | 400 | invalid_field   | dryRun
            /v1/jobs             | {"command": ["true"], "gpu": 1}     | 400 | unknown_field   | gpu
            /v1/jobs             | {                                   | 400 | malformed_json  | line 1
            /v1/jobs/x/cancel    | ``                                  | 404 | no_such_job     | x
            /v1/jobs/broken%20pipe |                                   | 404 | no_such_job     | broken pipe
            /v1/jobs/a%2Fb       |                                     | 400 | bad_request     | address
            /v1/jobs/%ff         |                                     | 400 | bad_request     | address
            /v1/jobs/x/logs      |                                     | 404 | no_such_job     | x
            /v1/jobs?state=done  |                                     | 400 | invalid_field   | queued
            /v1/jobs?status=x    |                                     | 400 | unknown_field   | status
            /v1/jobs?user=%00    |                                     | 400 | invalid_field   | user
            /v1/jobs?cursor=x    |                                     | 400 | invalid_field   | cursor
            /v1/hosts?limit=0    |                                     | 400 | invalid_field   | 1 to 1000
            /v1/grid?pool=x      |                                     | 404 | no_such_pool    | x
            /v1/grid?stepMinutes=0 |                                   | 400 | invalid_field   | 1 to 60
            """)
    void aRefusalIsAProblemThatNamesItsCause(String path, String body, int status, String code, String detail)
            throws Exception {
        HttpResponse<String> reply = body == null ? user.get(path) : user.post(path, body);
        assertThat(reply.statusCode()).isEqualTo(status);
        assertThat(reply.headers().firstValue("Content-Type")).contains("application/problem+json");
        assertThat(json(reply).get("code").asString()).isEqualTo(code);
        assertThat(json(reply).get("detail").asString()).contains(detail);
    }

    @Test
    void jsonThatCurlCallsAFormIsStillRead() throws Exception {
        HttpResponse<String> reply = user.post(
                "/v1/jobs",
                "{\"command\": [\"echo\", \"a=b&c\"]}",
                "Content-Type",
                "application/x-www-form-urlencoded");
        assertThat(user.client()
                        .logs(user.awaitEnd(json(reply).get("id").asString()).id()))
                .isEqualTo("a=b&c\n");
    }

    @Test
    void theCommandSubmitsWaitsAndPrintsTheLog() throws IOException {
        String id = stack.weft("submit", "--gpus", "2", "sh", "-c", "echo on $WEFT_GPU_COUNT; exit 4")
                .awaitOutput("(?m)^job-\\w{12}$");
        assertThat(stack.weft("wait", id).awaitExit()).isEqualTo(1);
        Jvm logs = stack.weft("logs", id);
        assertThat(logs.awaitExit()).isZero();
        assertThat(logs.said()).isEqualTo("on 2\n");
    }

    @Test
    void aSecondStackOnTheSameFolderIsRefusedInOneLine() throws IOException {
        Jvm second = stack.weft("up", "--port", "0");
        assertThat(second.awaitExit()).isNotZero();
        assertThat(second.said()).hasLineCount(1).contains("already");
    }
}
