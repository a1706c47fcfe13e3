package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.contracts.bus.DeadlineChanged;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.JobWarned;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.sharing.DryRun;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.WaitingLine;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DeadlinesTest {
    private static final JobForecast ONE_HOUR =
            new JobForecast(new Estimate(1, 1, Estimate.Basis.NAME_HISTORY), null, 0);

    private final TestPool pool = new TestPool();
    private final TestHost host = pool.addHost("a", 1);

    @Test
    void runningQueuedAndHeldJobsHaveARisk() {
        pool.submit("running", dueAtMinute(120)).estimate("running", 1);
        pool.submit("queued", dueAtMinute(90)).estimate("queued", 1);
        pool.hold(new JobHeld(pool.submission("held", dueAtMinute(6000)), 1, List.of("running"), false, null))
                .estimate("held", 1);
        pool.submit("plain", 1);

        assertThat(pool.live("running").deadlineRisk()).isZero();
        assertThat(pool.live("queued").deadlineRisk()).isGreaterThan(0.9);
        assertThat(pool.live("held").deadlineRisk()).isLessThan(0.02);
        assertThat(pool.live("plain").deadlineRisk()).isNull();
    }

    @Test
    void aTrialCountsTheJobsBeforeItAndNotItself() {
        pool.submit("first", dueAtMinute(90)).estimate("first", 1);

        assertThat(tried(pool.submission("first", dueAtMinute(90)))).isZero();
        assertThat(tried(pool.submission("next", dueAtMinute(90)))).isGreaterThan(0.9);
        assertThat(tried(pool.submission("next", dueAtMinute(90)), "first")).isGreaterThan(0.9);
        assertThat(tried(pool.submission("next", dueAtMinute(600)), "first")).isLessThan(0.02);
        assertThat(tried(pool.submission("next", dueAtMinute(600) + ", 'notBefore': '1970-01-01T09:30:00Z'")))
                .isGreaterThan(0.9);
        assertThat(tried(pool.submission("next", dueAtMinute(600) + ", 'notBefore': '1970-01-01T08:30:00Z'")))
                .isLessThan(0.1);
        assertThat(tried(pool.submission("next", dueAtMinute(600)), "elsewhere"))
                .isNull();
    }

    @Test
    void anArraysRiskCountsTheJobsThatThePoolHasNotBeenToldOf() {
        var sweep = new JobArray("sweep", 100, 1, null, null);
        assertThat(tried(pool.submission("sweep", dueAtMinute(50 * 60)).in(sweep.at(0))))
                .isOne();
        assertThat(tried(pool.submission("sweep", dueAtMinute(101 * 60)).in(sweep.at(0))))
                .isZero();

        pool.pool.submit(pool.submission("sweep_0", dueAtMinute(50 * 60)).in(sweep.at(0)));
        JobSubmitted second = pool.submission("sweep_1", dueAtMinute(50 * 60)).in(sweep.at(1));
        pool.hold(new JobHeld(second, 1, List.of(), false, sweep.at(1)))
                .estimate("sweep_0", 1)
                .estimate("sweep_1", 1);
        check(2);

        assertThat(pool.live("sweep_0").deadlineRisk()).isZero();
        assertThat(pool.live("sweep_1").deadlineRisk()).isLessThan(0.02);
        assertThat(pool.live("sweep").deadlineRisk()).isGreaterThan(0.99);
        assertThat(warnings()).extracting(JobWarned::jobId).containsExactly("sweep");
    }

    @Test
    void anArrayThatYieldsIsNotAtRiskForThat() {
        pool.submit("first", 1).estimate("first", 1);
        var sweep = new JobArray("sweep", 3, 1, null, null);
        pool.pool.submit(pool.submission("sweep_0", dueAtMinute(6000)).in(sweep.at(0)));
        pool.estimate("sweep_0", 1);

        assertThat(place("sweep_0").isYielding()).isTrue();
        assertThat(pool.live("sweep").deadlineRisk()).isLessThan(0.02);
        assertThat(pool.live("sweep_0").deadlineRisk()).isLessThan(0.02);
    }

    @Test
    void aJobOfALimitedArrayIsPlannedToLeaveTimeForTheLaterRounds() {
        var sweep = new JobArray("sweep", 6, 2, null, null);
        pool.pool.submit(pool.submission("sweep_0", dueAtMinute(600)).in(sweep.at(0)));

        pool.estimate("sweep_0", 1).takeOver();

        assertThat(pool.pool
                        .schedulerState()
                        .inventory()
                        .run(new JobId("sweep_0"))
                        .job()
                        .finishBy())
                .isEqualTo(Instant.EPOCH.plus(Duration.ofHours(8)));
    }

    @Test
    void aRiseIsToldOnceAndABriefOneNotAtAll() {
        queueBehindAnother();
        pool.drain("a", Duration.ZERO, null);
        check(1);
        pool.order("a", HostOrder.Action.RESUME);
        check(2);
        assertThat(warnings()).isEmpty();

        for (int swings = 0; swings < 3; swings++) {
            pool.drain("a", Duration.ZERO, null);
            check(2);
            assertThat(pool.queries().sample().deadlinesAtRisk()).isEqualTo(Map.of("default", 1L));
            pool.order("a", HostOrder.Action.RESUME);
            check(2);
        }

        assertThat(warnings()).singleElement().satisfies(warned -> {
            assertThat(warned.warning().code()).isEqualTo("deadline_at_risk");
            assertThat(warned.warning().message()).endsWith("1970-01-01T10:00:00Z has risen to 100%");
        });
        assertThat(pool.queries().sample().deadlinesAtRisk()).isEmpty();
    }

    @Test
    void aRiseAfterALongCalmHasANewCauseAndANewLeadersRepeatHasNot() {
        queueBehindAnother();
        pool.drain("a", Duration.ZERO, null);
        check(2);
        pool.takeOver().receive(host.report());
        check(2);
        pool.order("a", HostOrder.Action.RESUME);
        check(1);
        pool.pass(Duration.ofMinutes(11));
        check(1);
        pool.drain("a", Duration.ZERO, null);
        check(2);

        List<String> causes = warnings().stream().map(JobWarned::cause).toList();
        assertThat(causes).hasSize(3);
        assertThat(causes.get(1)).isEqualTo(causes.get(0)).isNotEqualTo(causes.get(2));
    }

    @Test
    void aMissIsToldOfAJobThatWaitsAndOfOneThatEndsBetweenTwoChecks() {
        pool.submit("late", dueAtMinute(1)).submit("waiting", dueAtMinute(1));
        host.apply();
        pool.pass(Duration.ofMinutes(2));

        host.end("late", Outcome.SUCCEEDED, 0);
        assertThat(warnings()).extracting(JobWarned::jobId).containsExactly("late");
        check(3);

        assertThat(warnings())
                .extracting(warned -> warned.jobId() + " " + warned.warning().code())
                .containsExactly("late deadline_missed", "waiting deadline_missed");
    }

    @Test
    void aJobIsNotMadeUrgentByTheDefaultThatStandsInForItsEstimate() {
        pool.submit("spot", "'class': 'spot'").estimate("spot", 1);
        host.apply();

        pool.submit("nightly", dueAtMinute(720)).estimate("nightly", 0.5);

        assertThat(pool.live("nightly").reason().code()).isEqualTo("yielding");
        assertThat(pool.stored("spot").stop()).isNull();
    }

    @Test
    void aDeadlineIsPlannedOnTheDefaultIfNoEstimateComes() {
        pool.submit("first", 1).submit("nightly", dueAtMinute(720));

        pool.pass(Duration.ofSeconds(10));

        assertThat(place("nightly").isUrgent()).isTrue();
    }

    @Test
    void aChangedDeadlineReachesThePlanTheRiskAndTheWarningsAndAnOlderChangeDoesNot() {
        queueBehindAnother();
        assertThat(place("due").isYielding()).isTrue();
        Instant sooner = Instant.EPOCH.plus(Duration.ofMinutes(90));

        pool.pool.apply(new DeadlineChanged("p", "due", 2, sooner));
        pool.cycle().takeOver().receive(host.report());
        pool.pool.apply(new DeadlineChanged("p", "due", 1, null));
        pool.cycle();
        check(2);

        assertThat(place("due").isUrgent()).isTrue();
        assertThat(pool.live("due").deadlineRisk()).isGreaterThan(0.9);
        assertThat(pool.live("due").deadlines()).containsExactly(sooner);
        assertThat(warnings())
                .singleElement()
                .satisfies(warned -> assertThat(warned.warning().message()).contains("01:30:00Z"));

        pool.pool.apply(new DeadlineChanged("p", "due", 3, null));
        pool.pass(Duration.ofHours(11));
        check(2);

        assertThat(place("due").deadline()).isNull();
        assertThat(pool.live("due").deadlineRisk()).isNull();
        assertThat(warnings()).hasSize(1);
    }

    private WaitingLine.Place place(String id) {
        return pool.pool.schedulerState().backlog().place(new JobId(id));
    }

    private void queueBehindAnother() {
        pool.submit("first", 1).estimate("first", 1);
        host.apply();
        pool.submit("due", dueAtMinute(600)).estimate("due", 1);
        check(2);
    }

    private static String dueAtMinute(int minute) {
        return "'finishBy': '" + Instant.EPOCH.plus(Duration.ofMinutes(minute)) + "'";
    }

    private Double tried(JobSubmitted job, String... after) {
        return pool.queries()
                .dryRun(new DryRun.Question(job, ONE_HOUR.estimate(), ONE_HOUR.curve(), List.of(after)))
                .get()
                .deadlineRisk();
    }

    private void check(int times) {
        for (int done = 0; done < times; done++) {
            pool.pool.deadlines().check().get().run();
            pool.cycle();
        }
    }

    private List<JobWarned> warnings() {
        return Message.among(pool.sent, JobWarned.class);
    }
}
