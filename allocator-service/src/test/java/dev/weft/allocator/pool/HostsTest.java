package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostUnregistered;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.scheduling.pool.StoredSchedulerState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Which hosts and GPUs get work. */
class HostsTest {
    private final TestPool pool = new TestPool();
    private final TestHost a = pool.addHost("a", 2);

    @Test
    void aGpuWithAFaultGetsNoWorkAndSaysWhy() {
        a.faults.put("a0", "uncorrected ECC errors");
        pool.receive(a.report()).submit("first", 1).submit("second", 1);
        assertThat(pool.latest("first").gpus()).containsExactly("a1");
        assertThat(pool.state("second")).isEqualTo(JobState.QUEUED);
        assertThat(pool.host("a").gpus())
                .extracting(HostView.Gpu::fault)
                .containsExactly("uncorrected ECC errors", null);

        a.faults.clear();
        assertThat(pool.receive(a.report()).state("second")).isEqualTo(JobState.STARTING);
    }

    @Test
    void aJobWaitsForAHostWithItsDriver() {
        assertThat(pool.submit("image", "'image': 't:1'").live("image").reason().message())
                .contains("run container jobs");

        a.drivers = Set.of(DriverKind.CONTAINER);
        pool.receive(a.report()).submit("process", 1);

        assertThat(pool.assigned("a")).containsExactly("image");
        assertThat(pool.live("process").reason().code()).isEqualTo("no_suitable_host");
    }

    @Test
    void anExclusiveJobHoldsItsHostOverARestartAndSeesOnlyItsOwnGpus() {
        pool.submit("alone", "'isolation': 'exclusive'");
        pool.takeOver().receive(a.apply().report()).submit("other", 1);

        assertThat(pool.set("a").attempts())
                .extracting(AssignmentSet.Assignment::gpus)
                .containsExactly(List.of("a0"));
    }

    @Test
    void aDrainLetsOnDemandWorkFinishAndLastsUntilTheHostIsResumed() {
        pool.submit("running", 1);
        a.apply();
        pool.drain("a", Duration.ZERO, "new driver")
                .submit("next", 1)
                .takeOver()
                .receive(a.report());
        assertThat(pool.assigned("a")).containsExactly("running");
        assertThat(pool.host("a"))
                .extracting(HostView::state, HostView::reason)
                .containsExactly(HostView.State.DRAINING, "new driver");

        a.end("running", Outcome.SUCCEEDED, 0);
        assertThat(pool.host("a").state()).isEqualTo(HostView.State.DRAINED);
        assertThat(pool.order("a", HostOrder.Action.RESUME).assigned("a")).containsExactly("next");
    }

    @Test
    void beforeADrainOnlyJobsThatWillBeGoneInTimeStart() {
        pool.drain("a", Duration.ofHours(1), null)
                .submit("long", "'timeLimit': 'PT2H'")
                .submit("short", "'timeLimit': 'PT10M'");

        assertThat(pool.assigned("a")).containsExactly("short");
        assertThat(pool.live("long").reason().code()).isEqualTo("draining");
    }

    @Test
    void onlyASilentHostIsDeletedAndTheOthersKeepTheirWork() {
        TestHost b = pool.submit("on-a", 2).addHost("b", 2);
        pool.submit("on-b", 1).order("a", HostOrder.Action.DELETE);
        assertThat(pool.queries().hosts()).hasSize(2);

        pool.passSilently(TestPool.SILENCE_LIMITS.unreachableAfter());
        b.apply();
        pool.order("a", HostOrder.Action.DELETE);
        assertThat(pool.lastWrites.messages()).contains(new HostUnregistered("a", "p"));
        assertThat(pool.status("on-a").reason().message()).isEqualTo("lost on a: the host was deleted");

        assertThat(pool.submit("next", 1).latest("next").gpus()).containsExactly("b1");
        assertThat(pool.takeOver().queries().hosts()).extracting(HostView::name).containsExactly("b");
    }

    @Test
    void aHostThatMovedToAnotherPoolIsSentNothingMore() {
        SetVersion last = pool.submit("job", 1).set("a").version();

        pool.order("a", HostOrder.Action.LEAVE).receive(a.report());

        assertThat(pool.queries().hosts()).isEmpty();
        assertThat(pool.set("a").version()).isEqualTo(last);
        assertThat(pool.latest("job").outcome()).isEqualTo(Outcome.LOST);
    }

