package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.GpuTimeMeasured;
import dev.weft.contracts.bus.JobWarned;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.jobs.GpuTime;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.jobs.Telemetry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StalledJobsTest {
    private final TestPool pool = new TestPool();
    private final TestHost a = pool.addHost("a", 2);

    @Test
    void anIdleJobIsWarnedAtHalfItsTimeoutAndFailsAtTheWholeThoughItExitsWithZero() {
        start("'gpus': 2, 'idleTimeout': 'PT1H'");
        pool.submit("next", 2);

        idle(a, 29);
        assertThat(pool.lastWrites.isEmpty()).isTrue();
        assertThat(pool.live("job").attempt().idleFor()).hasMinutes(29);
        idle(a, 30);
        assertThat(pool.status("job").reason().code()).isEqualTo("idle");
        idle(a, 59);
        assertThat(pool.lastWrites.isEmpty()).isTrue();
        idle(a, 60);

        assertThat(pool.state("job")).isEqualTo(JobState.STOPPING);
        assertThat(pool.set("a").attempts().get(0).stop()).isEqualTo(Outcome.PREEMPTED);
        a.apply().end("job", Outcome.PREEMPTED, 0);
        assertThat(pool.state("job")).isEqualTo(JobState.FAILED);
        assertThat(pool.latest("job").outcome()).isEqualTo(Outcome.FAILED);
        assertThat(pool.status("job").reason())
                .isEqualTo(new Reason("idle_timeout", "stopped because its GPUs were idle for its idleTimeout of 1h"));
        assertThat(pool.assigned("a")).containsExactly("next");
    }

    @Test
    void workThatResumesClearsTheWarningButTheSaveBeforeAStopDoesNot() {
        start("'idleTimeout': 'PT1H'");
        idle(a, 40);
        report(a, null, null);
        assertThat(pool.live("job").reason()).isNull();

        idle(a, 30);
        idle(a, 60);
        report(a, null, null);
        pool.takeOver();
        report(a, null, null);

        assertThat(Message.among(pool.sent, JobWarned.class))
                .extracting(JobWarned::cause)
                .hasSize(2)
                .doesNotHaveDuplicates();
        assertThat(pool.assigned("a")).containsExactly("job stop");
        assertThat(pool.live("job").reason().code()).isEqualTo("idle_timeout");
    }

    @Test
    void aWarningSurvivesANewLeaderAndALateOneStillGivesNotice() {
        start("'idleTimeout': 'PT1H'");
        idle(a, 100);
        pool.takeOver();
        idle(a, 129);
        assertThat(pool.state("job")).isEqualTo(JobState.RUNNING);

        idle(a, 130);
        assertThat(Message.among(pool.sent, JobWarned.class)).hasSize(1);
        assertThat(pool.state("job")).isEqualTo(JobState.STOPPING);
    }

    @Test
    void aStopUsesUpARetryEvenForASpotJob() {
        start("'noOutputTimeout': 'PT1H', 'retries': 1, 'class': 'spot', 'checkpoint': {'mode': 'none'}");
        for (JobState after : List.of(JobState.QUEUED, JobState.FAILED)) {
            pool.pass(Duration.ofMinutes(1));
            a.apply();
            assertThat(pool.live("job").reason()).isNull();
            report(a, null, Duration.ofMinutes(30));
            report(a, null, Duration.ofMinutes(60));
            a.apply().end("job", Outcome.PREEMPTED, 143);
            assertThat(pool.state("job")).isEqualTo(after);
        }
        assertThat(pool.status("job").reason().code()).isEqualTo("no_output_timeout");
    }

    @Test
    void aJobThatFinishesBeforeTheStopReachesItHasSucceeded() {
        start("'idleTimeout': 'PT1H'");
        idle(a, 30);
        idle(a, 60);

        a.end("job", Outcome.SUCCEEDED, 0);

        assertThat(pool.state("job")).isEqualTo(JobState.SUCCEEDED);
        assertThat(pool.status("job").reason()).isNull();
    }

    @Test
    void aJobThatFailsBeforeTheStopReachesItKeepsItsOwnCause() {
        start("'idleTimeout': 'PT1H'");
        idle(a, 30);
        idle(a, 60);

        a.end("job", Outcome.FAILED, 3);

        assertThat(pool.status("job").reason()).isEqualTo(new Reason("exit_code", "exited with code 3 on a"));
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void aJobThatWasStoppedAfterTheBackupHasFailedInTheRestoredStackToo(boolean ranAtBackup, boolean endedAtRestore) {
        pool.submit("first", 2).submit("job", "'noOutputTimeout': 'PT1H'");
        a.apply();
        Runnable beforeItRan = pool.backUp();
        a.end("first", Outcome.SUCCEEDED, 0);
        a.apply();
        Runnable restore = ranAtBackup ? pool.backUp() : beforeItRan;
        report(a, null, Duration.ofMinutes(30));
        report(a, null, Duration.ofMinutes(60));
        a.apply();
        if (endedAtRestore) {
            a.end("job", Outcome.PREEMPTED, 143);
        }
        restore.run();

        a.sendHistory();
        pool.pool.recovery().haveEnded(ranAtBackup ? Set.of("first") : Set.of());
        pool.cycle();
        a.apply();
        if (!endedAtRestore) {
            a.end("job", Outcome.PREEMPTED, 143);
        }

        assertThat(pool.confirmRestore().state("job")).isEqualTo(JobState.FAILED);
        assertThat(pool.status("job").reason().code()).isEqualTo("no_output_timeout");
    }

    @Test
    void aJobOnTwoHostsIsIdleOnlyWhileBothSaySo() {
        TestHost b = pool.addHost("b", 2);
        start("'gpus': 4, 'idleTimeout': 'PT1H'");
        b.apply();

        idle(a, 500);
        assertThat(pool.queries().idleJobs())
                .as("b tells nothing, as an old executor")
                .isEmpty();
        idle(b, 30);
        assertThat(pool.live("job").reason().code()).isEqualTo("idle");

        pool.pass(Duration.ofMinutes(40));
        idle(b, 70);
        assertThat(pool.live("job").attempt().idleFor())
                .as("a has not reported since")
                .hasMinutes(30);

        idle(a, 540);
        a.apply().end("job", Outcome.PREEMPTED, 0);
        assertThat(pool.set("b").attempts().get(0).stop())
                .as("b may still be saving")
                .isEqualTo(Outcome.PREEMPTED);
        b.apply().end("job", Outcome.PREEMPTED, 0);
        assertThat(pool.state("job")).isEqualTo(JobState.FAILED);
    }

    @Test
    void aSilentHostsJobIsNotIdle() {
        start("'idleTimeout': 'PT1H'");
        idle(a, 59);

        pool.passSilently(Duration.ofMinutes(5));

        assertThat(pool.queries().idleJobs()).isEmpty();
        assertThat(pool.status("job").reason()).isNull();
    }

    @Test
    void aJobWithoutATimeoutIsListedAsIdleAndRunsOn() {
        start("'gpus': 1");
        idle(a, 5000);
        idle(a, 10_000);

        assertThat(pool.queries().idleJobs()).containsEntry("job", Duration.ofMinutes(10_000));
        assertThat(pool.state("job")).isEqualTo(JobState.RUNNING);
    }

    @Test
    void busyTimeReachesTheLedgerEveryFewMinutesAndNotWithEachHeartbeat() {
        start("'gpus': 1");
        Instant since = pool.now();
        pool.pass(Duration.ofHours(1));
        pool.sent.clear();

        for (int heartbeat = 0; heartbeat < 1800; heartbeat++) {
            pool.pass(Duration.ofSeconds(2));
            var time = new GpuTime(since, pool.now(), 3600 + 2 * heartbeat, 0);
            a.change("job", "telemetry", telemetry(null, null, time));
        }

        assertThat(Message.among(pool.sent, GpuTimeMeasured.class)).hasSize(12);
    }

    private void start(String fields) {
        pool.submit("job", fields);
        a.apply();
    }

    private static void idle(TestHost host, int minutes) {
        report(host, Duration.ofMinutes(minutes), null);
    }

    private static void report(TestHost host, Duration idleFor, Duration noOutputFor) {
        host.change("job", "telemetry", telemetry(idleFor, noOutputFor, null));
    }

    private static Telemetry telemetry(Duration idleFor, Duration noOutputFor, GpuTime time) {
        return new Telemetry("host", null, null, null, null, null, List.of(), List.of(), idleFor, noOutputFor, time);
    }
}
