package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.allocator.pool.monitoring.HostMonitor;
import dev.weft.allocator.pool.queries.GridQuery;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.HostRegistered;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.PriorityChanged;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PoolTest {
    private final TestPool pool = new TestPool();
    private final TestHost a = pool.addHost("a", 2);

    @Test
    void aJobGoesFromAssignedToEndedAndTheNextTakesItsGpusInTheSameCycle() {
        pool.submit("first", 2).submit("second", 2);
        assertThat(pool.state("first")).isEqualTo(JobState.STARTING);
        a.apply();
        assertThat(pool.state("first")).isEqualTo(JobState.RUNNING);
        a.end("first", Outcome.FAILED, 3);
        assertThat(pool.status("first").reason()).isEqualTo(new Reason("exit_code", "exited with code 3 on a"));
        assertThat(pool.status("first").attempts().get(0).gpus()).containsExactly("a0", "a1");
        assertThat(pool.assigned("a")).containsExactly("second");
    }

    @Test
    void aRenewedEstimateOutlastsAStaleRepeatAndATakeover() {
        var first = new Estimate(4, 24, Estimate.Basis.TYPE_DEFAULT);
        var renewed = new Estimate(1, 2, Estimate.Basis.NAME_HISTORY);
        pool.submit("running", 2).submit("queued", 1);
        pool.pool.estimate("queued", new JobForecast(first, null, 0));
        pool.pool.estimate("queued", new JobForecast(renewed, null, 1));
        pool.cycle().takeOver();

        pool.pool.estimate("queued", new JobForecast(first, null, 0));

        assertThat(pool.cycle().stored("queued").progress().estimate()).isEqualTo(renewed);
    }

    @Test
    void aNewPriorityKeepsTheJobsAgeAndOutlastsAStaleRepeatAndATakeover() {
        pool.submit("running", 1)
                .submit("staying", 1)
                .submit("old", "'priority': 1")
                .submit("young", "'priority': 9");
        a.apply();
        pool.pool.apply(new PriorityChanged("p", "old", 2, 9));
        pool.pool.apply(new PriorityChanged("p", "old", 1, 2));
        pool.cycle().takeOver();

        a.apply().end("running", Outcome.SUCCEEDED, 0);

        assertThat(pool.assigned("a")).containsExactlyInAnyOrder("staying", "old");
    }

    @Test
    void aHeartbeatThatChangesNothingWritesNothing() {
        pool.submit("running", 2).submit("queued", 1);
        a.apply();
        assertThat(pool.passSilently(Duration.ofSeconds(8))
                        .receive(a.report())
                        .lastWrites
                        .isEmpty())
                .isTrue();
    }

    @Test
    void aReportFromBeforeTheAssignmentFreesNothing() {
        pool.submit("first", 2).submit("second", 2).receive(a.report());
        assertThat(pool.state("first")).isEqualTo(JobState.STARTING);
        assertThat(pool.assigned("a")).containsExactly("first");
    }

    @Test
    void workThatIsMissingFromALaterReportIsLost() {
        pool.submit("job", 1);
        a.apply().forgetWork();
        assertThat(pool.receive(a.report()).status("job").attempts().get(0).outcome())
                .isEqualTo(Outcome.LOST);
    }

    @Test
    void aSetThatWasNeverAppliedIsSentAgain() {
        SetVersion lost = pool.submit("job", 1).set("a").version();
        pool.passSilently(HostMonitor.RESEND_AFTER).receive(a.report());
        assertThat(pool.set("a").version()).isGreaterThan(lost);
        assertThat(pool.assigned("a")).containsExactly("job");
    }

    @Test
    void aCancelledJobKeepsItsGpusUntilItsHostSaysThatItHasEnded() {
        pool.submit("first", 2).submit("second", 2);
        a.apply();
        assertThat(pool.cancel("first").assigned("a")).containsExactly("first stop");
        a.apply();
        assertThat(pool.state("second")).isEqualTo(JobState.QUEUED);
        a.end("first", Outcome.CANCELLED, 143);
        assertThat(pool.state("first")).isEqualTo(JobState.CANCELLED);
        assertThat(pool.state("second")).isEqualTo(JobState.STARTING);
    }

    @Test
    void aJobThatEndedBeforeItsCancellationArrivedKeepsItsResult() {
        pool.submit("job", 1);
        a.apply();
        pool.cancel("job");
        a.end("job", Outcome.SUCCEEDED, 0);
        assertThat(pool.state("job")).isEqualTo(JobState.SUCCEEDED);
    }

    @Test
    void aMultiHostJobStopsWholeAndEndsWithTheCodeOfTheMemberThatFailed() {
        TestHost b = pool.addHost("b", 2);
        pool.submit("wide", 4);
        a.apply();
        assertThat(pool.state("wide")).isEqualTo(JobState.STARTING);
        b.apply().end("wide", Outcome.FAILED, 7);
        assertThat(pool.takeOver().assigned("a")).containsExactly("wide stop");
        a.apply().end("wide", Outcome.CANCELLED, 143);
        assertThat(pool.state("wide")).isEqualTo(JobState.FAILED);
        assertThat(pool.status("wide").attempts().get(0).exitCode()).isEqualTo(7);
    }

    @Test
    void aNewLeaderPlacesNothingBeforeTheHostReportsAndDisturbsNothingThatRuns() {
        pool.submit("running", 1);
        SetVersion old = a.apply().applied;
        pool.takeOver().submit("starts", 1).submit("waits", 1);
        pool.pool.hosts().report(a.report(), false);
        assertThat(pool.cycle().assigned("a")).containsExactly("running");
        assertThat(pool.receive(a.report()).assigned("a")).containsExactly("running", "starts");
        assertThat(pool.set("a").version().epoch()).isGreaterThan(old.epoch());
        assertThat(pool.status("starts").attempts().get(0).gpus()).containsExactly("a1");
    }

    @Test
    void nothingIsPlacedOnAHostWhoseExecutorRestartsSlowlyAndItsJobRunsOn() {
        pool.submit("running", 1).receive(a.apply().report());
        pool.passSilently(TestPool.SILENCE_LIMITS.unreachableAfter())
                .submit("starts", 1)
                .submit("waits", 1);
        assertThat(pool.assigned("a")).containsExactly("running");

        assertThat(pool.receive(a.report()).assigned("a")).containsExactly("running", "starts");
        assertThat(pool.status("running").attempts()).hasSize(1);
        assertThat(pool.state("running")).isEqualTo(JobState.RUNNING);
        assertThat(pool.state("waits")).isEqualTo(JobState.QUEUED);
    }

    @Test
    void aClaimOutlastsItsLeader() {
        pool.submit("running", 1).submit("large", 2).submit("small", 1);
        pool.takeOver().receive(a.apply().report());
        assertThat(pool.queries().now(List.of("small")).get())
                .extracting(waiting -> waiting.reason().code())
                .containsExactly("claimed");
        assertThat(pool.queries()
                        .grid(new GridQuery(60, Duration.ZERO, true))
                        .get()
                        .claims())
                .extracting(GridView.Claim::job)
                .containsExactly("large");
    }

    @Test
    void aSilentHostKeepsItsWorkThenLosesItAndMustStopItBeforeItIsUsed() {
        pool.submit("old", 1);
        a.apply();
        pool.passSilently(TestPool.SILENCE_LIMITS.unreachableAfter()).submit("new", 2);
        assertThat(pool.state("old")).isEqualTo(JobState.RUNNING);
        assertThat(pool.queries().hosts().get(0).state()).isEqualTo(HostView.State.UNREACHABLE);

        assertThat(pool.passSilently(TestPool.SILENCE_LIMITS.lostAfter())
                        .status("old")
                        .reason()
                        .code())
                .isEqualTo("lost");
        assertThat(pool.receive(a.report()).assigned("a")).isEmpty();

        a.apply().end("old", Outcome.CANCELLED, 143);
        assertThat(pool.assigned("a")).containsExactly("new");
    }

    @Test
    void aHostThatLostItsJournalIsNotAskedToLaunchAnythingAgain() {
        pool.submit("job", 1);
        a.apply().forgetWork();
        a.journal = "another";
        a.applied = SetVersion.NONE;
        pool.passSilently(TestPool.SILENCE_LIMITS.unreachableAfter());
        assertThat(pool.receive(a.report()).state("job")).isEqualTo(JobState.FAILED);
        assertThat(pool.set("a").journalId()).isEqualTo("another");
        assertThat(pool.assigned("a")).isEmpty();
    }

    @Test
    void workThatWasRunningAtABackupIsNotChargedUntilTheRestore() {
        pool.submit("job", 1);
        a.apply();
        Instant backup = pool.pass(Duration.ofHours(3)).receive(a.report()).now();
        a.forgetWork();
        a.journal = "another";
        a.applied = SetVersion.NONE;

        pool.pass(Duration.ofDays(7))
                .takeOver()
                .passSilently(TestPool.SILENCE_LIMITS.unreachableAfter())
                .receive(a.report());

        assertThat(pool.latest("job").outcome()).isEqualTo(Outcome.LOST);
        assertThat(pool.latest("job").endedAt()).isEqualTo(backup.plus(Duration.ofMinutes(5)));
    }

    @Test
    void aHostThatHasAppliedAHigherSetFromElsewhereIsGivenSetsAboveIt() {
        a.applied = new SetVersion(99, 7);
        pool.receive(a.report()).submit("job", 1).receive(a.report());
        assertThat(pool.state("job")).isEqualTo(JobState.STARTING);
        assertThat(pool.set("a").version()).isGreaterThan(a.applied);
        a.apply();
        assertThat(pool.takeOver().cancel("job").set("a").version()).isGreaterThan(a.applied);
    }

    @Test
    void aHostThatComesFromAnotherPoolIsGivenAFirstSetAboveItsLast() {
        var last = new SetVersion(99, 7);
        pool.receive(new HostReport(
                "p",
                "b",
                "http://b",
                "h",
                29500,
                Set.of(DriverKind.PROCESS),
                false,
                "journal",
                last,
                List.of(),
                List.of(),
                null,
                null,
                null,
                null));
        assertThat(pool.set("b").version()).isGreaterThan(last);
    }

    @Test
    void aGpuThatVanishesIsKnownByItsUuidThoughTheIndexesShift() {
        TestHost b = pool.submit("fills-a", 2).addHost("b", 4);
        b.gpus.remove("b1");
        pool.receive(b.report()).submit("w", 1).submit("x", 1).submit("y", 1).submit("z", 1);
        assertThat(pool.set("b").attempts())
                .flatExtracting(AssignmentSet.Assignment::gpus)
                .containsExactlyInAnyOrder("b0", "b2", "b3");
        assertThat(pool.queries().hosts().get(1).gpus())
                .extracting(HostView.Gpu::healthy)
                .containsExactly(true, false, true, true);
    }

    @Test
    void newGpusAreTakenOnOnceTheHostIsIdle() {
        pool.submit("running", 1);
        a.apply().gpus.addAll(0, List.of("new0", "new1"));
        assertThat(pool.receive(a.report()).submit("wide", 4).state("wide")).isEqualTo(JobState.QUEUED);
        a.end("running", Outcome.SUCCEEDED, 0);
        assertThat(pool.status("wide").attempts().get(0).gpus()).containsExactly("new0", "new1", "a0", "a1");
        assertThat(pool.lastWrites.messages())
                .filteredOn(HostRegistered.class::isInstance)
                .extracting("gpus")
                .containsExactly(4);
    }
}
