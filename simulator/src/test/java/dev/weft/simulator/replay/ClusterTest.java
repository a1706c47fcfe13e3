package dev.weft.simulator.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.forecasting.hours.Ending;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.simulator.trace.TraceJob;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a job's range and limit come to on a cluster. */
class ClusterTest {
    private static TraceJob job(int gpus, int min, int max) {
        return new TraceJob("a", 0, 1001, gpus, "", "", "", "", Ending.SUCCEEDED)
                .withRequests(new GpuRange(min, max), 9, Duration.ofMinutes(20));
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            # GPUs a host, the job's count and range, its range on four such hosts
            8,  3,  3,   3,   3,  3
            8, 12, 12,  12,  16, 16
            8,  2,  2,   8,   2,  8
            8,  3,  3, 100,   4, 32
            8,  5,  5,   7,   5,  5
            6,  2,  2,  16,   2,  4
            6,  8,  8,  16,  12, 12
            """)
    void aRangeKeepsTheCountsThatTheClusterCanGive(int host, int gpus, int min, int max, int least, int most) {
        assertThat(new Cluster(4, host, 0).range(job(gpus, min, max))).isEqualTo(new GpuRange(least, most));
    }

    @Test
    void aRangeLeavesRoomForTheServicesPeak() {
        assertThat(new Cluster(4, 8, 0, Demand.of(List.of(1L), 1)).range(job(2, 2, 32)))
                .isEqualTo(new GpuRange(2, 16));
    }

    @Test
    void workScalesPerfectlyAndTheLimitHoldsOnTheFewestGpus() {
        var cluster = new Cluster(4, 8, 0);

        assertThat(cluster.duration(job(4, 2, 8), 8)).isEqualTo(501);
        assertThat(cluster.duration(job(4, 2, 8), 2)).isEqualTo(2002);
        assertThat(cluster.timeLimit(job(4, 2, 8))).hasSeconds(2400);
        assertThat(cluster.timeLimit(job(3, 3, 8))).hasSeconds(1200);
    }

    @Test
    void roundingUpToWholeHostsMakesAJobNoFaster() {
        assertThat(new Cluster(4, 8, 0).duration(job(12, 12, 12), 16)).isEqualTo(1001);
    }

    @Test
    void aBaselineKeepsTheOrderOfArrivalAndTheJobsOwnCount() {
        var first = new TraceJob("first", 0, 100, 8, "", "", "", "", Ending.SUCCEEDED);

        assertThat(ReplayPolicy.BACKFILL
                        .replay(List.of(first, job(4, 2, 8)), new Cluster(1, 8, 0), ended -> {})
                        .entries())
                .map(run -> run.start() + "-" + run.end() + " on " + run.gpus().size())
                .containsExactly("0-100 on 8", "100-1101 on 4");
    }

    @Test
    void aJobThatEndsEarlyOnMoreGpusHasNoDelay() {
        var run = new ReplaySchedule.Entry(job(1, 1, 2), 10, 511, List.of(0, 1));

        assertThat(new ReplaySchedule(new Cluster(1, 8, 0), List.of(run), List.of())
                        .delays()
                        .values())
                .containsExactly(0L);
    }
}
