package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.jobs;
import static dev.weft.scheduling.cycle.TestCluster.service;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The plan decides as far as its estimates can be trusted. The manual's worked example is the first two tests. */
class CyclePlanTest {
    private static final Duration HOUR = Duration.ofHours(1);

    private static TestCluster halfBusy(TestCluster.Request running) {
        return hosts(8).submit(running);
    }

    @Test
    void gpusStayIdleForAWiderStartWhereThatGetsMoreDone() {
        var cluster = halfBusy(job("running", 6).minutes(60))
                .submit(job("range", 2, 8).minutes(20 * 60));

        assertThat(cluster.reason("range"))
                .isEqualTo("PLANNED: the plan starts it in 60 min on 8 GPUs, which gets more done than a start now");
        cluster.submit(
                job("brief", 1).minutes(45).priority(4),
                job("long", 1).minutes(600).priority(1));
        assertThat(cluster.running()).containsExactly("running", "brief");
        assertThat(cluster.reason("long")).contains("kept for range");
        assertThat(cluster.pass(Duration.ofMinutes(45))
                        .end("brief")
                        .pass(Duration.ofMinutes(15))
                        .end("running")
                        .gpusOf("range"))
                .hasSize(8);
    }

    @Test
    void noGpuStaysIdleOnAGuess() {
        var cluster = halfBusy(job("running", 6).minutes(60, 300))
                .submit(job("range", 2, 8).minutes(20 * 60));

        assertThat(cluster.gpusOf("range")).hasSize(2);
    }

    @Test
    void aJobThatOutlastsItsEstimateIsNoLongerWaitedFor() {
        var cluster = halfBusy(job("running", 6).minutes(60))
                .submit(job("range", 2, 8).minutes(20 * 60));

        assertThat(cluster.pass(HOUR.plusMinutes(10)).gpusOf("range")).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"1, wide", "1.3, wide", "6, urgent"})
    void theOrderGivesWayOnlyToAGainThatTheEstimatesCanBack(double p90OverP50, String first) {
        var cluster = hosts(8).submit(
                        job("wide", 8).minutes(60, 60 * p90OverP50),
                        job("urgent", 1).priority(6).minutes(240, 240 * p90OverP50));

        assertThat(cluster.running()).containsExactly(first);
    }

    @Test
    void ofPlansOfEqualValueTheShorterWaitsWin() {
        var cluster = hosts(1).submit(
                        job("long", 1).minutes(600),
                        job("short", 1).minutes(60),
                        job("middle", 1).minutes(180));

        assertThat(cluster.end("short").end("middle").starts).containsExactly("short", "middle", "long");
    }

    @Test
    void aRangeTakesTheWidthThatEndsBeforeAServiceRises() {
        var cluster = hosts(8).change(service(1, Instant.EPOCH.plus(HOUR.multipliedBy(2)), 8, 0.01));

        cluster.submit(
                job("first", 1, 8).minutes(8 * 60),
                job("second", 4).minutes(120),
                job("never", 1).minutes(121));

        assertThat(cluster.gpusOf("first")).hasSize(4);
        assertThat(cluster.running()).containsExactlyInAnyOrder("first", "second");
    }

    @Test
    void aPlannedStartThatACapRefusesHoldsNothingBack() {
        var cluster = hosts(8).queue("capped", 0, 4, 1);

        cluster.submit(Stream.concat(
                        Stream.of(jobs(
                                "capped",
                                2,
                                4,
                                job -> job.in("capped").priority(9).minutes(60))),
                        Stream.of(job("other", 4).minutes(60)))
                .toArray(TestCluster.Request[]::new));

        assertThat(cluster.running()).containsExactly("capped0", "other");
    }
}
