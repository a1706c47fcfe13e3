package dev.weft.admission.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.json.Json;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JobRowTest {
    private final JobRow row = new JobRow(new JobSubmitted("default", "j", "u", null, Instant.EPOCH, spec()), null);

    private static JobSpec spec() {
        return JobRequest.read(Json.MAPPER.readTree("{\"command\": [\"true\"], \"gpuIds\": \"uuid\"}"), "default")
                .spec();
    }

    private JobState after(long revision, JobState state) {
        row.record(new JobChanged("default", "j", revision, state, null, List.of(), 0));
        return row.view().state();
    }

    @Test
    void aRetryFindsAJobThatWasStoredUnderTheOldDefaultOfGpuIds() {
        JobSpec today = Json.read(Json.write(spec()).replace("\"uuid\"", "\"index\""), JobSpec.class);
        var retry = new JobRequest(today, false, List.of(), List.of(), List.of(), null);
        var storedToday = new JobSubmitted("default", "j", "u", null, Instant.EPOCH, spec(), null, false);

        assertThat(row.wasAsked(retry)).isTrue();
        assertThat(new JobRow(storedToday, null).wasAsked(retry)).isFalse();
    }

    @Test
    void aRetryFindsItsJobThoughARelativeDeadlineHasMovedOn() {
        JobSpec lastNight = withDeadline("2020-01-01T07:00:00Z").spec();
        var stored =
                new JobRow(new JobSubmitted("default", "j", "u", null, Instant.EPOCH, lastNight, null, false), "k");

        assertThat(stored.wasAsked(withDeadline("07:00 Europe/Oslo"))).isTrue();
        assertThat(stored.wasAsked(withDeadline("+8h"))).isTrue();
        assertThat(stored.wasAsked(withDeadline("2020-01-01T08:00+01:00"))).isTrue();
        assertThat(stored.wasAsked(withDeadline("2020-01-02T07:00Z"))).isFalse();
        assertThat(row.wasAsked(withDeadline("+8h"))).as("a job without one").isFalse();
    }

    @Test
    void aSucceededCleanUpYieldsItsKeyOnlyWhenItsDependenciesWereReplaced() {
        var cleanUp = new JobRow(new JobSubmitted("default", "z", "u", null, Instant.EPOCH, spec()), "k");
        cleanUp.rememberAsked(afterAny("a", "b"));
        cleanUp.yieldKeyTo("unended", afterAny("a", "b2"));
        cleanUp.record(new JobChanged("default", "z", 1, JobState.SUCCEEDED, null, List.of(), 0));
        cleanUp.yieldKeyTo("same", afterAny("b", "a"));
        cleanUp.yieldKeyTo("added", afterAny("a", "b", "c"));
        assertThat(cleanUp.idempotencyKey).isEqualTo("k");

        cleanUp.yieldKeyTo("replaced", afterAny("a", "b2"));
        assertThat(cleanUp.idempotencyKey).isNull();
    }

    private static JobRequest afterAny(String... ids) {
        return new JobRequest(spec(), false, List.of(), List.of(), List.of(ids), null);
    }

    private static JobRequest withDeadline(String finishBy) {
        return JobRequest.read(
                Json.MAPPER.valueToTree(Map.of("command", List.of("true"), "finishBy", finishBy)), "default");
    }

    @Test
    void aRepeatedOrLateChangeTakesNothingBack() {
        assertThat(after(3, JobState.SUCCEEDED)).isEqualTo(JobState.SUCCEEDED);
        assertThat(after(2, JobState.RUNNING)).isEqualTo(JobState.SUCCEEDED);
        assertThat(row.cancel(HeldReasons.CANCELLED)).isEmpty();
    }

    @Test
    void aCancelledJobIsStoppingUntilTheAllocatorEndsIt() {
        assertThat(row.cancel(HeldReasons.CANCELLED)).isPresent();
        assertThat(after(1, JobState.RUNNING)).isEqualTo(JobState.STOPPING);
        assertThat(row.cancel(HeldReasons.CANCELLED)).as("sent again").isPresent();
        assertThat(after(2, JobState.CANCELLED)).isEqualTo(JobState.CANCELLED);
    }

    @Test
    void aHeldJobIsReleasedWithItsAccountItsIndexAndItsLatestPriority() {
        var account = new RunAs(1001, List.of(2000));
        row.join(new JobArray("a", 4, null, 3, null));
        row.hold(account, null);
        assertThat(row.prioritize(9)).isEmpty();

        JobSubmitted released = row.release(Instant.MAX).orElseThrow();

        assertThat(released.submittedAt()).isEqualTo(Instant.EPOCH);
        assertThat(released.readyAt()).isEqualTo(Instant.MAX);
        assertThat(released.runAs()).isEqualTo(account);
        assertThat(released.spec().policy().priority()).isEqualTo(9);
        assertThat(released.spec().launch().env()).containsEntry("WEFT_ARRAY_INDEX", "3");
        assertThat(row.view().spec().launch().env()).isEmpty();
    }

    @Test
    void theAllocatorHearsOfAHeldJobsPriorityAndCancellationOnceItKnowsTheJob() {
        row.hold(null, null);
        JobHeld first = row.announce(List.of("other"), false);
        assertThat(row.isAnnouncementDue()).isFalse();

        assertThat(row.prioritize(9)).isEmpty();
        assertThat(row.isAnnouncementDue()).isTrue();
        JobHeld second = row.announce(List.of("other"), false);

        assertThat(second.revision()).isGreaterThan(first.revision());
        assertThat(second.job().spec().policy().priority()).isEqualTo(9);
        assertThat(row.cancel(HeldReasons.CANCELLED)).isPresent();
        assertThat(row.state()).isEqualTo(JobState.CANCELLED);
    }

    @Test
    void aJobThatIsCancelledBeforeItsAnnouncementNeedsNoMessage() {
        row.hold(null, null);

        assertThat(row.cancel(HeldReasons.CANCELLED)).isEmpty();
        assertThat(row.isAnnouncementDue()).isFalse();
    }

    @Test
    void anArrayEndsOnlyWithItsLastJobAndFailsIfOneDid() {
        row.join(new JobArray("j", 3, null, null, null));
        row.record(new ArrayStateCounts(Map.of(JobState.QUEUED, 2, JobState.CANCELLED, 1)));
        assertThat(row.state()).isEqualTo(JobState.QUEUED);
        row.record(new ArrayStateCounts(Map.of(JobState.QUEUED, 1, JobState.FAILED, 1, JobState.CANCELLED, 1)));
        assertThat(row.state()).isEqualTo(JobState.RUNNING);
        row.record(new ArrayStateCounts(Map.of(JobState.SUCCEEDED, 1, JobState.FAILED, 1, JobState.CANCELLED, 1)));
        assertThat(row.state()).isEqualTo(JobState.FAILED);
        assertThat(row.reason().message()).isEqualTo("of its 3 jobs: 1 succeeded, 1 failed, 1 cancelled");
    }

    @Test
    void attemptsAreKeptThoughEachChangeCarriesOnlyTheLatest() {
        row.record(new JobChanged(
                "default", "j", 1, JobState.RUNNING, null, List.of(attempt(1, Outcome.LOST), attempt(2, null)), 0));
        row.record(new JobChanged(
                "default", "j", 2, JobState.RUNNING, null, List.of(attempt(2, Outcome.FAILED), attempt(3, null)), 0));

        assertThat(row.view().attempts())
                .extracting(Attempt::outcome)
                .containsExactly(Outcome.LOST, Outcome.FAILED, null);
    }

    @Test
    void aChangeThatWasOvertakenStillAddsItsEndedAttempts() {
        row.record(new JobChanged(
                "default", "j", 2, JobState.RUNNING, null, List.of(attempt(2, Outcome.FAILED), attempt(3, null)), 0));
        row.record(new JobChanged(
                "default", "j", 1, JobState.RUNNING, null, List.of(attempt(1, Outcome.LOST), attempt(2, null)), 0));

        assertThat(row.view().attempts())
                .extracting(Attempt::outcome)
                .containsExactly(Outcome.LOST, Outcome.FAILED, null);
    }

    private static Attempt attempt(int number, Outcome outcome) {
        return new Attempt(
                number, List.of("h"), List.of("g"), null, null, null, outcome, null, null, null, List.of(), null);
    }
}
