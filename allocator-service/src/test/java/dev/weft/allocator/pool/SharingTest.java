package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.allocator.pool.queries.GridQuery;
import dev.weft.contracts.api.LiveJobStatus;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.DryRun;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.StoredSchedulerState;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Queues' rules, what is remembered of their use, and what waiting jobs are told. */
class SharingTest {
    private static final String SPOT = "'class': 'spot', 'checkpoint': {'mode': 'none'}, ";

    private final TestPool pool = new TestPool();
    private final TestHost host = pool.addHost("a", 8);

    private void rule(long revision, PoolRules.Share... queues) {
        pool.pool.apply(new PoolRules("p", revision, false, 0, List.of(queues)));
        pool.cycle();
    }

    private static PoolRules.Share capped(String queue, int gpus) {
        return new PoolRules.Share(queue, 0, gpus, null, 1, Duration.ZERO, true);
    }

    private void restart() {
        pool.takeOver();
        host.apply();
        pool.passSilently(Duration.ZERO);
    }

    @Test
    void aCapSurvivesARestartAndALateRepeatOfOlderRules() {
        rule(2, capped("default", 2));
        restart();
        rule(1, capped("default", 8));

        pool.submit("first", 2).submit("second", 1);

        assertThat(pool.live("second").reason().code()).isEqualTo("queue_cap");
        rule(3);
        assertThat(pool.assigned("a")).containsExactlyInAnyOrder("first", "second");
    }

    @Test
    void theQueueThatHasHadMoreStillGoesSecondAfterARestart() {
        pool.submit("long", "'queue': 'greedy', 'gpus': 8");
        host.apply();
        pool.pass(Duration.ofHours(10));
        host.end("long", Outcome.SUCCEEDED, 0);
        pool.submit("filler", 7).submit("blocker", 1);
        host.apply();
        pool.submit("again", "'queue': 'greedy'").submit("fresh", "'queue': 'modest'");

        restart();
        host.end("blocker", Outcome.SUCCEEDED, 0);

        assertThat(pool.assigned("a")).containsExactlyInAnyOrder("filler", "fresh");
    }

    @Test
    void aStoppedJobIsStillOlderThanThoseQueuedAfterItAfterARestart() {
        pool.submit("filler", 7).submit("stopped", SPOT + "'priority': 1");
        host.apply();
        pool.submit("later", SPOT + "'priority': 1").submit("urgent", "'priority': 10");
        host.apply().end("stopped", Outcome.PREEMPTED, 143);
        host.apply();

        restart();
        host.end("urgent", Outcome.SUCCEEDED, 0);

        assertThat(pool.assigned("a")).containsExactlyInAnyOrder("filler", "stopped");
    }

    @Test
    void aJobThatFitsSaysThatANewLeaderAwaitsItsHosts() {
        pool.takeOver().submit("small", 1);

        assertThat(pool.live("small").reason().code()).isEqualTo("recovering");
    }

    @Test
    void aDryRunSaysWhatTheJobIsThenToldAndChangesNothing() {
        pool.submit("running", "'gpus': 6, 'gpuHours': 12");
        host.apply();
        JobSubmitted narrow = pool.submission("narrow", "'gpus': 2");
        JobSubmitted wide = pool.submission("wide", "'gpus': 4");

        assertThat(dryRun(narrow))
                .isEqualTo(new LiveJobStatus(
                        "narrow", JobState.QUEUED, null, narrow.submittedAt(), narrow.submittedAt(), null, null));
        LiveJobStatus told = dryRun(wide);

        assertThat(pool.cycle().lastWrites.isEmpty()).isTrue();
        assertThat(told.reason().message()).contains("needs 4 GPUs", "running");
        assertThat(told.expectedStart()).isBetween(Instant.EPOCH.plusSeconds(7100), Instant.EPOCH.plusSeconds(7300));
        pool.pool.submit(wide);
        assertThat(pool.cycle().live("wide")).isEqualTo(told);
    }

    private LiveJobStatus dryRun(JobSubmitted job) {
        return pool.queries()
                .dryRun(new DryRun.Question(job, Estimate.fallback(job.spec()), null, List.of()))
                .get();
    }

    @Test
    void everyJobOfTenThousandHasAReasonAndAStartThoughThePoolMovesOnMeanwhile() {
        List<String> ids = IntStream.range(0, 10_000).mapToObj(job -> "j" + job).toList();
        ids.forEach(id -> pool.pool.submit(pool.submission(id, "'gpuHours': 1")));
        var answer = pool.cycle().queries().now(ids);

        pool.cancel("j9999");

        List<LiveJobStatus> waiting = answer.get().stream()
                .filter(job -> job.state() == JobState.QUEUED)
                .toList();
        assertThat(waiting)
                .hasSize(10_000 - 8)
                .allMatch(job -> job.reason().code().equals("hosts_full") && job.expectedStart() != null);
        Instant last = waiting.get(waiting.size() - 1).expectedStart();
        assertThat(Duration.between(pool.live("j8").expectedStart(), last).toHours())
                .isBetween(1240L, 1260L);
    }

