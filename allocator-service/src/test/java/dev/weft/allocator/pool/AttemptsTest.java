package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import dev.weft.allocator.pool.jobs.JobHistory;
import dev.weft.allocator.pool.jobs.RetryRules;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.jobs.Telemetry;
import dev.weft.contracts.json.Json;
import dev.weft.scheduling.pool.EarlierAttempts;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

/** Retries, failed launches and spot jobs. */
class AttemptsTest {
    private static final Duration PAST_BACK_OFF = Duration.ofSeconds(40);
    private static final String SAVING_SPOT = "'gpus': 2, 'class': 'spot', 'checkpoint': {'mode': 'cooperative'}";

    private final TestPool pool = new TestPool();
    private final TestHost a = pool.addHost("a", 2);

    @Test
    void aFailedJobBacksOffForLongerEachTimeUntilItsRetriesAreSpent() {
        pool.submit("job", "'retries': 2");
        a.apply().end("job", Outcome.FAILED, 3);
        assertThat(pool.live("job").reason().message()).startsWith("attempt 1: exited with code 3 on a; the next try");
        assertThat(pool.takeOver().receive(a.report()).assigned("a")).isEmpty();

        pool.pass(Duration.ofSeconds(2));
        a.apply().end("job", Outcome.FAILED, 4);
        assertThat(pool.pass(Duration.ofSeconds(2)).state("job")).isEqualTo(JobState.QUEUED);
        pool.pass(Duration.ofSeconds(2));
        a.apply().end("job", Outcome.FAILED, 5);

        assertThat(pool.state("job")).isEqualTo(JobState.FAILED);
        assertThat(pool.latest("job"))
                .extracting(Attempt::number, Attempt::exitCode)
                .containsExactly(3, 5);
        assertThat(pool.status("job").gpuHours()).as("the last attempt's alone").isCloseTo(1 / 3600.0, within(1e-9));
    }

    @ParameterizedTest
    @CsvSource({"TIMED_OUT, FAILED", "SHUT_DOWN, FAILED", "LOST, QUEUED", "FAILED, QUEUED"})
    void onlyFailuresAndLossesAreRetried(Outcome outcome, JobState then) {
        pool.submit("job", "'retries': 1");
        a.apply().end("job", outcome, 1);

        assertThat(pool.state("job")).isEqualTo(then);
    }

    @ParameterizedTest
    @CsvSource({"FAILED, true", "LOST, true", "PREEMPTED, false"})
    void aHostOnWhichARunFailedIsRememberedAndNotBarred(Outcome outcome, boolean remembered) {
        pool.submit("job", "'retries': 1");
        a.apply().end("job", outcome, 1);

        pool.takeOver().receive(a.report()).pass(PAST_BACK_OFF);

        assertThat(pool.stored("job").history().failedHosts()).isEqualTo(remembered ? Set.of("a") : Set.of());
        assertThat(pool.assigned("a")).containsExactly("job");
    }

    @Test
    void ofAJobOnTwoHostsOnlyTheOneThatFailedIsRememberedAndLaterAttemptsAddTheirs() {
        TestHost b = pool.addHost("b", 2);
        pool.submit("wide", "'gpus': 4, 'retries': 2");
        a.apply();
        b.apply().end("wide", Outcome.FAILED, 1);
        a.apply().end("wide", Outcome.CANCELLED, 143);
        assertThat(pool.stored("wide").history().failedHosts()).containsExactly("b");

        pool.pass(PAST_BACK_OFF);
        b.apply();
        a.apply().end("wide", Outcome.FAILED, 1);
        b.apply().end("wide", Outcome.CANCELLED, 143);
        assertThat(pool.stored("wide").history().failedHosts()).containsExactlyInAnyOrder("a", "b");
    }

    @Test
    void onlyTheLatestFailedHostsAreKept() {
        ObjectNode stored = Json.MAPPER.valueToTree(JobHistory.none(Instant.EPOCH));
        stored.remove("failedOn");
        JobHistory history = Json.read(stored.toString(), JobHistory.class);
        assertThat(history.failedHosts()).isEmpty();

        for (int host = 0; host < 40; host++) {
            stored.set("failedOn", Json.MAPPER.valueToTree(history.failedOnAnd("h" + host)));
            history = Json.read(stored.toString(), JobHistory.class);
        }

        assertThat(history.failedHosts()).hasSize(16).contains("h24", "h39");
    }

    @Test
    void aCancellationEndsAJobThatIsBackingOff() {
        pool.submit("job", "'retries': 1");
        a.apply().end("job", Outcome.FAILED, 3);

        assertThat(pool.cancel("job").pass(PAST_BACK_OFF).state("job")).isEqualTo(JobState.CANCELLED);
        assertThat(pool.assigned("a")).isEmpty();
    }

