package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.outlook.Projection;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Resources;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SchedulerTest {
    @Test
    void smallJobsPackSoThatAWholeHostStaysFree() {
        var cluster = hosts(8, 8);
        List.of("a", "b", "c", "d").forEach(id -> cluster.submit(job(id, 1)));
        assertThat(cluster.submit(job("large", 8)).running()).contains("large");
    }

    @Test
    void aBlockIsAlignedWhereItCanBe() {
        assertThat(hosts(8).submit(job("one", 1)).submit(job("four", 4)).gpusOf("four"))
                .containsExactly(4, 5, 6, 7);
    }

    @Test
    void aJobJoinsWorkThatEndsAboutWhenItDoes() {
        var cluster = hosts(8, 8)
                .submit(job("long", 6).minutes(600))
                .submit(job("short", 6).minutes(10));
        assertThat(cluster.submit(job("brief", 2).minutes(12)).gpusOf("brief")).containsExactly(14, 15);
    }

    @Test
    void aWideJobTakesWholeHostsThatAddUpExactly() {
        assertThat(hosts(8, 6, 6, 2).submit(job("wide", 12)).gpusOf("wide"))
                .isEqualTo(IntStream.range(8, 20).boxed().toList());
    }

    @Test
    void aJobThatOneHostCanHoldIsNeverSplit() {
        assertThat(hosts(8, 4, 4)
                        .submit(job("first", 8))
                        .submit(job("second", 8))
                        .running())
                .containsExactly("first");
    }

    @Test
    void aRangeGetsTheWidestPowerOfTwoThatIsFree() {
        var cluster = hosts(8).submit(job("fixed", 3)).submit(job("range", 1, 8));
        assertThat(cluster.gpusOf("range")).containsExactly(4, 5, 6, 7);
    }

    @Test
    void higherPriorityGoesFirstEvenIfAWiderJobWouldFillTheHost() {
        var cluster =
                hosts(8).submit(job("wide", 8).priority(5), job("urgent", 2).priority(9));
        assertThat(cluster.running()).containsExactly("urgent");
    }

    @Test
    void withinAPriorityTheLeastPredictedWorkGoesFirst() {
        var cluster =
                hosts(1).submit(job("long", 1).minutes(600), job("short", 1).minutes(5));
        assertThat(cluster.running()).containsExactly("short");
    }

    @Test
    void aRevisedEstimateMovesAJobInTheOrder() {
        var cluster = hosts(1).submit(job("running", 1)).submit(job("senior", 1), job("a", 1), job("b", 1));
        cluster.change(new Change.JobRevised(job("b", 1).minutes(6).at(cluster.now)));

        assertThat(cluster.end("running").running()).containsExactly("b");
    }

    @Test
    void anExclusiveJobHoldsTheSmallestWholeHostThatFits() {
        var cluster = hosts(8, 4, 4)
                .submit(job("other", 1))
                .submit(job("alone", 2).exclusive())
                .submit(job("next", 4));

        assertThat(cluster.gpusOf("alone")).containsExactly(12, 13, 14, 15);
        assertThat(cluster.pool.inventory().run(new JobId("alone")).width()).isEqualTo(2);
        assertThat(cluster.gpusOf("next")).startsWith(0);
    }

    @Test
    void everyJobOfALongQueueHasAnExpectedStart() {
        var cluster = hosts(2).submit(TestCluster.jobs("j", 2000, 1, job -> job.minutes(60)));

        assertThat(cluster.expectedWait("j100")).contains(Duration.ofHours(50));
        assertThat(cluster.expectedWait("j1999").orElseThrow().toHours()).isBetween(998L, 1000L);
    }

    @Test
    void anExpectedStartCountsOnBorrowing() {
        var cluster = hosts(2).submit(
                        job("long", 1).minutes(60), job("short", 1).minutes(10))
                .submit(job("large", 2));

        assertThat(cluster.submit(job("brief", 1).limitMinutes(5)).expectedWait("brief"))
                .contains(Duration.ofMinutes(10));
    }

    @Test
    void aGpuThatVanishedGetsNoWork() {
        var cluster = hosts(4).change(TestCluster.host(0, 4, 0b1101, true))
                .submit(job("a", 1), job("b", 1), job("c", 1), job("d", 1));
        assertThat(Stream.of("a", "b", "c").flatMap(id -> cluster.gpusOf(id).stream()))
                .containsExactlyInAnyOrder(0, 2, 3);
        assertThat(cluster.reason("d")).isEqualTo("HOSTS_DOWN: needs 1 GPU; 0 are free, and h0 has 1 GPU out of use");
    }

    @Test
    void theOutlookFollowsEachJobWithTheNextAtOnce() {
        var cluster = hosts(2).submit(job("now", 2).minutes(10))
                .submit(job("next", 2).minutes(100), job("last", 1).minutes(500));
        Projection outlook = cluster.projection();
        assertThat(cluster.expectedWait("next")).contains(Duration.ofMinutes(10));
        assertThat(cluster.expectedWait("last")).contains(Duration.ofMinutes(110));
        assertThat(outlook.grid(Duration.ofHours(1)).subList(0, 3))
                .containsExactly(List.of("now", "now"), List.of("next", "next"), Arrays.asList("last", null));
    }

    @Test
    void theGridNeverShowsAJobOnPartOfItsBlock() {
        var cluster =
                hosts(2).submit(job("now", 1).minutes(10)).submit(job("next", 2).minutes(100));
        assertThat(cluster.projection().grid(Duration.ofHours(1)).subList(0, 2))
                .containsExactly(Arrays.asList("now", null), List.of("next", "next"));
    }

    @Test
    void aLatestStartAllowsForWhatIsNotKnown() {
        var cluster = hosts(8).submit(job("unknown", 8).minutes(40, 240).limitMinutes(120))
                .submit(job("next", 8));

        Projection.Start start = cluster.start("next").orElseThrow();

        assertThat(start.expected()).isEqualTo(cluster.now.plus(Duration.ofMinutes(40)));
        assertThat(Duration.between(cluster.now, start.latest()).toMinutes()).isBetween(120L, 160L);
    }

    @Test
    void theGridDrawsTheReplicasThatAServiceWillHave() {
        var cluster = hosts(8, 8, 8).change(TestCluster.service(1, Instant.EPOCH.plus(Duration.ofHours(12)), 22, 0.01));

        List<Long> replicas = cluster.projection().grid(Duration.ofHours(1)).stream()
                .map(row -> row.stream().filter(Objects::nonNull).count())
                .toList();

        assertThat(replicas.subList(0, 12)).containsOnly(0L);
        assertThat(replicas.subList(12, 24)).containsOnly(22L);
    }

    @Test
    void aRetryPrefersAHostThatItHasNotFailedOn() {
        assertThat(hosts(8, 8).submit(job("retry", 1).failedOn("h0")).gpusOf("retry"))
                .containsExactly(8);
        assertThat(hosts(8).submit(job("retry", 1).failedOn("h0")).gpusOf("retry"))
                .containsExactly(0);
    }

    @Test
    void aHostTakesNoMoreThanItsCoresAndMemory() {
        var cluster = hosts().change(new Host(0, "h0", 8, new Resources(16, 100), 0xFF, true, Set.of(), null));

        cluster.submit(
                job("a", 1).using(1, new Resources(12, 10)),
                job("cores", 1).using(1, new Resources(5, 10)),
                job("memory", 1).using(1, new Resources(1, 91)),
                job("fits", 1).using(1, new Resources(4, 90)));

        assertThat(cluster.running()).containsExactly("a", "fits");
        assertThat(cluster.reason("cores")).contains("6 are free, but h0 has 0 cores");
    }

    @Test
    void partsOfAGpuShareOneOnlyWithTheirUsersOthers() {
        var cluster = hosts(3).submit(TestCluster.jobs("ann", 3, 1, job -> job.using(0.4, Resources.NONE)))
                .submit(job("bob", 1).by("bob").using(0.2, Resources.NONE));

        assertThat(Stream.of("ann0", "ann1", "ann2", "bob").flatMap(id -> cluster.gpusOf(id).stream()))
                .containsExactly(0, 0, 1, 2);
        assertThat(cluster.submit(job("whole", 1)).end("ann0").waiting()).containsExactly("whole");
        assertThat(cluster.end("ann1").gpusOf("whole")).containsExactly(0);
    }
}
