package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.fraction;
import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.jobs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.services.ReplicaLimits;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class FractionsTest {
    private static Change halves(int replicas) {
        return new Change.ServiceChanged(new Service(
                "chat", "default", 1, List.of(new Service.Need(Instant.EPOCH, replicas, 0)), 0, 1000, false, 0.5));
    }

    @Test
    void tenTenthsFillOneGpuWhichCountsOnceUnderACap() {
        var cluster =
                hosts(4).queue("default", 0, 1, 1).submit(jobs("part", 11, 1, job -> job.using(0.1, Resources.NONE)));

        assertThat(cluster.waiting()).containsExactly("part10");
        assertThat(cluster.reason("part10")).startsWith("QUEUE_CAP: needs 0.1 of a GPU");
        assertThat(cluster.pool.queueUsage().held("default")).isOne();
        assertThat(cluster.end("part0").waiting()).isEmpty();
    }

    @Test
    void theFullestGpuThatHasRoomIsChosen() {
        var cluster =
                hosts(4).submit(fraction("a", 0.5)).submit(fraction("b", 0.7)).submit(fraction("c", 0.3));

        assertThat(cluster.gpusOf("c")).isEqualTo(cluster.gpusOf("b"));
    }

    @Test
    void laterFractionsCannotKeepAGpuFromAJobThatWaits() {
        var cluster =
                hosts(1).submit(fraction("first", 0.5)).submit(job("whole", 1)).pass(Duration.ofMinutes(1));

        cluster.submit(fraction("later", 0.5).minutes(6000));

        assertThat(cluster.reason("later")).contains("CLAIMED", "kept for whole");
        assertThat(cluster.end("first").running()).containsExactly("whole");
    }

    @Test
    void aFractionDoesNotKeepABorrowedGpuPastTheGuaranteesDeadline() {
        var cluster =
                hosts(1).change(new Change.QueueChanged(new Queue("owner", 1, 8, 8, 1, Duration.ofHours(1), true)));

        cluster.submit(fraction("brief", 0.25).limitMinutes(30))
                .submit(fraction("open", 0.25), fraction("short", 0.25).limitMinutes(45));

        assertThat(cluster.running()).containsExactly("brief", "short");
        assertThat(cluster.reason("open")).startsWith("GUARANTEED");
    }

    @Test
    void fractionsShareTheOneGpuThatAServiceLeaves() {
        var cluster = hosts(3).change(halves(4)).submit(jobs("part", 5, 1, job -> job.using(0.25, Resources.NONE)));

        assertThat(cluster.waiting()).containsExactly("part4");
        cluster.submit(
                jobs("replica", 4, 1, job -> job.using(0.5, Resources.NONE).of("chat")));
        assertThat(cluster.waiting()).containsExactly("part4");
    }

    @Test
    void aReplicaSharesWithItsOwnerAndNotWithAUserOfItsServicesName() {
        var cluster = hosts(1).change(halves(1))
                .submit(fraction("replica", 0.5).of("chat").ownedBy("ann"));

        cluster.submit(fraction("namesake", 0.5).by("chat")).submit(fraction("own", 0.5));

        assertThat(cluster.running()).containsExactly("replica", "own");
        assertThat(ReplicaLimits.most(
                        cluster.pool, fraction("next", 0.3).of("chat").at(cluster.now), cluster.now))
                .isEqualTo(3);
    }

    @Test
    void aSharedGpuIsPreemptedOnlyIfAllOnItAreSpot() {
        var cluster =
                hosts(1).submit(fraction("a", 0.3).spot(), fraction("b", 0.3).spot(), fraction("firm", 0.3));

        assertThat(cluster.submit(job("urgent", 1).priority(9)).stops).isEmpty();
        assertThat(cluster.end("firm").stops).containsExactly("a", "b");
        assertThat(cluster.settle().running()).containsExactly("urgent");
    }

    @Test
    void fractionsThatFitOnOneGpuPreemptOneJob() {
        var cluster = hosts(4).submit(jobs("spot", 4, 1, TestCluster.Request::spot));

        cluster.submit(jobs("part", 4, 1, job -> job.using(0.25, Resources.NONE).priority(9)))
                .settle();

        assertThat(cluster.stops).hasSize(1);
        assertThat(cluster.running()).contains("part0", "part1", "part2", "part3");
    }
}
