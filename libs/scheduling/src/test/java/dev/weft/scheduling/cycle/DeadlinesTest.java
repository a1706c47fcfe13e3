package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.cpuJob;
import static dev.weft.scheduling.cycle.TestCluster.fraction;
import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.jobs;
import static dev.weft.scheduling.cycle.TestCluster.service;
import static dev.weft.scheduling.cycle.TestCluster.sized;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeadlinesTest {
    private static final int DAY = 24 * 60;

    private static TestCluster busy(int gpus) {
        return hosts(gpus).submit(job("first", gpus).minutes(10));
    }

    /** Ends each job at its median, for so many minutes, and returns the minute at which each ended. */
    private static Map<String, Long> run(TestCluster cluster, int minutes) {
        Map<String, Long> ends = new HashMap<>();
        for (int minute = 0; minute < minutes; minute += 5) {
            cluster.now = cluster.now.plus(Duration.ofMinutes(5));
            List<String> over = cluster.pool.inventory().runs().stream()
                    .filter(run -> isOver(run, cluster.now))
                    .map(run -> run.job().id().value())
                    .toList();
            over.forEach(id -> ends.put(id, cluster.now.getEpochSecond() / 60));
            cluster.end(over.toArray(String[]::new));
        }
        return ends;
    }

    private static boolean isOver(Run run, Instant now) {
        return run.hoursRun(now) + 1e-6 >= run.job().hoursLeft(run.width(), 0, 0.5);
    }

    @Test
    void aJobWithTimeToSpareStartsAtOnceOnIdleGpus() {
        assertThat(hosts(4).submit(job("nightly", 4).minutes(60).dueInMinutes(DAY))
                        .running())
                .containsExactly("nightly");
    }

    @ParameterizedTest
    @CsvSource({"1", "4"})
    void itYieldsWhileItHasTimeAndStillFinishesInTime(int width) {
        var cluster = busy(4).submit(job("nightly", width).minutes(20).dueInMinutes(600))
                .submit(jobs("other", 200, width, job -> job.minutes(30)));
        assertThat(cluster.reason("nightly"))
                .startsWith("YIELDING: its deadline leaves it time, so it lets other jobs go first for up to 7 h");

        assertThat(run(cluster, 700).get("nightly")).isBetween(300L, 600L);
    }

    @Test
    void itDoesNotYieldToAJobThatMightNotEndInTime() {
        var cluster = busy(1).submit(
                        job("unknown", 1).priority(6),
                        job("nightly", 1).minutes(20).dueInMinutes(600));
        assertThat(cluster.end("first").running()).containsExactly("nightly");
    }

    @Test
    void itPlansOnItsTimeLimit() {
        UnaryOperator<TestCluster.Request> nightly = job -> job.minutes(10).dueInMinutes(240);
        var free =
                busy(1).submit(nightly.apply(job("nightly", 1)), job("other", 1).minutes(60));
        var limited = busy(1).submit(
                        nightly.apply(job("nightly", 1)).limitMinutes(200),
                        job("other", 1).minutes(60));

        assertThat(free.end("first").running()).containsExactly("other");
        assertThat(limited.end("first").running()).containsExactly("nightly");
    }

    @Test
    void gpusAreReservedForItAndLentToJobsThatEndInTime() {
        var cluster = hosts(4).submit(job("first", 2).minutes(60))
                .submit(job("nightly", 4).minutes(60).dueInMinutes(600))
                .submit(job("long", 1).minutes(DAY), job("brief", 1).minutes(90));

        assertThat(cluster.running()).containsExactly("first", "brief");
        assertThat(cluster.reason("long"))
                .isEqualTo(
                        "DEADLINE: needs 1 GPU; the free GPUs are kept for nightly, which needs 4 GPUs within 6 h to meet its deadline;"
                                + " a job with a timeLimit of 6 h could borrow them");
        assertThat(run(cluster, 600)).containsEntry("nightly", 150L);
    }

    @Test
    void roomUnderACapIsReservedToo() {
        var cluster = hosts(8).queue("default", 0, 1, 1)
                .submit(job("first", 1).minutes(10))
                .submit(
                        job("long", 1).minutes(DAY),
                        job("nightly", 1).minutes(60).dueInMinutes(600));
        assertThat(cluster.end("first").running()).containsExactly("nightly");
    }

    @Test
    void aRangeWaitsForAWidthThatFinishesInTime() {
        TestCluster.Request range = job("range", 1, 8).minutes(480, 720);
        var plain = hosts(8).submit(job("first", 7).minutes(30, 45)).submit(range);
        var due = hosts(8).submit(job("first", 7).minutes(30, 45)).submit(range.dueInMinutes(300));

        assertThat(plain.gpusOf("range")).hasSize(1);
        assertThat(due.reason("range")).contains("needs 4 GPUs to finish in time");
        assertThat(run(due, 300)).containsEntry("range", 90L);
    }

    @Test
    void aRangeKeepsItsWidthWhileItCollectsAWholeHost() {
        var cluster = hosts(8).submit(job("first", 7).minutes(30, 45))
                .submit(job("range", 1, 8).minutes(480, 600).dueInMinutes(140));
        assertThat(run(cluster, 140)).containsEntry("range", 90L);
    }

    @Test
    void ofTwoDeadlinesThatOnlyOneOrderMeetsBothAreMet() {
        var cluster = busy(8).submit(
                        job("later", 8).minutes(110).dueInMinutes(190),
                        job("sooner", 8).minutes(60).dueInMinutes(130),
                        job("other", 8).minutes(30));
        assertThat(run(cluster, 240)).containsEntry("sooner", 70L).containsEntry("later", 180L);
    }

    @Test
    void anArrayLeavesItselfTimeForAllItsTasks() {
        var cluster = busy(4).submit(jobs("task", 40, 1, job -> job.minutes(30).dueInMinutes(900)))
                .submit(jobs("other", 200, 1, job -> job.minutes(20)));
        Map<String, Long> ends = run(cluster, 900);

        assertThat(ends.keySet()).filteredOn(id -> id.startsWith("task")).hasSize(40);
        assertThat(ends.get("other0")).isLessThan(ends.get("task0"));
    }

    @Test
    void flexibleWorkMovesIntoAServicesTrough() {
        Instant night = Instant.EPOCH.plus(Duration.ofHours(4));
        List<Service.Need> needs = List.of(
                new Service.Need(Instant.EPOCH, 6, 0),
                new Service.Need(night, 1, 0),
                new Service.Need(night.plus(Duration.ofHours(10)), 6, 0));
        var cluster = hosts(8).change(
                        new Change.ServiceChanged(new Service("chat", "default", 1, needs, 0.01, 1000, false)))
                .submit(jobs("replica", 6, 1, job -> job.of("chat")))
                .submit(job("first", 2).minutes(10))
                .submit(jobs("batch", 2, 1, job -> job.minutes(60).dueInMinutes(12 * 60)))
                .submit(jobs("day", 6, 1, job -> job.minutes(80)));

        assertThat(run(cluster, 240).keySet()).noneMatch(id -> id.startsWith("batch"));
        assertThat(cluster.end("replica1", "replica2", "replica3", "replica4", "replica5")
                        .running())
                .contains("batch0", "batch1");
    }

    @Test
    void itDoesNotYieldIntoAServicesPeak() {
        var cluster = busy(2).change(service(1, Instant.EPOCH.plus(Duration.ofHours(2)), 2, 0.01))
                .submit(
                        job("other", 2).minutes(60),
                        job("nightly", 2).minutes(90).dueInMinutes(600));
        assertThat(cluster.end("first").running()).containsExactly("nightly");
    }

    @Test
    void aJobThatCanNoLongerMakeItGoesOnInItsOrdinaryPlace() {
        var cluster = busy(1).submit(
                        job("longer", 1).minutes(90),
                        job("late", 1).minutes(60).dueInMinutes(30),
                        job("shorter", 1).minutes(30));
        assertThat(cluster.reason("late")).endsWith("it can no longer meet its deadline, and waits its ordinary turn");

        run(cluster, 200);
        assertThat(cluster.starts).containsExactly("first", "shorter", "late", "longer");
    }

    @Test
    void aChangedDeadlineTakesEffectAtOnce() {
        var cluster = busy(1).submit(
                        job("nightly", 1).minutes(60).dueInMinutes(DAY),
                        job("other", 1).minutes(30));
        Job job = cluster.pool.place(new JobId("nightly")).orElseThrow().job();

        cluster.change(new Change.JobRevised(job.withFinishBy(cluster.now.plus(Duration.ofMinutes(72)))));
        assertThat(cluster.expectedWait("nightly")).contains(Duration.ofMinutes(10));
        cluster.change(new Change.JobRevised(job));
        assertThat(cluster.expectedWait("nightly")).contains(Duration.ofMinutes(40));
    }

    @Test
    void aShorterTimeLimitLetsItYieldAgain() {
        TestCluster.Request nightly = job("nightly", 1).minutes(10).dueInMinutes(240);
        var cluster = busy(1).submit(nightly.limitMinutes(230), job("other", 1).minutes(60));

        cluster.change(new Change.JobRevised(nightly.limitMinutes(20).at(cluster.now)));

        assertThat(cluster.end("first").running()).containsExactly("other");
    }

    @Test
    void aJobThatWasUrgentOnlyBecauseHostsWereDownYieldsAgain() {
        var cluster = hosts(1).change(TestCluster.host(0, 1, 1, false))
                .submit(
                        job("nightly", 1).minutes(20).dueInMinutes(DAY),
                        job("other", 1).minutes(30));
        assertThat(cluster.change(Host.healthy(0, "h0", 1)).running()).containsExactly("other");
    }

    @Test
    void aLastStagesDeadlinePassesToTheStagesBeforeIt() {
        var cluster = busy(1).submit(
                        job("prepare", 1).minutes(60), job("other", 1).minutes(30))
                .hold(job("train", 1).minutes(60), "prepare")
                .hold(job("report", 1).minutes(10).dueInMinutes(150), "train");
        assertThat(cluster.end("first").running()).containsExactly("prepare");
    }

    @Test
    void anUrgentJobStopsASpotJobAndOneWithTimeToSpareDoesNot() {
        var cluster = hosts(1).submit(job("spot", 1).spot().minutes(120))
                .submit(job("nightly", 1).priority(9).minutes(60).dueInMinutes(DAY));
        assertThat(cluster.stops).isEmpty();

        assertThat(cluster.submit(job("urgent", 1).minutes(60).dueInMinutes(90))
                        .settle()
                        .running())
                .containsExactly("urgent");
    }

    @Test
    void aSpotJobThatWasStoppedIsUrgentForTheWorkThatItHasLeft() {
        var cluster = hosts(1).submit(job("spot", 1).spot().minutes(120).dueInMinutes(150))
                .pass(Duration.ofMinutes(60))
                .submit(
                        job("important", 1).priority(9).minutes(10),
                        job("other", 1).minutes(40))
                .settle();
        assertThat(run(cluster, 120)).containsEntry("spot", 130L);
    }

    @Test
    void aFractionYieldsAndFinishesInTime() {
        var cluster = busy(1).submit(fraction("evaluate", 0.5).minutes(10).dueInMinutes(300))
                .submit(jobs("other", 30, 1, job -> job.minutes(30)));
        assertThat(run(cluster, 300).get("evaluate")).isBetween(100L, 300L);
    }

    @Test
    void aUsersCpuJobsGoByTheirDeadlines() {
        var cluster = hosts().change(sized(0, 0, 4, 64))
                .submit(cpuJob("first", 4, 1))
                .submit(
                        cpuJob("plain", 4, 1),
                        cpuJob("later", 4, 1).dueInMinutes(600),
                        cpuJob("sooner", 4, 1).dueInMinutes(300));
        run(cluster, 240);
        assertThat(cluster.starts).containsExactly("first", "sooner", "later", "plain");
    }

    @ParameterizedTest
    @CsvSource({"7, urgent", "5, important"})
    void aDeadlineWinsNoMoreThanTheQueuesMaxPriority(int maxPriority, String next) {
        var cluster = busy(1).change(
                        new Change.QueueChanged(new Queue("lab", 0, 8, 8, 1, Duration.ZERO, true, maxPriority)))
                .submit(
                        job("important", 1).in("prod").priority(6).minutes(60),
                        job("urgent", 1).in("lab").minutes(60).dueInMinutes(80));
        assertThat(cluster.end("first").running()).containsExactly(next);
    }

    @Test
    void aDeadlineTakesNeitherAnotherQueuesGuaranteeNorMoreThanItsCap() {
        var cluster = hosts(8).queue("owner", 4, 8, 1)
                .queue("capped", 0, 1, 1)
                .submit(jobs("capped", 4, 1, job -> job.in("capped").minutes(60).dueInMinutes(65)))
                .submit(jobs("greedy", 8, 1, job -> job.minutes(60).dueInMinutes(65)));
        assertThat(cluster.running()).containsExactly("capped0", "greedy0", "greedy1", "greedy2");
    }

    /** Both keep a backlog, and every job of one has a deadline: impossible, tight, or loose enough to reserve GPUs. */
    @ParameterizedTest
    @CsvSource({
        "true, 1, 5",
        "true, 1, 25",
        "true, 1, 120",
        "true, 4, 25",
        "false, 1, 5",
        "false, 1, 25",
        "false, 1, 120",
        "false, 4, 25"
    })
    void deadlinesOnEveryJobWinNoMoreThanTheShare(boolean ownQueue, int width, int dueIn) {
        var cluster = hosts(8);
        UnaryOperator<TestCluster.Request> greedy = job ->
                job.in(ownQueue ? "other" : "default").by("bob").minutes(10).dueInMinutes(dueIn);
        for (int round = 0; round < 40; round++) {
            cluster.submit(jobs("plain" + round + "-", 8 / width, width, job -> job.minutes(10)))
                    .submit(jobs("greedy" + round + "-", 8 / width, width, greedy));
            run(cluster, 10);
        }

        double share =
                cluster.starts.stream().filter(id -> id.startsWith("greedy")).count() / (double) cluster.starts.size();
        assertThat(share).isBetween(0.3, 0.52);
    }

    @Test
    void aStreamOfUrgentJobsDoesNotStarveTheirOwnersOtherJob() {
        var cluster = busy(1).submit(job("plain", 1).minutes(10));
        for (int round = 0; round < 60 && !cluster.starts.contains("plain"); round++) {
            run(cluster.submit(job("urgent" + round, 1).minutes(10).dueInMinutes(22)), 10);
        }
        assertThat(cluster.starts).startsWith("first", "urgent0", "urgent1").contains("plain");
    }
}
