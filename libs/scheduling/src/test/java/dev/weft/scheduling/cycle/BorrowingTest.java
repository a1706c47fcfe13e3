package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.draining;
import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.jobs;
import static dev.weft.scheduling.cycle.TestCluster.service;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Service;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each kind of reservation covers the pool's only 8 GPUs, and falls due in an hour. */
class BorrowingTest {
    private static final Duration HOUR = Duration.ofHours(1);

    enum Lender {
        STRICT_SERVICE(true, "SERVICE_PEAK"),
        LENIENT_SERVICE(false, "SERVICE_PEAK"),
        SERVICE_OF_WIDE_REPLICAS(true, "SERVICE_PEAK"),
        STRICT_GUARANTEE(true, "GUARANTEED"),
        LENIENT_GUARANTEE(false, "GUARANTEED"),
        DRAIN(true, "DRAINING"),
        LARGE_JOB_HOSTS(false, "LARGE_JOB_HOSTS");

        final boolean strict;
        final String reason;

        Lender(boolean strict, String reason) {
            this.strict = strict;
            this.reason = reason;
        }

        TestCluster cluster() {
            Instant due = Instant.EPOCH.plus(HOUR);
            return hosts(8).change(
                            switch (this) {
                                case STRICT_SERVICE, LENIENT_SERVICE -> service(1, due, 8, strict ? 0 : 0.01);
                                case SERVICE_OF_WIDE_REPLICAS -> service(4, due, 2, 0);
                                case STRICT_GUARANTEE, LENIENT_GUARANTEE ->
                                    new Change.QueueChanged(new Queue("owner", 8, 8, 8, 1, HOUR, strict));
                                case DRAIN -> new Change.HostChanged(draining(0, 8, due));
                                case LARGE_JOB_HOSTS -> new Change.PoolRulesChanged(1, true);
                            });
        }
    }

    @ParameterizedTest
    @EnumSource
    void aJobMayBorrowIfItWillGiveBackInTime(Lender lender) {
        var cluster = lender.cluster()
                .submit(
                        job("spot", 1).spot(),
                        job("limited", 1).limitMinutes(60),
                        job("estimated", 1).minutes(50),
                        job("unknown", 1),
                        job("overLimit", 1).limitMinutes(61),
                        job("slow", 1).minutes(70));

        assertThat(cluster.running())
                .containsExactlyInAnyOrderElementsOf(
                        lender.strict ? List.of("spot", "limited") : List.of("spot", "limited", "estimated"));
        assertThat(cluster.reason("unknown")).startsWith(lender.reason).endsWith("or one with a timeLimit of 57 min");
    }

    @Test
    void aDrainStopsSpotJobsAndNoOthers() {
        var cluster = hosts(8, 8).submit(job("spot", 4).spot(), job("firm", 4));

        cluster.change(draining(0, 8, cluster.now.plus(HOUR)));
        assertThat(cluster.stops).isEmpty();

        assertThat(cluster.pass(HOUR).settle().stops).containsExactly("spot");
        assertThat(cluster.gpusOf("spot")).allMatch(gpu -> gpu >= 8);
    }

    @Test
    void aLargeJobTakesItsHostBackFromSpotJobsOfAnyPriority() {
        var cluster = hosts(8, 8)
                .change(new Change.PoolRulesChanged(1, true))
                .submit(jobs("small", 9, 1, job -> job.spot().priority(9)));
        assertThat(cluster.gpusOf("small8")).containsExactly(8);

        cluster.submit(job("large", 8)).settle();

        assertThat(cluster.gpusOf("large")).startsWith(8);
    }

    @Test
    void aClaimantStopsTheSpotJobsThatBorrowedItsHole() {
        var cluster = hosts(8).submit(job("first", 2))
                .submit(job("large", 8))
                .submit(job("spot", 6).as(PreemptionClass.SPOT_RESTARTING));
        assertThat(cluster.running()).containsExactly("first", "spot");

        assertThat(cluster.pass(HOUR).end("first").settle().running()).containsExactly("large");
    }

    @Test
    void aReplicaTakesItsGpusBackFromSpotJobsOfAnyPriority() {
        var cluster = Lender.STRICT_SERVICE
                .cluster()
                .submit(jobs("spot", 4, 2, job -> job.spot().priority(10)));

        cluster.submit(jobs("replica", 2, 1, job -> job.as(PreemptionClass.REPLICA)))
                .settle();

        assertThat(cluster.stops).hasSize(1);
        assertThat(cluster.running()).contains("replica0", "replica1");
    }

