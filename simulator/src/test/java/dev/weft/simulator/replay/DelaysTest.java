package dev.weft.simulator.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.forecasting.hours.Ending;
import dev.weft.simulator.trace.TraceJob;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A good mean is easily had by starving the wide jobs, so the mean and the longest delay must hold together. */
@Tag("slow")
class DelaysTest {
    private static final int[] WIDTHS = {1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 4, 4, 8, 8, 16, 32};
    private static final int HOSTS = 8;
    private static final double LOAD = 0.8;

    /** Mostly narrow jobs and a few of half the pool, with heavy-tailed run times of up to two days that depend on the user. */
    private static List<TraceJob> busyWeeks(long seed) {
        var random = new Random(seed);
        List<TraceJob> jobs = new ArrayList<>();
        double gpuSeconds = 0;
        for (int number = 0; number < 1500; number++) {
            int user = random.nextInt(8);
            int gpus = WIDTHS[random.nextInt(WIDTHS.length)];
            long duration = Math.min(172_800, 1 + (long) Math.exp(6 + user / 2.0 + 1.5 * random.nextGaussian()));
            gpuSeconds += (double) gpus * duration;
            jobs.add(new TraceJob("j" + number, 0, duration, gpus, "u" + user, "", "", "", Ending.SUCCEEDED));
        }
        double gap = gpuSeconds / (LOAD * HOSTS * 8) / jobs.size();
        double now = 0;
        List<TraceJob> trace = new ArrayList<>();
        for (TraceJob job : jobs) {
            now -= gap * Math.log(1 - random.nextDouble());
            trace.add(new TraceJob(
                    job.id(), (long) now, job.duration(), job.gpus(), job.user(), "", "", "", job.ending()));
        }
        return trace;
    }

    private static ReplayScore score(List<TraceJob> trace, ReplayPolicy policy, int spotPercent) {
        return ReplayScore.of(policy.replay(trace, new Cluster(HOSTS, 8, spotPercent), ended -> {}));
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void theMeanDelayFallsToAQuarterAndTheLongestIsAtMostDoubled(long seed) {
        List<TraceJob> trace = busyWeeks(seed);
        ReplayScore fifo = score(trace, ReplayPolicy.FIFO, 0);
        ReplayScore onDemand = score(trace, ReplayPolicy.FAST, 0);
        ReplayScore halfSpot = score(trace, ReplayPolicy.FAST, 50);

        assertThat(onDemand.meanDelayHours()).isLessThan(fifo.meanDelayHours() / 4);
        assertThat(halfSpot.meanDelayHours()).isLessThan(onDemand.meanDelayHours());
        assertThat(List.of(onDemand.maxDelayHours(), halfSpot.maxDelayHours()))
                .allMatch(hours -> hours < 2 * fifo.maxDelayHours());
    }

    /** Most misses here are of jobs that need a quarter or half of a full pool within hours, which no order can save. */
    @Test
    void fewerDeadlinesAreMissedThanUnderBackfillAndTheRisksTellWhich() {
        List<TraceJob> trace = busyWeeks(1);
        var cluster = new Cluster(HOSTS, 8, 0, null, new ReplayDeadlines(20));
        DeadlineScore weft = ReplayScore.of(ReplayPolicy.FAST.replay(trace, cluster, ended -> {}))
                .deadlines();
        DeadlineScore backfill = ReplayScore.of(ReplayPolicy.BACKFILL.replay(trace, cluster, ended -> {}))
                .deadlines();

        assertThat(weft.deadlines()).isEqualTo(backfill.deadlines()).isBetween(250, 350);
        assertThat(weft.deadlinesMissed()).isLessThan(backfill.deadlinesMissed() * 3 / 4);
        DeadlineScore.RiskBand safest = weft.deadlineRiskCalibration().get(0);
        DeadlineScore.RiskBand riskiest = weft.deadlineRiskCalibration().get(4);
        assertThat(safest.missed()).isLessThan(safest.jobs() / 50);
        assertThat(riskiest.missed()).isGreaterThan(riskiest.jobs() / 2);
        assertThat(weft.otherJobsMeanDelayHours())
                .isLessThan(1.25 * score(trace, ReplayPolicy.FAST, 0).meanDelayHours());
    }

    private static TraceJob job(String id, long submit, long duration, int gpus, String user) {
        return new TraceJob(id, submit, duration, gpus, user, "", "", "", Ending.SUCCEEDED);
    }

    /** On 16 GPUs, a job every 30 s of 2 to 6 minutes, and one in 16 takes a whole host. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void wholeHostJobsAreNotStarvedByAStreamOfShortOnes(long seed) {
        var random = new Random(seed);
        int[] widths = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 4, 8};
        List<TraceJob> trace = IntStream.range(0, 1000)
                .mapToObj(number -> job(
                        "j" + number,
                        30L * number,
                        120 + random.nextInt(241),
                        widths[random.nextInt(widths.length)],
                        "ann"))
                .toList();
        Function<ReplayPolicy, Long> longest = policy -> Collections.max(
                policy.replay(trace, new Cluster(2, 8, 0), ended -> {}).delays().values());

        assertThat(longest.apply(ReplayPolicy.FAST)).isLessThan(3 * longest.apply(ReplayPolicy.FIFO));
    }

    @Test
    void aPoolOfJobsSixtyTimesAsLongIsAsFair() {
        List<TraceJob> minutes = busyWeeks(1);
        List<TraceJob> hours = minutes.stream()
                .map(job -> job(job.id(), 60 * job.submit(), 60 * job.duration(), job.gpus(), job.user()))
                .toList();
        ReplayScore brief = score(minutes, ReplayPolicy.FAST, 0);
        ReplayScore slow = score(hours, ReplayPolicy.FAST, 0);

        assertThat(slow.meanDelayHours() / 60 / brief.meanDelayHours()).isBetween(1 / 1.5, 1.5);
        assertThat(slow.maxDelayHours() / 60 / brief.maxDelayHours()).isBetween(1 / 1.5, 1.5);
    }

    @Test
    void mostEstimatesAndLatestStartsHold() {
        ReplayScore score = score(busyWeeks(3), ReplayPolicy.FAST, 0);

        assertThat(score.p90HeldPercent()).isBetween(85.0, 95.0);
        assertThat(score.latestStartHeldPercent()).isBetween(80.0, 98.0);
    }

    /** A cycle for each ten minutes of it would be seven million. */
    @Test
    void aJobOfACenturyCostsOnlyAFewCycles() {
        List<TraceJob> trace =
                List.of(job("a", 0, 4_294_967_294L, 8, ""), job("b", 1, 10, 8, ""), job("c", 2, 10, 1, ""));
        List<Integer> steps = new ArrayList<>();

        ReplaySchedule schedule = ReplayPolicy.FAST.replay(trace, new Cluster(1, 8, 0), steps::add);

        assertThat(schedule.entries()).hasSize(3);
        assertThat(steps).hasSizeLessThan(50);
    }
}