    @Test
    void aJobThatJoinsALongQueueTakesItsNeighboursStartWithoutANewProjection() {
        IntStream.range(0, 3000).forEach(job -> pool.pool.submit(pool.submission("j" + job, "'gpuHours': 1")));
        // The grid waits for the projection.
        assertThat(pool.cycle()
                        .queries()
                        .grid(new GridQuery(60, Duration.ZERO, false))
                        .get()
                        .jobs())
                .isNotEmpty();

        pool.pool.submit(pool.submission("urgent", "'gpuHours': 1, 'priority': 9"));
        pool.pool.submit(pool.submission("long", "'gpuHours': 2"));
        pool.cycle();

        assertThat(pool.live("urgent").expectedStart())
                .isNotNull()
                .isEqualTo(pool.live("j8").expectedStart());
        assertThat(pool.live("long").expectedStart())
                .isNotNull()
                .isEqualTo(pool.live("j2999").expectedStart());
        assertThat(pool.live("long").reason().code()).isEqualTo("hosts_full");
    }

    @Test
    void aSecondUsersJobsAreNext() {
        annFillsTheQueueAndThenBobComes();

        IntStream.range(0, 3).forEach(job -> host.apply().end("a" + job, Outcome.SUCCEEDED, 0));

        assertThat(pool.assigned("a")).hasSize(8).contains("b0", "b1", "b2");
    }

    @Test
    void theReasonSaysWhoseTurnItIs() {
        annFillsTheQueueAndThenBobComes();

        assertThat(pool.live("a8").reason().message()).contains("cap of 8", "user bob's turn");
    }

    private void annFillsTheQueueAndThenBobComes() {
        rule(1, capped("default", 8));
        IntStream.range(0, 200).forEach(job -> pool.submitAs("ann", "a" + job, ""));
        host.apply();
        IntStream.range(0, 3).forEach(job -> pool.submitAs("bob", "b" + job, ""));
    }

    @Test
    void aUserIsHeldToTheirCapWhileOthersRun() {
        rule(1, new PoolRules.Share("default", 0, null, 2, 1, Duration.ZERO, true));

        pool.submitAs("ann", "first", "'gpus': 2").submitAs("ann", "second", "").submitAs("bob", "other", "'gpus': 2");

        assertThat(pool.assigned("a")).containsExactlyInAnyOrder("first", "other");
        assertThat(pool.live("second").reason().code()).isEqualTo("user_cap");
        host.apply().end("first", Outcome.SUCCEEDED, 0);
        assertThat(pool.assigned("a")).containsExactlyInAnyOrder("second", "other");
    }

    @Test
    void theLatestStartFollowsTheWholeCurveOfTheJobAhead() {
        pool.submit("running", 8).submit("waiting", 8);
        List<Double> curve = List.of(1.0, 2.0, 4.0, 8.0, 16.0, 80.0, 160.0, 320.0, 640.0);
        pool.pool.estimate("running", new JobForecast(new Estimate(8, 9, Estimate.Basis.NAME_HISTORY), curve, 0));
        pool.cycle();

        restart();

        LiveJobStatus waiting = pool.live("waiting");
        assertThat(waiting.expectedStart())
                .isCloseTo(Instant.EPOCH.plus(Duration.ofHours(1)), within(1, ChronoUnit.MINUTES));
        assertThat(waiting.latestStart()).isAfter(Instant.EPOCH.plus(Duration.ofHours(5)));
    }

    @Test
    void anEstimateStandsInForACurveThatIsMalformed() {
        pool.submit("running", 8).submit("waiting", 8);
        Stream<List<Double>> curves = Stream.of(
                List.of(),
                List.of(1.0, 2.0),
                List.of(9.0, 8.0, 7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0),
                Collections.nCopies(9, Double.NaN),
                Collections.nCopies(9, Double.POSITIVE_INFINITY),
                Collections.nCopies(9, Double.MAX_VALUE),
                Collections.nCopies(9, -1.0),
                Collections.nCopies(9, null));

        assertThat(curves).allSatisfy(curve -> {
            pool.pool.estimate("running", new JobForecast(new Estimate(8, 8, Estimate.Basis.OWNER), curve, 0));
            assertThat(pool.cycle().live("waiting").expectedStart())
                    .isCloseTo(Instant.EPOCH.plus(Duration.ofHours(1)), within(1, ChronoUnit.MINUTES));
        });
    }

    @Test
    void theMemoryThatTheFirstReleaseStoredOpens() {
        pool.submit("running", 4).submit("wide", 8);
        String stored = """
        {"claims": [{"job": {"value": "wide"}, "block": {"parts": [{"host": 0, "gpus": 255}]},
                     "kept": {"parts": [{"host": 0, "gpus": 255}]}, "since": "1970-01-01T00:00:00Z", "borrowers": []}],
         "promises": [], "usage": {"default": {"gpuHours": 7.0, "at": "1970-01-01T00:00:02Z"}}}""";

        pool.takeOver(Json.read(stored, StoredSchedulerState.class));
        host.apply();

        assertThat(pool.submit("narrow", "'gpuHours': 1000")
                        .live("narrow")
                        .reason()
                        .code())
                .isEqualTo("claimed");
        assertThat(pool.memory().claims()).extracting(Claim::since).containsExactly(Instant.EPOCH);
        assertThat(pool.memory().usage().get("default").gpuHours()).isEqualTo(7);
    }
}
