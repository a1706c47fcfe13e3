package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.weft.allocator.pool.queries.PoolSample;
import dev.weft.allocator.pool.records.HeldJobIndex;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.LiveJobStatus;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HeldJobPlanningTest {
    private static final JobArray SWEEP = new JobArray("sweep", 100, 2, null, null);

    private final TestPool pool = new TestPool();
    private final TestHost host = pool.addHost("a", 2);

    @Test
    void aHeldJobDoesNotStartOnAnIdleHostUntilItIsReleased() {
        pool.submit("first", 1).hold(after("second", "first"));
        assertThat(awaitedBy("second")).containsExactly("first");

        host.apply().end("first", Outcome.SUCCEEDED, 0);
        assertThat(awaitedBy("second")).isEmpty();
        assertThat(pool.assigned("a")).isEmpty();

        assertThat(pool.submit("second", 1).assigned("a")).containsExactly("second");
        assertThat(pool.takeOver().pool.held().all()).isEmpty();
    }

    @Test
    void aNewLeaderHasAChainWithoutTheJobThatWasCancelled() {
        pool.submit("first", 1)
                .hold(after("second", "first"))
                .hold(after("third", "second"))
                .hold(after("other", "first"));
        pool.pool.cancelHeld("other");

        pool.cycle().takeOver();

        assertThat(pool.pool.held().all()).extracting(JobHeld::jobId).containsExactly("second", "third");
        assertThat(awaitedBy("third")).containsExactly("second");
    }

    @Test
    void aRepeatedAnnouncementDoesNotTakeBackAChangeOfPriority() {
        JobHeld first = after("job", "other");
        var raised = new JobHeld(pool.submission("job", "'priority': 9"), 2, first.after(), false, null);

        pool.hold(first).hold(raised).takeOver().hold(first);

        assertThat(pool.pool.held().all()).containsExactly(raised);
        assertThat(pool.lastWrites.records().heldJobs()).isEmpty();
    }

    @Test
    void anArrayStandsForItsJobsThatHaveNotEnded() {
        pool.submit("sweep_8", 1).submit("sweep_9", 1).hold(inSweep(11)).hold(inSweep(10));
        pool.hold(after("report", "sweep")).takeOver().receive(host.report());
        assertThat(awaitedBy("report")).containsExactly("sweep_8", "sweep_9", "sweep_10", "sweep_11");

        host.apply().end("sweep_8", Outcome.SUCCEEDED, 0);
        pool.submit("sweep_10", 1);

        assertThat(pool.pool.held().releasedOf("sweep")).containsExactly("sweep_9", "sweep_10");
        assertThat(awaitedBy("report")).containsExactly("sweep_9", "sweep_10", "sweep_11");
    }

    @Test
    void anArraysJobThatIsNotAnnouncedYetIsNotTakenToHaveEnded() {
        pool.submit("sweep_1", 1).hold(inSweep(2)).hold(inSweep(3));
        pool.hold(after("early", "sweep_0")).hold(after("next", "sweep_3")).hold(after("late", "sweep_99"));

        assertThat(awaitedBy("early")).isEmpty();
        assertThat(awaitedBy("next")).containsExactly("sweep_3");
        assertThat(awaitedBy("late")).containsExactly("sweep_2", "sweep_3");
    }

    @Test
    void theNextStageKeepsTheHostFromTheEndOfTheFirstUntilItsRelease() {
        String stage = "'gpus': 2, 'priority': 8";
        pool.submit("first", stage)
                .hold(new JobHeld(pool.submission("second", stage), 1, List.of("first"), false, null));
        pool.submit("low", "'priority': 2, 'timeLimit': 'PT12H'");

        host.apply().end("first", Outcome.SUCCEEDED, 0);
        pool.takeOver().receive(host.report());
        assertThat(pool.assigned("a")).isEmpty();
        assertThat(pool.grid().queued()).isEqualTo(1);

        assertThat(pool.release("second").assigned("a")).containsExactly("second");
    }

    @Test
    void aHeldJobThatIsCancelledGivesUpWhatWasKeptForIt() {
        pool.submit("first", 2)
                .hold(new JobHeld(pool.submission("second", "'gpus': 2"), 1, List.of("first"), false, null));
        pool.submit("low", "'priority': 2");
        host.apply().end("first", Outcome.FAILED, 1);

        pool.pool.cancelHeld("second");

        assertThat(pool.cycle().assigned("a")).containsExactly("low");
    }

    @Test
    void eachStageOfAChainIsPlannedAfterTheEstimateOfTheOneBefore() {
        pool.submit("first", 1).hold(after("second", "first")).hold(after("third", "second"));
        pool.estimate("first", 1).estimate("second", 2);

        LiveJobStatus third = pool.live("third");

        assertThat(third.expectedStart())
                .isCloseTo(pool.now().plus(Duration.ofHours(3)), within(1, ChronoUnit.MINUTES));
        assertThat(third.latestStart()).isAfterOrEqualTo(third.expectedStart());
        assertThat(pool.grid().jobs()).extracting(GridView.Job::id).containsExactly("first", "second", "third");
    }

    @Test
    void anArraysNextJobsArePlannedWithinItsLimit() {
        pool.submit("sweep_0", 1).submit("sweep_1", 1);
        IntStream.range(2, 34).forEach(index -> pool.hold(inSweep(index)));
        pool.hold(after("report", "sweep"));
        var unused = pool.addHost("idle", 8);
        assertThat(planned()).hasSize(8).startsWith("sweep_2").endsWith("sweep_9");
        assertThat(pool.live("sweep_4").expectedStart())
                .isAfter(pool.live("sweep_3").expectedStart());

        host.apply().end("sweep_0", Outcome.SUCCEEDED, 0);
        pool.release("sweep_2");

        assertThat(planned()).hasSize(8).startsWith("sweep_3").endsWith("sweep_10");
    }

    @Test
    void nothingIsPlannedBehindAnotherPoolOrAJobThatBacksOff() {
        pool.hold(new JobHeld(pool.submission("far", ""), 1, List.of(), true, null))
                .hold(after("behind", "far"));
        pool.submit("flaky", "'retries': 1").hold(after("next", "flaky"));
        assertThat(planned()).containsExactly("next");

        host.apply().end("flaky", Outcome.FAILED, 1);
        assertThat(planned()).isEmpty();

        pool.pass(Duration.ofMinutes(1));
        assertThat(planned()).containsExactly("next");
    }

    @Test
    void aJobIsPlannedForItsNotBeforeAlsoByANewLeader() {
        Instant night = pool.now().plus(Duration.ofHours(10));
        pool.hold(until("night", night)).takeOver().receive(host.report());

        assertThat(pool.assigned("a")).isEmpty();
        assertThat(pool.live("night").expectedStart()).isEqualTo(night);
        assertThat(pool.grid().jobs()).extracting(GridView.Job::start).containsExactly(night);
    }

    @Test
    void aJobThatWasSubmittedFarAheadDoesNotOvertakeOneThatWaitedMeanwhile() {
        pool.submit("running", 2).hold(until("ahead", pool.now().plus(Duration.ofDays(2))));
        pool.pass(Duration.ofHours(47)).submit("waiting", 2);
        pool.pass(Duration.ofHours(1)).release("ahead");

        host.apply().end("running", Outcome.SUCCEEDED, 0);

        assertThat(pool.assigned("a")).containsExactly("waiting");
    }

    private JobHeld until(String id, Instant time) {
        return new JobHeld(pool.submission(id, "'gpus': 2, 'notBefore': '" + time + "'"), 1, List.of(), false, null);
    }

    @Test
    void theWaitThatIsMeasuredBeginsAtTheRelease() {
        pool.submit("running", 2).hold(after("job", "running"));

        pool.pass(Duration.ofHours(5)).release("job").pass(Duration.ofMinutes(1));

        assertThat(pool.queries().sample().queued())
                .extracting(PoolSample.Queued::waited)
                .containsExactly(Duration.ofMinutes(1));
    }

    private List<String> planned() {
        return pool
                .queries()
                .now(pool.pool.held().all().stream().map(JobHeld::jobId).toList())
                .get()
                .stream()
                .filter(job -> job.expectedStart() != null)
                .map(LiveJobStatus::jobId)
                .toList();
    }

    private JobHeld after(String id, String dependency) {
        return new JobHeld(pool.submission(id, ""), 1, List.of(dependency), false, null);
    }

    private JobHeld inSweep(int index) {
        return new JobHeld(pool.submission(SWEEP.jobId(index), ""), 1, List.of(), false, SWEEP.at(index));
    }

    private Set<String> awaitedBy(String id) {
        HeldJobIndex held = pool.pool.held();
        return held.awaitedBy(held.find(id).orElseThrow());
    }
}
