package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.jobs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Service;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The service {@code chat} is in the queue {@code web}, and the queue {@code lab} has only jobs. */
class ServicesInQueuesTest {
    private static final Duration HOUR = Duration.ofHours(1);

    private static Change chat(Duration ahead, int replicas, double deviation, double risk) {
        return new Change.ServiceChanged(new Service(
                "chat",
                "web",
                1,
                List.of(new Service.Need(Instant.EPOCH.plus(ahead), replicas, deviation)),
                risk,
                1000,
                false));
    }

    private static Change lab(int guaranteed) {
        return new Change.QueueChanged(
                new Queue("lab", guaranteed, Queue.NO_CAP, Queue.NO_CAP, 1, Duration.ofMinutes(15), true));
    }

    private static TestCluster.Request[] replicas(int count) {
        return jobs("replica", count, 1, job -> job.in("web").of("chat"));
    }

    @Test
    void jobsAndReplicasTogetherStayUnderTheCap() {
        var cluster = hosts(8).queue("web", 0, 4, 1)
                .submit(job("first", 2).in("web"))
                .submit(replicas(3))
                .submit(job("second", 1).in("web").priority(10));
        assertThat(cluster.running()).containsExactly("first", "replica0", "replica1");
        assertThat(cluster.reason("second"))
                .startsWith("QUEUE_CAP")
                .contains("queue web holds 4 of its cap of 4, 2 of them in replicas");
        assertThat(cluster.end("first").running()).containsExactly("replica0", "replica1", "replica2", "second");
    }

    @Test
    void jobsLeaveAServiceRoomUnderTheCapUnlessTheyGiveItBackInTime() {
        var cluster = hosts(8, 8).queue("web", 0, 6, 1).change(chat(HOUR, 4, 0, 0));
        cluster.submit(jobs("long", 3, 1, job -> job.in("web")));
        assertThat(cluster.waiting()).containsExactly("long2");
        assertThat(cluster.reason("long2"))
                .contains("queue web's cap of 6 must leave 4 for service chat")
                .endsWith("a timeLimit of 57 min");
        assertThat(cluster.submit(
                                job("brief", 4).in("web").limitMinutes(57),
                                job("other", 8).in("lab"))
                        .waiting())
                .containsExactly("long2");
    }

    @Test
    void aServiceWithABudgetLendsItsRoomUnderTheCapOnEstimates() {
        var cluster = hosts(8).queue("web", 0, 4, 1).change(chat(HOUR, 4, 0, 0.01));
        assertThat(cluster.submit(
                                job("slow", 1).in("web").minutes(70),
                                job("quick", 1).in("web").minutes(30))
                        .running())
                .containsExactly("quick");
    }

    @Test
    void aSpotJobBorrowsTheRoomUnderTheCapAndLeavesBeforeTheReplicaStarts() {
        var cluster = hosts(8).queue("web", 0, 4, 1)
                .change(chat(HOUR, 4, 0, 0))
                .submit(jobs("spot", 2, 2, job -> job.in("web").spot()));
        cluster.submit(replicas(2)).pass(Duration.ofSeconds(1));
        assertThat(cluster.stops).hasSize(1);
        assertThat(cluster.running()).containsExactly("spot0", "spot1");
        assertThat(cluster.reason("replica1")).startsWith("MAKING_ROOM").contains(cluster.stops.get(0));
        assertThat(cluster.settle().running()).hasSize(3).contains("replica0", "replica1");
    }

    @Test
    void narrowJobsDoNotKeepAWideReplicaFromItsRoomUnderTheCap() {
        var cluster = hosts(8).queue("web", 0, 4, 1)
                .submit(jobs("job", 6, 1, job -> job.in("web")))
                .submit(job("wide", 2).in("web").of("chat"));
        assertThat(cluster.end("job0").reason("job4")).contains("keeps 2 for wide");
        assertThat(cluster.end("job1").running()).contains("wide");
    }

    @Test
    void aJobThatReplicasLeaveNoRoomForHoldsNoOtherBack() {
        var cluster = hosts(8, 8)
                .queue("web", 0, 8, 1)
                .submit(replicas(2))
                .submit(job("wide", 8).in("web").spot());
        assertThat(cluster.pass(HOUR).submit(job("narrow", 1).in("web")).waiting())
                .containsExactly("wide");
    }

