package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.weft.scheduling.outlook.DeadlineRisk;
import dev.weft.scheduling.outlook.Projection;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class DeadlineRiskTest {
    @Test
    void aRunningJobsRiskIsItsChanceOfRunningThatLong() {
        var cluster = hosts(8).submit(
                        job("median", 1).minutes(60, 120).dueInMinutes(60),
                        job("p90", 1).minutes(60, 120).dueInMinutes(120),
                        job("limited", 1).minutes(60, 120).limitMinutes(90).dueInMinutes(120));
        assertThat(cluster.risk("median")).isCloseTo(0.5, within(0.01));
        assertThat(cluster.risk("p90")).isCloseTo(0.1, within(0.01));
        assertThat(cluster.risk("limited")).isZero();

        cluster.pass(Duration.ofMinutes(60));
        assertThat(cluster.risk("median")).isOne();
        assertThat(cluster.risk("p90")).isCloseTo(0.2, within(0.01));
    }

    @Test
    void aQueuedJobsRiskCountsItsWait() {
        var cluster = hosts(1).submit(job("running", 1).minutes(60, 120));
        assertThat(cluster.submit(job("tight", 1).minutes(10).dueInMinutes(40)).risk("tight"))
                .isGreaterThan(0.8);
        cluster.end("tight");
        assertThat(cluster.submit(job("even", 1).minutes(10).dueInMinutes(70)).risk("even"))
                .isBetween(0.4, 0.6);
        cluster.end("even");
        assertThat(cluster.submit(job("loose", 1).minutes(10).dueInMinutes(1000))
                        .risk("loose"))
                .isLessThan(0.02);
    }

    @Test
    void amongManyRunningJobsSomeAreCountedOnToEndEarly() {
        var many = hosts(8, 8, 8, 8).submit(TestCluster.jobs("running", 32, 1, job -> job.minutes(120, 720)));
        var one = hosts(1).submit(job("running", 1).minutes(120, 720));
        for (TestCluster cluster : List.of(many, one)) {
            cluster.submit(job("due", 1).minutes(10).dueInMinutes(70));
        }
        // Each has a chance of 30% to end within the hour.
        assertThat(many.risk("due")).isLessThan(0.1);
        assertThat(one.risk("due")).isGreaterThan(0.7);
    }

    @Test
    void aJobBehindJobsThatAreKnownToRunLongIsAllButSureToMiss() {
        var cluster = hosts(8, 8, 8, 8)
                .submit(TestCluster.jobs(
                        "running", 32, 1, job -> job.minutes(600).limitMinutes(600)))
                .submit(job("due", 1).minutes(10).dueInMinutes(70));
        assertThat(cluster.risk("due")).isGreaterThan(0.98);
    }

    @Test
    void gpusThatComeBackInTimeGoToEarlierDeadlinesFirst() {
        var cluster = hosts(8).submit(job("short", 1).minutes(1))
                .submit(TestCluster.jobs("running", 7, 1, job -> job.minutes(55)))
                .submit(TestCluster.jobs("earlier", 45, 1, job -> job.minutes(4).dueInMinutes(69)))
                .submit(job("due", 1).minutes(10).dueInMinutes(70));
        Job due = cluster.pool.place(new JobId("due")).orElseThrow().job();
        double linedUp = DeadlineRisk.of(
                        due,
                        1,
                        cluster.start("due").orElseThrow(),
                        cluster.projection().from())
                .orElseThrow();
        assertThat(cluster.risk("due")).isGreaterThan(0.5).isEqualTo(linedUp);
    }

    @Test
    void gpusThatComeBackDoNotHelpAJobThatLacksMemory() {
        var cluster = hosts().change(TestCluster.sized(0, 8, 64, 512))
                .submit(job("hog", 1).minutes(600).using(1, TestCluster.resources(1, 300)))
                .submit(TestCluster.jobs("running", 7, 1, job -> job.minutes(5).using(1, TestCluster.resources(1, 1))))
                .submit(job("due", 1)
                        .minutes(10)
                        .using(1, TestCluster.resources(1, 400))
                        .dueInMinutes(70));
        assertThat(cluster.risk("due")).isGreaterThan(0.8);
    }

    @Test
    void aHeldJobsRiskCountsTheStagesBeforeIt() {
        var cluster = hosts(8).submit(job("prepare", 1).minutes(60))
                .hold(job("train", 1).minutes(120), "prepare")
                .hold(job("late", 1).minutes(10).dueInMinutes(150), "train")
                .hold(job("timely", 1).minutes(10).dueInMinutes(600), "train");
        assertThat(cluster.risk("late")).isGreaterThan(0.8);
        assertThat(cluster.risk("timely")).isLessThan(0.02);
    }

    @Test
    void aHeldCpuJobsRiskCountsHowUncertainItsReleaseIs() {
        var cluster = hosts(8).submit(job("train", 1).minutes(60, 240))
                .hold(TestCluster.cpuJob("report", 1, 1).minutes(1).dueInMinutes(240), "train");
        assertThat(cluster.risk("report")).isBetween(0.05, 0.2);
    }

    @Test
    void aJobThatYieldsToALongQueueIsNotAtRiskForThat() {
        var cluster = hosts(2).submit(TestCluster.jobs("other", 1000, 1, job -> job.minutes(30)))
                .submit(job("nightly", 1).minutes(60).dueInMinutes(600));
        assertThat(cluster.reason("nightly")).startsWith("YIELDING");
        assertThat(cluster.expectedWait("nightly").orElseThrow()).isBetween(Duration.ofHours(4), Duration.ofHours(9));
        assertThat(cluster.risk("nightly")).isLessThan(0.02);
        assertThat(Projection.rough(cluster.pool)
                        .deadlineRisk(cluster.pool.place(new JobId("nightly")).orElseThrow(), false)
                        .orElseThrow())
                .isLessThan(0.02);
    }

    @Test
    void aJobThatCanNeverStartIsSureToMissAndOneWithoutADeadlineHasNoRisk() {
        var cluster = hosts(4).submit(job("wide", 8).dueInMinutes(6000), job("plain", 8));
        assertThat(cluster.risk("wide")).isOne();
        assertThat(cluster.projection()
                        .deadlineRisk(cluster.pool.place(new JobId("plain")).orElseThrow(), false))
                .isEmpty();
    }
}