    @Test
    void aSecondExecutorUnderTheSameNameIsIgnoredEvenWhileTheFirstRestarts() {
        pool.submit("job", 1);
        HostReport first = a.apply().report();
        a.forgetWork();
        a.journal = "second";
        a.applied = SetVersion.NONE;

        pool.receive(a.report())
                .receive(first)
                .passSilently(TestPool.SILENCE_LIMITS.unreachableAfter())
                .receive(a.report())
                .receive(first);

        assertThat(pool.state("job")).isEqualTo(JobState.RUNNING);
        assertThat(pool.set("a").journalId()).isEqualTo(first.journalId());
        assertThat(pool.host("a").reason()).contains("a second executor");
    }

    @Test
    void deletingOneHostOfAJobStopsItOnTheOthers() {
        TestHost b = pool.addHost("b", 2);
        pool.submit("wide", 4).submit("next", 2);
        a.apply();
        pool.passSilently(TestPool.SILENCE_LIMITS.unreachableAfter());
        b.apply();

        assertThat(pool.order("a", HostOrder.Action.DELETE).takeOver().assigned("b"))
                .containsExactly("wide stop");
        b.apply().end("wide", Outcome.CANCELLED, 143);

        assertThat(pool.latest("wide").outcome()).isEqualTo(Outcome.LOST);
        assertThat(pool.assigned("b")).containsExactly("next");
    }

    @ParameterizedTest
    @EnumSource(names = {"DELETE", "LEAVE"})
    void aJobThatOutlivesItsHostHasNoHoldOnItWhenItJoinsAgain(HostOrder.Action removal) {
        TestHost b = pool.addHost("b", 2);
        pool.submit("wide", 4).passSilently(TestPool.SILENCE_LIMITS.unreachableAfter());
        b.apply();
        pool.order("a", removal).reload().receive(b.report());
        TestHost again = pool.addHost("a", 2);
        assertThat(pool.submit("newer", 2).assigned("a")).containsExactly("newer");

        pool.takeOver().submit("last", 2).submit("spare", 2);
        again.apply();
        b.apply().end("wide", Outcome.CANCELLED, 143);

        assertThat(pool.assigned("a")).containsExactly("newer");
        assertThat(pool.assigned("b")).hasSize(1).doesNotContain("wide stop");
    }

    @Test
    void aDeletedHostThatComesBackIsSentSetsAboveItsFarewell() {
        pool.passSilently(TestPool.SILENCE_LIMITS.unreachableAfter()).takeOver().order("a", HostOrder.Action.DELETE);
        SetVersion farewell = pool.set("a").version();

        pool.submit("job", 1).receive(a.report());
        assertThat(pool.set("a").version()).isGreaterThan(farewell);

        a.applied = farewell;
        assertThat(pool.receive(a.report()).receive(a.report()).state("job")).isEqualTo(JobState.STARTING);
    }

    @Test
    void aFarewellIsRememberedByALeaderThatReloads() {
        pool.passSilently(TestPool.SILENCE_LIMITS.unreachableAfter()).order("a", HostOrder.Action.DELETE);
        SetVersion farewell = pool.set("a").version();
        a.applied = SetVersion.NONE;

        assertThat(pool.reload().receive(a.report()).set("a").version()).isGreaterThan(farewell);
    }

    @Test
    void aSetOfTheOldPoolDoesNotPassForOneOfTheNew() {
        var next = new TestPool().submit("job", 1).receive(a.report());

        for (int unread = 0; unread < 3; unread++) {
            a.applied = a.applied.next(a.applied.epoch());
            next.receive(a.report());
        }

        assertThat(next.state("job")).isEqualTo(JobState.STARTING);
    }

    @Test
    void aHostFromAnotherPoolGetsNoWorkWhileThatPoolsLastSetMayBeUnread() {
        pool.order("a", HostOrder.Action.LEAVE).passSilently(TestPool.SILENCE_LIMITS.unreachableAfter());
        a.applied = new SetVersion(7, 40);

        assertThat(pool.submit("job", 1).receive(a.report()).state("job")).isEqualTo(JobState.QUEUED);
        a.applied = new SetVersion(7, 90);
        assertThat(pool.receive(a.report()).receive(a.report()).state("job")).isEqualTo(JobState.STARTING);
        assertThat(pool.set("a").version()).isGreaterThan(a.applied);
    }

    @Test
    void aHostThatBringsTheStampOfThisPoolsFirstSetIsSentAHigherOne() {
        SetVersion first = a.applied;

        assertThat(new TestPool().receive(a.report()).set("a").version()).isGreaterThan(first);
    }

