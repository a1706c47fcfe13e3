package dev.weft.simulator.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.weft.forecasting.hours.Ending;
import dev.weft.simulator.trace.TraceJob;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReplayDeadlinesTest {
    private static final ReplayDeadlines FIFTH = new ReplayDeadlines(20);

    private static TraceJob job(String id, long submit, long duration) {
        return new TraceJob(id, submit, duration, 1, "", "", "", "", Ending.SUCCEEDED);
    }

    /** The ids are those that Python's {@code zlib.crc32} gives. */
    @Test
    void jobsArePickedByTheChecksumOfTheirIds() {
        assertThat(IntStream.range(0, 30).filter(id -> FIFTH.has(job("" + id, 0, 60))))
                .containsExactly(13, 15, 22);
    }

    @Test
    void estimatesAreWithinAFactorOfTwoAndUnbiasedAmongThePickedJobs() {
        List<TraceJob> picked = IntStream.range(0, 10_000)
                .mapToObj(id -> job("" + id, 100, 1000))
                .filter(FIFTH::has)
                .toList();
        var errors = picked.stream()
                .mapToDouble(job -> Math.log(FIFTH.estimate(job) / 1000) / Math.log(2))
                .summaryStatistics();

        assertThat(errors.getMin()).isBetween(-1.0, -0.99);
        assertThat(errors.getMax()).isBetween(0.99, 1.0);
        assertThat(errors.getAverage()).isCloseTo(0, within(0.05));
        assertThat(FIFTH.finishBy(picked.get(0))).isEqualTo(100 + Math.round(3 * FIFTH.estimate(picked.get(0))) + 7200);
    }

    @Test
    void aJobBehindADayOfWorkMissesAndWasToldSo() {
        List<TraceJob> trace = List.of(job("long", 0, 86_400), job("short", 1, 60));
        var cluster = new Cluster(1, 1, 0, null, new ReplayDeadlines(100));

        DeadlineScore score = ReplayScore.of(ReplayPolicy.FAST.replay(trace, cluster, ended -> {}))
                .deadlines();

        assertThat(score.deadlinesMet()).isOne();
        assertThat(score.deadlinesMissed()).isOne();
        assertThat(score.otherJobsMeanDelayHours()).isNull();
        assertThat(score.deadlineRiskCalibration())
                .filteredOn(band -> band.missed() == 1)
                .singleElement()
                .satisfies(band -> assertThat(band.expectedMissed()).isGreaterThan(0.7));
    }
}
