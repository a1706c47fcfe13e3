package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.jobs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.spot.CheckpointInterval;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpotTest {
    private static final int NO_CAP = Integer.MAX_VALUE;
    private static final Duration SECOND = Duration.ofSeconds(1);

    @Test
    void aGuaranteeIsTakenBackFromTheQueueThatBorrowedIt() {
        var cluster = hosts(8).queue("p", 2, NO_CAP, 1).queue("t", 1, NO_CAP, 1);
        cluster.submit(job("p", 2).in("p").spot().priority(1))
                .submit(jobs("b", 6, 1, job -> job.in("b").spot()));

        cluster.submit(job("t", 1).in("t").priority(1)).settle();

        assertThat(cluster.stops).singleElement().asString().startsWith("b");
        assertThat(cluster.running()).contains("p", "t");
    }

    @Test
    void anUrgentJobTakesNoMoreOfAQueueThanItHasBeyondItsGuarantee() {
        var cluster = hosts(4).queue("p", 3, NO_CAP, 1)
                .submit(jobs("p", 4, 1, job -> job.in("p").spot()));

        assertThat(cluster.submit(job("two", 2).spot().priority(9)).stops).isEmpty();
        assertThat(cluster.end("two").submit(job("one", 1).spot().priority(9)).stops)
                .hasSize(1);
    }

    private static TestCluster fragmented(PreemptionClass small) {
        var cluster = hosts(8, 8, 8);
        for (int host = 0; host < 3; host++) {
            cluster.with(job("four" + host, 4).minutes(6000), host, 0)
                    .with(job("two" + host, 2).as(small).minutes(6000), host, 4);
        }
        return cluster.with(job("one0", 1).as(small).minutes(6000), 0, 6)
                .with(job("one2", 1).as(small).minutes(6000), 2, 6);
    }

    @ParameterizedTest
    @CsvSource({"SPOT_SAVING", "SPOT_RESTARTING"})
    void theFewestSpotJobsAreMovedToMakeABlockWhole(PreemptionClass small) {
        var cluster = fragmented(small).submit(job("new", 4));

        assertThat(cluster.pool.planned().promises()).hasSize(3);
        assertThat(cluster.settle().stops).containsExactly("two0", "one0");
        assertThat(cluster.waiting()).isEmpty();
    }

    @Test
    void aMovedJobKeepsItsNewPlaceWhileItSaves() {
        var cluster =
                fragmented(PreemptionClass.SPOT_SAVING).submit(job("new", 4)).submit(job("late", 1));

        assertThat(cluster.settle().waiting()).containsExactly("late");
    }

    @Test
    void onDemandJobsAreNotMoved() {
        var cluster = fragmented(PreemptionClass.ON_DEMAND).submit(job("new", 4).priority(10));

        assertThat(cluster.stops).isEmpty();
        assertThat(cluster.reason("new")).contains("4 are free, but at most 2 together");
    }

    @Test
    void nothingIsMovedUnlessEveryMoverHasAPlace() {
        var cluster = hosts(4, 4, 4)
                .with(job("a", 2).spot(), 0, 0)
                .with(job("b", 3), 1, 0)
                .with(job("c", 3), 2, 0);

        assertThat(cluster.submit(job("new", 4)).stops).isEmpty();
    }

    @Test
    void nothingIsStoppedForAJobThatWouldStillNotStart() {
        var cluster = hosts(8, 8);
        for (int host = 0; host < 2; host++) {
            cluster.with(job("firm" + host, 4), host, 0)
                    .with(job("spot" + host, 4).spot(), host, 4);
        }

        assertThat(cluster.submit(job("eight", 8).priority(9)).stops).isEmpty();
        cluster.submit(job("four", 4).priority(9));
        IntStream.range(0, 10).forEach(cycle -> cluster.pass(SECOND));
        assertThat(cluster.stops).hasSize(1);

        List<Integer> freed = cluster.gpusOf(cluster.stops.get(0));
        assertThat(cluster.reason("four")).startsWith("MAKING_ROOM: 4 GPUs are held for it");
        assertThat(cluster.settle().gpusOf("four")).isEqualTo(freed);
        assertThat(cluster.stops).hasSize(1);
    }

    @Test
    void freedGpusAreHeldUntilTheLastVictimHasGone() {
        var cluster = hosts(8).submit(job("quick", 4).spot(), job("slow", 4).spot())
                .submit(job("urgent", 8).priority(9));

        cluster.pass(SECOND).exit("quick").submit(job("small", 1).priority(10));
        assertThat(cluster.running()).containsExactly("slow");

        cluster.end("small").pass(Duration.ofSeconds(29)).exit("slow");
        IntStream.range(0, 100).forEach(cycle -> cluster.pass(SECOND));
        assertThat(cluster.running()).containsExactly("urgent");
        assertThat(cluster.stops).containsExactlyInAnyOrder("quick", "slow");
    }

    @Test
    void aCancelledBeneficiaryGivesTheGpusBack() {
        var cluster = hosts(8).submit(job("spot", 8).spot())
                .submit(job("urgent", 8).priority(9))
                .end("urgent");

        assertThat(cluster.settle().running()).containsExactly("spot");
    }

    @Test
    void oneVictimServesSeveralSmallJobs() {
        var cluster = hosts(8, 8).submit(jobs("spot", 2, 8, TestCluster.Request::spot));

        cluster.submit(jobs("urgent", 3, 2, job -> job.priority(9)))
                .submit(job("later", 2).priority(9));

        assertThat(cluster.settle().stops).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"a, b, 0", "b, a, 0", "a, b, 1", "b, a, 1"})
    void theJobWithLeastToLoseGoes(String old, String young, int oldGpu) {
        var cluster = hosts(2).with(job(old, 1).as(PreemptionClass.SPOT_RESTARTING), 0, oldGpu)
                .pass(Duration.ofHours(20));
        cluster.with(job(young, 1).as(PreemptionClass.SPOT_RESTARTING), 0, 1 - oldGpu)
                .pass(Duration.ofMinutes(2));

        assertThat(cluster.submit(job("urgent", 1).priority(9)).stops).containsExactly(young);
    }

    @ParameterizedTest
    @CsvSource({"SPOT_SAVING", "SPOT_RESTARTING"})
    void aStoppedJobKeepsItsAge(PreemptionClass preemptionClass) {
        var cluster =
                hosts(1).submit(job("a", 1).as(preemptionClass)).pass(SECOND).submit(job("b", 1), job("c", 1));

        cluster.pass(Duration.ofMinutes(1))
                .submit(job("urgent", 1).priority(9))
                .settle()
                .end("urgent");

        assertThat(cluster.running()).containsExactly("a");
    }

    @Test
    void aLongJobThatSavesGivesWayToAShortOneOnceItHasGotOn() {
        var cluster = hosts(1).submit(job("long", 1).spot().minutes(6000))
                .submit(job("short", 1).minutes(5));
        assertThat(cluster.stops).isEmpty();

        cluster.pass(Duration.ofHours(1)).settle();

        assertThat(cluster.running()).containsExactly("short");
    }

    @Test
    void workThatWouldBeLostIsNotStoppedForAnEqualPriority() {
        var cluster = hosts(1).submit(
                        job("long", 1).as(PreemptionClass.SPOT_RESTARTING).minutes(60000))
                .submit(job("short", 1).minutes(5));

        assertThat(cluster.pass(Duration.ofDays(5)).stops).isEmpty();
    }

    @Test
    void aJobSavesMoreOftenTheQuickerItSavesAndTheMoreItIsStopped() {
        Duration minute = Duration.ofMinutes(1);
        Duration usual = CheckpointInterval.of(minute, true, 1, Duration.ZERO, 0);

        assertThat(usual).hasMinutes(26);
        assertThat(CheckpointInterval.of(minute.multipliedBy(4), true, 1, Duration.ZERO, 0))
                .hasMinutes(53);
        assertThat(CheckpointInterval.of(minute, true, 1, Duration.ofHours(1), 6))
                .hasMinutes(10);
        assertThat(CheckpointInterval.of(minute, false, 1, Duration.ZERO, 0)).hasMinutes(92);
        assertThat(CheckpointInterval.of(Duration.ZERO, true, 1, Duration.ZERO, 0))
                .hasMinutes(2);
    }

    @Test
    void aJobOnMuchOfThePoolIsNotStoppedForAShorterOne() {
        var narrow = hosts(8).submit(job("long", 8).spot().minutes(600)).pass(Duration.ofHours(1));
        var veryWide = hosts(8, 8).submit(job("long", 16).spot().minutes(600)).pass(Duration.ofHours(1));

        assertThat(narrow.submit(job("brief", 8).minutes(5)).stops).containsExactly("long");
        assertThat(veryWide.submit(job("brief", 8).minutes(5)).stops).isEmpty();
    }
}