    @Test
    void aJobOfThreeHostsStartsWholeAndIsRetriedWholeWhenOneMemberCannotStart() {
        pool.submit("first", 2);
        TestHost b = pool.addHost("b", 2);
        TestHost c = pool.addHost("c", 2);
        assertThat(pool.submit("wide", 6).assigned("b")).isEmpty();

        a.apply().end("first", Outcome.SUCCEEDED, 0);
        a.apply();
        b.apply();
        c.failLaunch("wide", Blame.JOB, "the pull timed out");
        assertThat(List.of("a", "b")).allMatch(host -> pool.assigned(host).equals(List.of("wide stop")));
        a.apply().end("wide", Outcome.CANCELLED, 143);
        assertThat(pool.pass(PAST_BACK_OFF).state("wide")).isEqualTo(JobState.STOPPING);
        b.apply().end("wide", Outcome.CANCELLED, 143);

        assertThat(pool.pass(PAST_BACK_OFF).status("wide").attempts())
                .extracting(Attempt::outcome, Attempt::hosts)
                .containsExactly(
                        tuple(Outcome.LAUNCH_FAILED, List.of("a", "b", "c")), tuple(null, List.of("a", "b", "c")));
    }

    @Test
    void aHostThatFailsALaunchIsTakenOutWithItsErrorAndTheJobGoesElsewhere() {
        pool.submit("job", 1);
        var unused = pool.addHost("b", 2);
        a.failLaunch("job", Blame.HOST, "No space left on device");

        assertThat(pool.pass(PAST_BACK_OFF).latest("job").hosts()).containsExactly("b");
        assertThat(pool.takeOver().host("a").state()).isEqualTo(HostView.State.FAULTY);
        assertThat(pool.host("a").reason()).startsWith("No space left on device");
        assertThat(pool.order("a", HostOrder.Action.RESUME).host("a").state()).isEqualTo(HostView.State.READY);
    }

    @Test
    void aFaultyHostIsTriedAgainAfterACoolOffThatGrows() {
        pool.submit("job", 1);
        a.failLaunch("job", Blame.HOST, "disk");
        assertThat(pool.pass(PAST_BACK_OFF).live("job").reason().message())
                .contains("out of use", "could not start on a: disk");

        pool.pass(PAST_BACK_OFF);
        a.failLaunch("job", Blame.HOST, "disk");

        assertThat(pool.pass(Duration.ofSeconds(119)).state("job")).isEqualTo(JobState.QUEUED);
        assertThat(pool.pass(Duration.ofSeconds(1)).state("job")).isEqualTo(JobState.STARTING);
    }

    @Test
    void aMissingImageFailsTheJobAfterAFewTriesAndBlamesNoHost() {
        pool.submit("job", 1);
        Map<String, TestHost> hosts = Map.of("a", a, "b", pool.addHost("b", 2));
        List<String> tried = new ArrayList<>();
        for (int i = 0; i < RetryRules.LAUNCHES_BY_JOB; i++) {
            tried.addAll(pool.pass(PAST_BACK_OFF).latest("job").hosts());
            hosts.get(tried.get(i)).failLaunch("job", Blame.JOB, "no such image");
        }

        assertThat(tried).startsWith("a", "b");
        assertThat(pool.status("job").reason().message()).endsWith("no such image");
        assertThat(pool.state("job")).isEqualTo(JobState.FAILED);
        assertThat(pool.queries().hosts()).allMatch(host -> host.state() == HostView.State.READY);
    }

    @Test
    void aLaunchThatNoOtherTryCanMendFailsAtOnce() {
        pool.submit("job", "'retries': 3");
        a.failLaunch("job", Blame.JOB_FOR_GOOD, "no such command");

        assertThat(pool.state("job")).isEqualTo(JobState.FAILED);
    }

    @Test
    void aStoppedSpotJobKeepsItsAgeItsWorkAndItsSaveTimeOverARestart() {
        pool.submit("first", 2).submit("spot", SAVING_SPOT).pass(Duration.ofHours(1));
        a.apply().end("first", Outcome.SUCCEEDED, 0);
        a.apply();
        pool.pass(Duration.ofHours(1)).submit("urgent", "'gpus': 2, 'priority': 10");
        pool.takeOver().receive(a.report());
        assertThat(pool.set("a").attempts())
                .extracting(AssignmentSet.Assignment::stop)
                .containsExactly(Outcome.PREEMPTED);

        a.apply().save("spot", 1, Duration.ofSeconds(7));
        a.end("spot", Outcome.PREEMPTED, 143);
        assertThat(pool.assigned("a")).containsExactly("urgent");
        assertThat(pool.latest("spot").detail()).contains("urgent");
        EarlierAttempts past =
                pool.takeOver().stored("spot").forScheduler(Set.of()).past();
        assertThat(past.waited()).isEqualTo(Duration.ofSeconds(3601));
        assertThat(past.gpuHoursDone()).isCloseTo(2, within(0.01));
        assertThat(past.saveTime()).isEqualTo(Duration.ofSeconds(7));

        a.apply().end("urgent", Outcome.SUCCEEDED, 0);
        a.apply();
        pool.pass(Duration.ofHours(2));
        a.end("spot", Outcome.SUCCEEDED, 0);
        assertThat(pool.status("spot").gpuHours()).isCloseTo(6, within(0.01));
    }

