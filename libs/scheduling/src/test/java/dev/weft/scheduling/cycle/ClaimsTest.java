package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.jobs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.StoredSchedulerState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ClaimsTest {
    private static final Duration HALF_MINUTE = Duration.ofSeconds(30);

    private static TestCluster eightJobsThatEndAMinuteApart() {
        var cluster = hosts(8);
        IntStream.rangeClosed(1, 8)
                .forEach(minute -> cluster.submit(job("m" + minute, 1).minutes(minute)));
        return cluster;
    }

    @Test
    void aLargeJobStartsWhenTheLastJobBeforeItEndsThoughSmallOnesKeepComing() {
        var cluster = eightJobsThatEndAMinuteApart().submit(job("large", 8));
        for (int minute = 1; minute <= 8; minute++) {
            cluster.pass(HALF_MINUTE).submit(job("a" + minute, 1).minutes(10).priority(4));
            cluster.pass(HALF_MINUTE)
                    .end("m" + minute)
                    .submit(job("b" + minute, 1).minutes(10).priority(4));
        }
        assertThat(cluster.running()).containsExactly("large");
    }

    @Test
    void aJobThatEndsBeforeTheClaimIsDueBorrowsItsGpus() {
        var cluster = eightJobsThatEndAMinuteApart().submit(job("large", 8)).end("m1", "m2", "m3", "m4");
        cluster.submit(
                job("estimated", 1).minutes(5),
                job("limited", 1).limitMinutes(5),
                job("unknown", 1),
                job("slow", 1).minutes(9));
        assertThat(cluster.running()).contains("estimated", "limited").doesNotContain("unknown", "slow");
    }

    @Test
    void twoClaimsThatDoNotBothFitBesideAGuaranteeStartInTurn() {
        var cluster =
                hosts(4, 4, 4).queue("owed", 4, 12, 1).submit(job("all", 12).in("owed"));
        cluster.submit(job("senior", 8).in("a").priority(6), job("junior", 4).in("b"));

        assertThat(cluster.end("all").running()).containsExactly("senior");
        assertThat(cluster.end("senior").running()).containsExactly("junior");
    }

    @Test
    void aJobThatCanNeverFitBesideAGuaranteeHoldsNoOtherBack() {
        var cluster =
                hosts(4, 4, 4).queue("owed", 4, 12, 1).submit(job("wide", 12)).submit(job("small", 1));

        assertThat(cluster.running()).containsExactly("small");
        assertThat(cluster.reason("wide"))
                .contains("even in an idle pool: the pool's 12 must leave 4 for the guarantee of queue owed");
    }

    @Test
    void aStoredHoldForAJobThatIsNotBackIsDropped() {
        var pool = new PoolState(() -> Instant.EPOCH, null);
        pool.apply(new Change.HostChanged(TestCluster.host(0, 1, 1, true)));
        var away = new JobId("backing-off");
        Block gpu = Block.of(new Block.Part(0, 1));

        pool.restore(new StoredSchedulerState(
                List.of(new Claim(away, gpu, Instant.EPOCH, Set.of())),
                List.of(new Promise(away, gpu, 1)),
                Map.of(),
                null,
                null,
                null));

        assertThat(Scheduler.decide(pool)).isEmpty();
        assertThat(pool.memory()).isEqualTo(StoredSchedulerState.NONE);
    }

    @Test
    void nothingIsLentBehindAJobOfUnknownLength() {
        var cluster = hosts(8).submit(job("unknown", 1))
                .submit(job("large", 8))
                .submit(job("brief", 1).limitMinutes(1));
        assertThat(cluster.running()).containsExactly("unknown");
    }

    @Test
    void aJobThatMayWellBeLongDoesNotBorrowFromAnUrgentOne() {
        var cluster = hosts(8).submit(jobs("first", 4, 1, job -> job.minutes(2)))
                .submit(job("urgent", 8).priority(9));

        cluster.submit(jobs("new", 4, 1, job -> job.minutes(0.02, 20).limitMinutes(30)));

        assertThat(cluster.pass(Duration.ofMinutes(2))
                        .end("first0", "first1", "first2", "first3")
                        .running())
                .containsExactly("urgent");
    }

    @Test
    void claimsAndPromisesOutliveAnUnrelatedHost() {
        var cluster = hosts(2, 8, 4)
                .with(job("firm", 6), 1, 0)
                .with(job("spot", 4).spot(), 2, 0)
                .submit(job("large", 8), job("urgent", 4).priority(9));
        Change.Planned before = cluster.pool.planned();
        assertThat(List.of(before.claims().size(), before.promises().size())).containsOnly(1);

        cluster.pool.apply(new Change.HostRemoved(0));

        assertThat(cluster.pool.planned()).isEqualTo(before);
        assertThat(cluster.settle().gpusOf("urgent")).containsExactly(8, 9, 10, 11);
        assertThat(cluster.end("firm").gpusOf("large")).hasSize(8);
    }

    @Test
    void aBorrowerThatOverrunsMakesNoRoomForAnother() {
        var cluster = hosts(8).submit(job("first", 1).minutes(10))
                .submit(job("large", 8))
                .pass(HALF_MINUTE);
        cluster.submit(job("overruns", 1).minutes(5))
                .pass(Duration.ofMinutes(60))
                .end("first")
                .submit(job("next", 1).minutes(1));
        assertThat(cluster.running()).containsExactly("overruns");
    }

    @Test
    void aWideJobCollectsFreedGpusAheadOfManySmallOnes() {
        var cluster = hosts(8);
        IntStream.range(0, 8).forEach(i -> cluster.submit(job("old" + i, 1)));
        cluster.submit(job("four", 4)).pass(Duration.ofSeconds(1));
        cluster.submit(
                IntStream.range(0, 200).mapToObj(i -> job("small" + i, 1)).toArray(TestCluster.Request[]::new));
        IntStream.of(6, 1, 4, 3, 0, 7, 5, 2)
                .forEach(i -> cluster.pass(HALF_MINUTE).end("old" + i));
        assertThat(cluster.running()).contains("four").hasSize(5);
    }

    @Test
    void narrowJobsPassForAWhileAfterAClaimantHasStarted() {
        var cluster = hosts(8).submit(job("running", 8)).submit(job("first", 8)).submit(job("second", 8));
        cluster.pass(Duration.ofHours(1)).end("running").submit(job("early", 1)).end("first");
        assertThat(cluster.running()).containsExactly("early");

        cluster.pass(Duration.ofHours(17)).submit(job("late", 1).minutes(6000)).end("early");
        assertThat(cluster.running()).containsExactly("second");
    }

    @Test
    void aClaimOnMuchOfThePoolNeverTrustsAnEstimate() {
        var cluster = hosts(8, 8).submit(job("long", 1).minutes(600)).submit(job("wide", 16));
        cluster.submit(job("estimated", 1).minutes(5), job("limited", 1).limitMinutes(5));
        assertThat(cluster.running()).containsExactly("long", "limited");
    }

    @Test
    void aClaimOnHalfThePoolTrustsEstimates() {
        var cluster = hosts(8, 8, 8, 8)
                .submit(job("wide", 16).minutes(6000))
                .submit(job("long", 1).minutes(600))
                .submit(job("half", 16));
        assertThat(cluster.submit(job("estimated", 1).minutes(5)).running())
                .containsExactly("wide", "long", "estimated");
    }

    @Test
    void aJobThatMustWaitForAWideOneClaimsItsHostsAndLeavesTheFreeOnesOpen() {
        var cluster = hosts(8, 8, 8, 8).submit(job("running", 24)).submit(job("next", 24));
        cluster.pass(Duration.ofDays(3)).submit(job("small", 8));
        assertThat(cluster.running()).containsExactly("running", "small");
        assertThat(cluster.end("running").running()).containsExactly("small", "next");
    }

    @Test
    void aClaimLeavesAHostOnWhichAReplicaHasStarted() {
        var cluster = hosts(8, 8)
                .with(job("brief", 2).minutes(5), 0, 0)
                .with(job("longer", 8).minutes(60), 1, 0);
        assertThat(cluster.submit(job("large", 8)).reason("large")).contains("claimed 8 on h0");

        cluster.submit(job("replica", 1).as(PreemptionClass.REPLICA).minutes(6000))
                .pass(HALF_MINUTE);
        assertThat(cluster.reason("large")).contains("claimed 8 on h1");
    }

    @Test
    void gpusThatTheClaimantCannotUseStayOpen() {
        var cluster = hosts(8).submit(job("six", 6)).submit(job("four", 4)).submit(job("one", 1));
        assertThat(cluster.running()).containsExactly("six", "one");
    }

    @Test
    void aJobOfHigherPriorityTakesTheClaimOver() {
        var cluster = hosts(8).submit(job("running", 8))
                .submit(job("first", 8))
                .submit(job("urgent", 8).priority(9));
        assertThat(cluster.end("running").running()).containsExactly("urgent");
    }

    @Test
    void aCancelledClaimantFreesItsGpusAtOnce() {
        var cluster = hosts(8).submit(job("running", 4)).submit(job("large", 8)).submit(job("small", 1));
        assertThat(cluster.end("large").running()).containsExactly("running", "small");
    }

    @Test
    void aClaimLeavesAHostThatGoesDown() {
        var cluster = hosts(8, 8)
                .submit(job("short", 6).minutes(1))
                .submit(job("long", 6).minutes(60))
                .submit(job("large", 8));
        assertThat(cluster.reason("large")).contains("claimed 8 on h0");
        assertThat(cluster.change(TestCluster.host(0, 8, 0xFF, false)).reason("large"))
                .contains("claimed 8 on h1");
    }

    @Test
    void aJobThatCannotRunWhileAHostIsDownClaimsNothing() {
        var cluster = hosts(8, 8)
                .change(TestCluster.host(1, 8, 0xFF, false))
                .submit(job("both", 16))
                .submit(job("small", 1));
        assertThat(cluster.running()).containsExactly("small");
    }

    @Test
    void aJobThatNeedsAReplicasGpuClaimsNothing() {
        var cluster = hosts(8, 8)
                .change(TestCluster.service(1, Instant.EPOCH, 1, 0))
                .submit(job("replica", 1).as(PreemptionClass.REPLICA));

        assertThat(cluster.submit(job("all", 16).spot()).submit(job("small", 1)).running())
                .containsExactly("replica", "small");
    }

    @Test
    void anExclusiveJobWhoseHostIsOwedClaimsNothing() {
        var cluster = hosts(8).queue("owed", 1, 8, 1)
                .submit(job("alone", 1).exclusive())
                .submit(job("small", 1));

        assertThat(cluster.running()).containsExactly("small");
        assertThat(cluster.expectedWait("alone")).isEmpty();
    }
}
