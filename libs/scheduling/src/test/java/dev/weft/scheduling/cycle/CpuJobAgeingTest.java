package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.cpuJob;
import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.resources;
import static dev.weft.scheduling.cycle.TestCluster.sized;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nobody starves where CPU jobs are among those who want the cores. */
class CpuJobAgeingTest {
    private int streamed;

    private static TestCluster.Request urgent(String id) {
        return cpuJob(id, 1, 1).minutes(10).priority(9).by("bob");
    }

    /** Every five minutes the oldest run of the stream ends. Four more of its jobs are always waiting. */
    private void stream(TestCluster cluster, int steps, Function<String, TestCluster.Request> each) {
        for (int step = 0; step < steps; step++) {
            while (cluster.waiting().stream()
                            .filter(id -> id.startsWith("stream"))
                            .count()
                    < 4) {
                cluster.submit(each.apply("stream" + streamed++));
            }
            cluster.pass(Duration.ofMinutes(5)).settle();
            cluster.end(cluster.running().stream().limit(1).toArray(String[]::new));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"ann", "bob"})
    void aWideJobStartsAmongEndlessJobsOfAHigherPriority(String user) {
        var cluster = hosts().change(sized(0, 0, 4, 64));
        stream(cluster, 8, CpuJobAgeingTest::urgent);
        cluster.submit(cpuJob("wide", 4, 1).priority(1).by(user));

        stream(cluster, 12, CpuJobAgeingTest::urgent);
        assertThat(cluster.starts).doesNotContain("wide");
        stream(cluster, 36, CpuJobAgeingTest::urgent);
        assertThat(cluster.starts).contains("wide");
    }

    @Test
    void aSpotJobThatWaitedForItsTurnIsNotStoppedForThoseThatItPassed() {
        var cluster = hosts().change(sized(0, 0, 4, 64));
        stream(cluster, 8, CpuJobAgeingTest::urgent);

        stream(cluster.submit(cpuJob("spot", 4, 1).spot()), 48, CpuJobAgeingTest::urgent);

        assertThat(cluster.starts).containsOnlyOnce("spot");
        assertThat(cluster.stops).isEmpty();
    }

    @Test
    void aJobStartsAmongEndlessGpuJobsThatNameTheCores() {
        Function<String, TestCluster.Request> train = id ->
                job(id, 1).using(1, resources(2, 1)).minutes(20).priority(9).by("bob");
        var cluster = hosts().change(sized(0, 4, 8, 64));
        stream(cluster, 8, train);

        stream(cluster.submit(cpuJob("prepare", 4, 1)), 48, train);

        assertThat(cluster.starts).contains("prepare");
    }

    @Test
    void aGpuJobThatNamesCoresStartsAmongEndlessCpuJobsOfAHigherPriority() {
        var cluster = hosts().change(sized(0, 1, 8, 64));
        stream(cluster, 8, CpuJobAgeingTest::urgent);

        stream(cluster.submit(job("train", 1).using(1, resources(8, 1))), 48, CpuJobAgeingTest::urgent);

        assertThat(cluster.starts).contains("train");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anOldBacklogDoesNotHoldOffAnotherUser(boolean allDiffer) {
        var cluster = hosts().change(sized(0, 0, 4, 64))
                .submit(IntStream.range(0, 150)
                        .mapToObj(i -> cpuJob("flood" + i, 1, 1).limitMinutes(allDiffer ? 60 + i : 60))
                        .toArray(TestCluster.Request[]::new));

        stream(cluster, 120, id -> cpuJob(id, 1, 1).by("bob"));

        List<String> latest = cluster.starts.subList(60, 120);
        assertThat(latest).filteredOn(id -> id.startsWith("stream")).hasSizeBetween(25, 35);
    }

    @Test
    void aRaiseOutlivesAChangeOfLeader() {
        var cluster = hosts().change(sized(0, 0, 4, 64));
        stream(cluster, 8, CpuJobAgeingTest::urgent);
        stream(cluster.submit(cpuJob("wide", 4, 1).priority(1)), 24, CpuJobAgeingTest::urgent);

        var successor = hosts().change(sized(0, 0, 4, 64))
                .submit(urgent("running"))
                .submit(cpuJob("wide", 4, 1).priority(1));
        successor.pool.restore(cluster.pool.memory());

        assertThat(successor.pool.memory().raises())
                .containsKey("wide")
                .isEqualTo(cluster.pool.memory().raises());
    }
}