    @Test
    void anExclusiveJobClaimsNoHostThatIsLargerThanItsCap() {
        var cluster = hosts(8, 4)
                .queue("lab", 0, 5, 1)
                .with(job("replica", 1).in("web").of("chat"), 1, 0)
                .submit(job("whole", 2).in("lab").exclusive());
        assertThat(cluster.pass(HOUR).submit(job("later", 4).in("lab")).waiting())
                .containsExactly("whole");
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.01})
    void aGuaranteeAndItsServicesRoomAreKeptOnlyOnce(double risk) {
        var cluster = hosts(8, 8)
                .queue("web", 8, Queue.NO_CAP, 1)
                .change(chat(Duration.ZERO, 4, 1, risk))
                .submit(replicas(4));
        assertThat(cluster.submit(jobs("job", 12, 1, job -> job.in("lab"))).waiting())
                .hasSize(4);
    }

    @Test
    void noMoreIsKeptForAServiceThanItsCapLeavesIt() {
        var cluster = hosts(8, 8)
                .queue("web", 0, 8, 1)
                .submit(job("own", 6).in("web"))
                .change(chat(HOUR, 16, 0, 0));
        assertThat(cluster.submit(jobs("job", 10, 1, job -> job.in("lab"))).waiting())
                .hasSize(2);
    }

    @Test
    void aQueuesJobsDoNotUseTheGuaranteeThatItsServiceNeeds() {
        var cluster =
                hosts(8, 8).queue("web", 8, Queue.NO_CAP, 1).change(lab(8)).change(chat(HOUR, 6, 0, 0));
        assertThat(cluster.submit(jobs("job", 8, 1, job -> job.in("web"))).running())
                .hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void roomForAServiceKeepsNoJobFromItsGuarantee(int gpusPerReplica) {
        var all = new Service(
                "chat",
                "web",
                gpusPerReplica,
                List.of(new Service.Need(Instant.EPOCH, 16.0 / gpusPerReplica, 0)),
                0,
                1000,
                false);
        var cluster = hosts(8, 8).change(lab(8)).change(new Change.ServiceChanged(all));
        assertThat(cluster.submit(
                                job("owed", 8).in("lab").minutes(600),
                                job("beyond", 1).in("lab").priority(1))
                        .running())
                .containsExactly("owed");
    }

    @Test
    void replicasBorrowAnIdleGuaranteeAndAreRecalledForIt() {
        var cluster =
                hosts(8, 8).change(lab(4)).change(chat(Duration.ZERO, 20, 0, 0)).submit(replicas(20));
        assertThat(cluster.running()).hasSize(16);

        cluster.submit(job("owed", 4).in("lab"), job("beyond", 1).in("lab").priority(1))
                .pass(Duration.ofSeconds(30));
        assertThat(cluster.recalled()).hasSize(4);
        assertThat(cluster.expectedWait("owed").orElseThrow()).isLessThan(Duration.ofMinutes(15));
        assertThat(cluster.end(cluster.recalled()).running()).hasSize(13).contains("owed");

        assertThat(cluster.end("owed").running())
                .as("the next job has its guarantee before any replica")
                .contains("beyond")
                .hasSize(16);
        assertThat(cluster.recalled()).isEmpty();
    }

    @Test
    void replicasWithinTheirOwnGuaranteeAreNeverRecalled() {
        var cluster =
                hosts(8).queue("web", 6, Queue.NO_CAP, 1).submit(replicas(8)).change(lab(4));
        assertThat(cluster.submit(jobs("owed", 4, 1, job -> job.in("lab"))).recalled())
                .hasSize(2);
    }

    @Test
    void noReplicaIsRecalledWhileShortJobsWillReturnTheGuaranteeInTime() {
        var cluster = hosts(8, 8)
                .change(lab(8))
                .change(chat(Duration.ZERO, 8, 0, 0))
                .submit(replicas(8))
                .submit(job("brief", 8).limitMinutes(10));
        assertThat(cluster.submit(job("owed", 8).in("lab")).recalled()).isEmpty();
        assertThat(cluster.end("brief").running()).contains("owed");
    }

    @Test
    void aReplicaStopsNoSpotJobWithinAnotherQueuesGuarantee() {
        var cluster = hosts(8).change(lab(6))
                .submit(jobs("spot", 8, 1, job -> job.in("lab").spot()));
        assertThat(cluster.submit(replicas(4)).settle().stops).hasSize(2);
    }

    @Test
    void aFiveMinuteJobBorrowsAGuaranteeOnlyOnATimeLimitAndIsToldSo() {
        var cluster = hosts(8, 8)
                .change(lab(8))
                .change(chat(Duration.ZERO, 8, 0, 0.01))
                .submit(replicas(8))
                .submit(job("estimated", 1).minutes(5));
        assertThat(cluster.reason("estimated")).endsWith("a timeLimit of 14 min");
        assertThat(cluster.submit(job("advised", 1).limitMinutes(14)).waiting()).containsExactly("estimated");
    }

    @Test
    void replicasUseUpTheirQueuesShareAndNoUsersCap() {
        var cluster = hosts(8).change(
                        new Change.QueueChanged(new Queue("web", 0, Queue.NO_CAP, 1, 1, Duration.ZERO, true)))
                .submit(replicas(7))
                .pass(HOUR);
        assertThat(cluster.submit(
                                job("ofWeb", 1).in("web").by("chat"),
                                job("ofLab", 1).in("lab"))
                        .waiting())
                .containsExactly("ofWeb");
        assertThat(cluster.end("ofLab").waiting()).isEmpty();
    }

    @Test
    void aFailingServiceGoesAfterJobsAndStopsNone() {
        var failing = new Service("chat", "web", 1, List.of(new Service.Need(Instant.EPOCH, 0, 0)), 0, 1000, true);
        var cluster = hosts(8).change(new Change.ServiceChanged(failing))
                .submit(job("replica", 1).in("web").of("chat"), job("spot", 8).spot())
                .pass(HOUR);
        assertThat(cluster.running()).containsExactly("spot");
        assertThat(cluster.stops).isEmpty();
        assertThat(cluster.end("spot").running()).containsExactly("replica");
    }
}