    @Test
    void aSpotJobThatIsCancelledWhileItIsBeingStoppedEnds() {
        pool.submit("spot", SAVING_SPOT);
        a.apply();
        pool.drain("a", Duration.ZERO, null);
        assertThat(pool.status("spot").reason().code()).isEqualTo("preempted");

        pool.cancel("spot");
        a.apply().end("spot", Outcome.PREEMPTED, 143);

        assertThat(pool.state("spot")).isEqualTo(JobState.CANCELLED);
    }

    @Test
    void aMemberThatCrashesBecauseAnotherWasStoppedCostsNoRetry() {
        TestHost b = pool.addHost("b", 2);
        pool.submit("wide", "'gpus': 4, 'class': 'spot', 'checkpoint': {'mode': 'none'}");
        a.apply();
        b.apply();
        pool.drain("a", Duration.ZERO, null);

        b.end("wide", Outcome.FAILED, 1);
        a.apply().end("wide", Outcome.PREEMPTED, 143);

        assertThat(pool.state("wide")).isEqualTo(JobState.QUEUED);
    }

    @Test
    void aLostSpotJobIsQueuedAgainAndItsOldAttemptIsUnwantedWork() {
        pool.submit("spot", "'class': 'spot', 'checkpoint': {'mode': 'none'}");
        a.apply();
        assertThat(pool.passSilently(TestPool.SILENCE_LIMITS.lostAfter())
                        .host("a")
                        .state())
                .isEqualTo(HostView.State.LOST);

        assertThat(pool.receive(a.report()).latest("spot"))
                .extracting(Attempt::number, Attempt::gpus)
                .containsExactly(2, List.of("a1"));
        assertThat(pool.receive(a.report()).submit("other", 1).state("other")).isEqualTo(JobState.QUEUED);
    }

    @Test
    void theCheckpointIntervalIsTheOwnersOrFollowsTheMeasuredSave() {
        pool.submit("chosen", "'checkpoint': {'mode': 'cooperative'}")
                .submit("owners", "'checkpoint': {'mode': 'cooperative', 'interval': 'PT7M'}");
        Duration guessed = pool.latest("chosen").checkpointInterval();

        a.apply().save("owners", 1, Duration.ofSeconds(1));
        a.save("chosen", 1, Duration.ofSeconds(1));

        Duration measured = pool.latest("chosen").checkpointInterval();
        assertThat(measured).isLessThan(guessed.dividedBy(4));
        assertThat(pool.set("a").attempts())
                .extracting(attempt -> attempt.checkpoints().every())
                .containsExactly(measured, Duration.ofMinutes(7));
    }

    @Test
    void progressAndTelemetryAreLiveAndOnlyTheLastTelemetryIsWritten() {
        pool.submit("job", 2);
        a.prepare("job", "pulling t:1, 40%");
        assertThat(pool.live("job").reason()).isEqualTo(new Reason("preparing", "pulling t:1, 40% on a"));

        a.change("job", "startedAt", Instant.EPOCH);
        var use = new Telemetry("a", 50, 48.0, 900, null, null, List.of("a1"), List.of(), null, null, null);
        a.change("job", "telemetry", use);
        assertThat(pool.lastWrites.isEmpty()).isTrue();
        assertThat(pool.live("job").attempt().telemetry()).containsExactly(use);

        a.end("job", Outcome.SUCCEEDED, 0);
        assertThat(pool.latest("job").telemetry()).containsExactly(use);
    }

    @Test
    void aLostSpotJobGoesBeforeThoseThatWereQueuedAfterIt() {
        String spot = "'gpus': 2, 'class': 'spot', 'checkpoint': {'mode': 'none'}";
        pool.submit("early", spot).submit("has-claimed", spot).submit("later", spot);
        a.apply().forgetWork();
        pool.receive(a.report()).takeOver();

        assertThat(pool.assigned("a"))
                .as("a claim binds only the jobs that came after it")
                .containsExactly("early");

        a.apply().forgetWork();
        assertThat(pool.receive(a.report()).live("early").reason().code())
                .as("lost twice running")
                .isEqualTo("backing_off");
    }

    @Test
    void aRetryPrefersAHostThatItHasNotFailedOn() {
        TestHost b = pool.addHost("b", 2);
        pool.submit("job", "'retries': 2");

        a.apply().end("job", Outcome.FAILED, 1);
        assertThat(pool.pass(PAST_BACK_OFF).latest("job").hosts()).containsExactly("b");

        b.apply().end("job", Outcome.FAILED, 1);
        assertThat(pool.pass(PAST_BACK_OFF).pass(PAST_BACK_OFF).state("job"))
                .as("with no other host left")
                .isEqualTo(JobState.STARTING);
    }
}