    @Test
    void scatteredJobsLeaveAWholeBlockForAComingReplica() {
        var cluster = hosts(8, 8)
                .with(job("first", 1), 0, 0)
                .with(job("soon", 6).limitMinutes(45), 0, 2)
                .change(service(8, Instant.EPOCH.plus(HOUR), 1, 0));

        cluster.submit(job("endless", 4), job("brief", 4).limitMinutes(30));

        assertThat(cluster.waiting()).containsExactly("endless");
        assertThat(cluster.reason("endless")).contains("kept for whole replicas of service chat");
        cluster.pass(HOUR).end("brief", "soon").submit(job("replica", 8).as(PreemptionClass.REPLICA));
        assertThat(cluster.gpusOf("replica")).hasSize(8);
    }

    @Test
    void aJobThatCanNeverFitBesideThePeakClaimsNothing() {
        var cluster = hosts(8).change(service(1, Instant.EPOCH.plus(HOUR), 4, 0));

        cluster.submit(job("large", 8)).submit(job("small", 4));

        assertThat(cluster.running()).containsExactly("small");
        assertThat(cluster.reason("large"))
                .contains("even in an idle pool: in 60 min the pool's 8 must leave 4 for service chat");
        assertThat(cluster.expectedWait("large")).isEmpty();
    }

    /** Each has one chance in two of being gone in an hour, so none could promise it alone. */
    @Test
    void manyUncertainJobsShareTheRiskThatNoneCouldCarryAlone() {
        var cluster = hosts(8, 8, 8, 8, 8, 8, 8, 8).change(service(1, Instant.EPOCH.plus(HOUR), 32, 0.01));

        cluster.submit(jobs("coin", 64, 1, job -> job.minutes(60, 240)));

        // Were their ends independent, it would be 49.
        assertThat(cluster.running()).hasSize(38);
        assertThat(cluster.reason("coin63")).startsWith("SERVICE_PEAK").contains("are then likely to hold");
    }

    @Test
    void aStrictServiceTakesNoSuchRisk() {
        var cluster = hosts(8, 8, 8, 8, 8, 8, 8, 8).change(service(1, Instant.EPOCH.plus(HOUR), 32, 0));

        assertThat(cluster.submit(jobs("coin", 64, 1, job -> job.minutes(1, 2))).running())
                .hasSize(32);
    }

    @Test
    void eachPartOfAJobCountsWhenOneOfItsHostsIsDrained() {
        var cluster = hosts(8, 8, 8, 8)
                .change(service(1, Instant.EPOCH.plus(HOUR), 16, 0))
                .submit(job("wide", 16));
        int drained = cluster.gpusOf("wide").get(0) / 8;

        cluster.change(draining(drained, 8, cluster.now)).submit(job("more", 1));

        assertThat(cluster.reason("more"))
                .contains("the pool's 24 must leave 16 for service chat, and on-demand jobs may then still hold 8");
    }

    @ParameterizedTest
    @EnumSource(names = {"STRICT_SERVICE", "LENIENT_GUARANTEE", "DRAIN"})
    void aLaterJobThatMayBorrowStopsSpotJobsThoughTheFirstMayNot(Lender lender) {
        var cluster =
                lender.cluster().submit(jobs("spot", 8, 1, job -> job.spot().priority(1)));

        cluster.submit(job("first", 1).priority(6), job("limited", 1).limitMinutes(30))
                .settle();

        assertThat(cluster.running()).contains("limited").doesNotContain("first");
    }

    @Test
    void aJobWithAShortTailIsFoundBehindAnArrayThatMayNotBorrow() {
        var cluster = Lender.LENIENT_SERVICE.cluster().submit(jobs("array", 500, 1, job -> job.minutes(10, 100)));

        assertThat(cluster.submit(job("sure", 1).minutes(55)).running()).containsExactly("sure");
    }

    @ParameterizedTest
    @EnumSource(names = {"STRICT_SERVICE", "DRAIN"})
    void aBlockThatIsClearedTooLateForTheTimeLimitIsNotTaken(Lender lender) {
        var cluster = lender.cluster()
                .submit(job("spot", 8).spot().priority(1))
                .submit(job("limited", 8).limitMinutes(59));
        assertThat(cluster.stops).containsExactly("spot");

        cluster.pass(Duration.ofMinutes(10)).settle().pass(Duration.ofSeconds(30));

        assertThat(cluster.running()).containsExactly("spot");
    }

    @Test
    void anUncertainMorningDoesNotHideASureAfternoon() {
        var needs = List.of(new Service.Need(Instant.EPOCH, 2, 6), new Service.Need(Instant.EPOCH.plus(HOUR), 11, 0.5));
        var cluster = hosts(8, 8)
                .change(new Change.ServiceChanged(new Service("chat", "default", 1, needs, 0.25, 1000, false)));

        assertThat(cluster.submit(job("long", 8).minutes(600, 700)).reason("long"))
                .startsWith("SERVICE_PEAK");
    }
}