    @Test
    void anAttemptOnAHostWhoseClockIsSlowKeepsItsLength() {
        pool.submit("job", 1);
        a.prepare("job", "pulling");
        Instant started = pool.now();
        Duration slowBy = Duration.ofHours(2);
        a.change("job", "startedAt", started.minus(slowBy));
        pool.pass(Duration.ofMinutes(90));
        a.change("job", "end", new HostReport.End(pool.now().minus(slowBy), Outcome.SUCCEEDED, 0, null));

        assertThat(pool.latest("job"))
                .extracting(Attempt::startedAt, Attempt::endedAt)
                .containsExactly(started, pool.now());
    }

    @Test
    void aHostThatReportsAndAppliesNoSetGetsNothingMoreUntilItDoes() {
        Duration half = TestPool.SILENCE_LIMITS.unreachableAfter().dividedBy(2);
        pool.submit("first", 1).passSilently(half).receive(a.report());
        assertThat(pool.host("a").state()).isEqualTo(HostView.State.READY);

        pool.passSilently(half).receive(a.report()).submit("second", 1);
        assertThat(pool.assigned("a")).containsExactly("first");
        assertThat(pool.host("a").state()).isEqualTo(HostView.State.FAULTY);
        assertThat(pool.host("a").reason()).contains("has not taken in its latest assignments");

        a.apply();
        assertThat(pool.assigned("a")).containsExactly("first", "second");
        assertThat(pool.host("a").state()).isEqualTo(HostView.State.READY);
    }

    @Test
    void timesFromAClockThatIsFarOffAreReplacedByTheAllocators() {
        pool.submit("job", 1);
        a.prepare("job", "pulling");
        Instant started = pool.now();
        a.change("job", "startedAt", started.minus(Duration.ofDays(20_000)));
        pool.pass(Duration.ofHours(3));
        a.change("job", "end", new HostReport.End(started.plus(Duration.ofDays(999_999)), Outcome.SUCCEEDED, 0, null));

        assertThat(pool.latest("job"))
                .extracting(Attempt::startedAt, Attempt::endedAt)
                .containsExactly(started, pool.now());
    }

    @Test
    void aRestoredPoolDoesNotTakeAnOldAttemptOfTheSameNumberForItsOwn() {
        pool.submit("job", 1);
        a.apply().end("job", Outcome.SHUT_DOWN, 143);

        var restored = new TestPool().submit("job", 1).receive(a.report());
        a.applied = restored.set("a").version();
        restored.receive(a.report());
        assertThat(restored.latest("job").outcome()).isEqualTo(Outcome.LAUNCH_FAILED);

        assertThat(restored.pass(Duration.ofSeconds(2)).set("a").attempts())
                .extracting(AssignmentSet.Assignment::id)
                .containsExactly(new AttemptId("job", 2));
    }

    @Test
    void deletingAnUnrelatedHostLeavesEveryClaimAndPromise() {
        List<TestHost> others = List.of(pool.addHost("b", 2), pool.addHost("c", 2));
        pool.passSilently(TestPool.SILENCE_LIMITS.unreachableAfter());
        others.forEach(TestHost::apply);
        pool.submit("spot", "'gpus': 2, 'class': 'spot', 'checkpoint': {'mode': 'none'}")
                .submit("running", 1);
        others.forEach(TestHost::apply);
        pool.submit("promised", "'gpus': 2, 'priority': 9").submit("claimant", 2);
        StoredSchedulerState before = pool.memory();
        assertThat(before.claims()).hasSize(1);
        assertThat(before.promises()).hasSize(1);

        pool.pass(Duration.ofSeconds(5)).order("a", HostOrder.Action.DELETE);
        assertThat(pool.memory().claims()).isEqualTo(before.claims());
        assertThat(pool.memory().promises()).isEqualTo(before.promises());

        pool.takeOver();
        others.forEach(TestHost::apply);
        assertThat(pool.memory().claims()).isEqualTo(before.claims());
        assertThat(pool.memory().promises()).isEqualTo(before.promises());
    }

    @Test
    void aNewHostTakesThePlaceOfOneThatWasDeleted() {
        TestHost b = pool.addHost("b", 2);
        pool.passSilently(TestPool.SILENCE_LIMITS.unreachableAfter());
        b.apply();
        pool.submit("on-b", 2).order("a", HostOrder.Action.DELETE);
        assertThat(pool.grid().grid().get(0)).containsExactly("on-b", "on-b");

        var unused = pool.addHost("c", 1);

        assertThat(pool.grid().hosts()).extracting(GridView.Host::name).containsExactly("c", "b");
        assertThat(pool.submit("on-c", 1).takeOver().grid().grid().get(0)).containsExactly("on-c", "on-b", "on-b");
    }
}
