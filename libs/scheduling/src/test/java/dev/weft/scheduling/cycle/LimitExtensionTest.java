package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.cpuJob;
import static dev.weft.scheduling.cycle.TestCluster.draining;
import static dev.weft.scheduling.cycle.TestCluster.fraction;
import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.service;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.reservations.LimitExtension;
import dev.weft.scheduling.reservations.LimitExtension.Refusal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitExtensionTest {
    private static final Instant IN_AN_HOUR = Instant.EPOCH.plus(ofMinutes(60));

    @Test
    void aJobThatWasLentNothingMayRunForEver() {
        var cluster = guaranteeing(4)
                .submit(
                        job("outside", 4).limitMinutes(5),
                        job("owners", 4).in("team").limitMinutes(5));

        assertThat(cluster.running()).hasSize(2);
        assertThat(refusal(cluster, null, "outside", "owners")).isEmpty();
    }

    @Test
    void aGuaranteeIsLentForNoLongerThanItsOwnerWouldWait() {
        var cluster = guaranteeing(4).submit(job("lent", 8).limitMinutes(5)).pass(ofMinutes(2));

        assertLongest(cluster, 12, "4 for the guarantee of queue team", "lent");
    }

    @Test
    void smallExtensionsDoNotKeepTheOwnerOfAGuaranteeWaiting() {
        var cluster = guaranteeing(4).submit(job("lent", 8).limitMinutes(5)).pass(ofMinutes(2));
        cluster.submit(job("owners", 4).in("team"));

        for (int minutes = 6; minutes <= 12; minutes++) {
            extend(cluster.pass(ofMinutes(1)), "lent", minutes);
        }

        assertLongest(cluster.pass(ofMinutes(1)), 12, "the guarantee of queue team", "lent");
    }

    @Test
    void ofTwoJobsThatLeaveRoomForOneOnlyTheFirstIsExtended() {
        var cluster =
                guaranteeing(4).submit(job("a", 4).limitMinutes(5), job("b", 4).limitMinutes(5));

        assertLongest(cluster, 10, "the guarantee of queue team", "a", "b");
        extend(cluster, "a", 600);
        assertLongest(cluster, 10, "the guarantee of queue team", "b");
    }

    @ParameterizedTest
    @CsvSource({"1, 0", "1, 0.01", "4, 0", "4, 0.01"})
    void aServiceHasItsGpusBackForItsPeakWhateverTheEstimateSays(int gpusPerReplica, double risk) {
        var cluster = hosts(8).change(service(gpusPerReplica, IN_AN_HOUR, 4 / gpusPerReplica, risk))
                .submit(job("lent", 8).minutes(1).limitMinutes(30));

        assertLongest(cluster, 60, "service chat", "lent");
    }

    @Test
    void aServiceWhoseReplicasFitElsewhereDoesNotMind() {
        var cluster = hosts(8, 8)
                .change(service(4, IN_AN_HOUR, 1, 0))
                .with(job("lent", 8).limitMinutes(30), 1, 0);

        assertThat(refusal(cluster, null, "lent")).isEmpty();
    }

    @Test
    void aFractionMayStayForAsLongAsAnotherKeepsItsGpu() {
        var cluster = hosts(2).change(service(1, IN_AN_HOUR, 1, 0));
        cluster.submit(fraction("long", 0.5)).submit(fraction("beside", 0.5).limitMinutes(30));
        cluster.submit(fraction("alone", 0.5).limitMinutes(30));

        assertThat(cluster.gpusOf("beside")).isEqualTo(cluster.gpusOf("long"));
        assertThat(refusal(cluster, null, "beside")).isEmpty();
        assertLongest(cluster, 60, "service chat", "alone");
    }

    @Test
    void aDrainBindsTheJobsThatWereToEndBeforeIt() {
        var cluster = hosts(8).submit(job("earlier", 2).limitMinutes(90)).change(draining(0, 8, IN_AN_HOUR));
        cluster.submit(
                job("lent", 2).limitMinutes(30),
                cpuJob("cpu", 1, 1).limitMinutes(30),
                job("spot", 2).spot().limitMinutes(30));

        assertThat(cluster.running()).hasSize(4);
        assertThat(refusal(cluster, null, "earlier", "spot")).isEmpty();
        assertLongest(cluster, 60, "host h0 is drained", "cpu");
        extend(cluster, "lent", 60);
        assertLongest(cluster.pass(ofMinutes(61)), 60, "host h0 is drained", "lent");
    }

    @Test
    void aBackfilledJobMustEndBeforeTheBlockedOneCanStart() {
        var cluster = hosts(8).submit(job("first", 4).minutes(60))
                .submit(job("wide", 8))
                .submit(job("lent", 2).limitMinutes(30));

        assertLongest(cluster, 60, "wide, which has claimed 8 on h0", "lent");
        assertLongest(cluster.pass(ofMinutes(10)).end("first"), 30, "wide, which has claimed 8 on h0", "lent");
    }

    @Test
    void aJobMustEndByTheLatestStartOfADeadlineThatNeedsItsGpus() {
        var cluster = hosts(4).submit(job("first", 2).minutes(60))
                .submit(job("nightly", 4).minutes(60).dueInMinutes(600))
                .submit(job("lent", 1).minutes(90).limitMinutes(90));

        assertThat(cluster.pool.deadlines().bookings()).hasSize(1);
        long latestStart = cluster.pool.deadlines().bookings().get(0).startBy().getEpochSecond();
        assertThat(refusal(cluster, Duration.ofSeconds(latestStart), "lent")).isEmpty();
        assertThat(refusal(cluster, null, "lent").orElseThrow())
                .extracting(Refusal::longest, Refusal::cause)
                .containsExactly(Duration.ofSeconds(latestStart), "nightly needs 4 GPUs by then to meet its deadline");
    }

    @Test
    void aDeadlineStillBindsOnceItIsUrgentButNotIfOtherGpusWillDo() {
        var tight = hosts(4).submit(job("lent", 4).limitMinutes(50))
                .submit(job("nightly", 4).minutes(60).limitMinutes(100).dueInMinutes(120));
        var roomy = hosts(4, 4)
                .submit(job("lent", 4).limitMinutes(50), job("brief", 4).limitMinutes(5))
                .submit(job("nightly", 4).minutes(60).dueInMinutes(600));

        assertThat(tight.pool.backlog().place(new JobId("nightly")).isUrgent()).isTrue();
        assertLongest(tight, 50, "nightly needs 4 GPUs by then to meet its deadline", "lent");
        assertThat(refusal(roomy, null, "lent")).isEmpty();
    }

    @Test
    void oneExtensionAfterAnotherDoesNotUseUpADeadlinesMargin() {
        var cluster = hosts(4).submit(job("lent", 4).limitMinutes(60))
                .submit(job("nightly", 4).minutes(60).limitMinutes(120).dueInMinutes(600));

        assertLongest(cluster, 359, "nightly needs 4 GPUs", "lent");
        extend(cluster, "lent", 359);

        assertThat(cluster.pool.backlog().place(new JobId("nightly")).isUrgent())
                .isTrue();
        assertLongest(cluster, 359, "nightly needs 4 GPUs", "lent");
    }

    @ParameterizedTest
    @CsvSource({"default, true", "lab, false"})
    void aDeadlineBindsAnotherQueueOnlyWithinItsOwnQueuesShare(String holderOfMost, boolean refused) {
        var cluster = hosts(8).submit(
                        job("most", 6).in(holderOfMost).minutes(600),
                        job("lent", 2).limitMinutes(30))
                .submit(job("nightly", 2).in("lab").minutes(60).dueInMinutes(120));

        assertThat(cluster.waiting()).containsExactly("nightly");
        assertThat(refusal(cluster, null, "lent").isPresent()).isEqualTo(refused);
    }

    @ParameterizedTest
    @CsvSource({"5, ON_DEMAND, false", "10, ON_DEMAND, true", "5, SPOT_SAVING, true"})
    void aDeadlineBindsASpotJobThatItCouldNotStop(int priority, PreemptionClass nightlys, boolean refused) {
        var cluster = hosts(4).submit(job("lent", 4).spot().priority(priority).limitMinutes(30))
                .submit(job("nightly", 4).as(nightlys).minutes(60).dueInMinutes(600));

        assertThat(refusal(cluster, null, "lent").isPresent()).isEqualTo(refused);
    }

    @Test
    void aQueuedJobThatIsExtendedLosesTheBlockThatItWasPromised() {
        var cluster = hosts(8).submit(job("leaving", 8)).submit(job("next", 8).limitMinutes(5));
        var promise = new Promise(new JobId("next"), Block.of(new Block.Part(0, Block.firstGpus(8))), 8);
        cluster.pool.apply(new Change.Planned(List.of(), List.of(promise), List.of()));
        cluster.pool.apply(new Change.JobRevised(job("next", 8).limitMinutes(4).at(cluster.now)));
        assertThat(cluster.pool.planned().promises()).containsExactly(promise);

        cluster.pool.apply(new Change.JobRevised(job("next", 8).limitMinutes(50).at(cluster.now)));

        assertThat(cluster.pool.planned().promises()).isEmpty();
    }

    private static TestCluster guaranteeing(int gpus) {
        return hosts(8).change(new Change.QueueChanged(
                new Queue("team", gpus, Queue.NO_CAP, Queue.NO_CAP, 1, ofMinutes(10), true)));
    }

    private static void assertLongest(TestCluster cluster, int minutes, String cause, String... jobs) {
        assertThat(cluster.running()).contains(jobs);
        assertThat(refusal(cluster, ofMinutes(minutes), jobs)).isEmpty();
        for (Duration tooLong : new Duration[] {ofMinutes(minutes).plusSeconds(1), null}) {
            Refusal refusal = refusal(cluster, tooLong, jobs).orElseThrow();
            assertThat(refusal.longest()).isEqualTo(ofMinutes(minutes));
            assertThat(refusal.cause()).contains(cause);
        }
    }

    private static void extend(TestCluster cluster, String id, int minutes) {
        assertThat(refusal(cluster, ofMinutes(minutes), id)).isEmpty();
        Run run = cluster.pool.inventory().run(new JobId(id));
        cluster.change(new Change.JobRevised(run.job().with(run.job().work(), ofMinutes(minutes))));
    }

    private static Optional<Refusal> refusal(TestCluster cluster, Duration limit, String... jobs) {
        return LimitExtension.refusal(
                cluster.pool, Stream.of(jobs).map(JobId::new).toList(), limit);
    }
}
