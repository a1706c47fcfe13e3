package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Queue;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class PreemptionAtCapsTest {
    private static TestCluster capped(int cap, int perUser) {
        return hosts(8, 8)
                .change(new Change.QueueChanged(new Queue("default", 0, cap, perUser, 1, Duration.ZERO, true)));
    }

    @Test
    void anUrgentJobAtItsQueuesCapStopsNoMoreSpotJobsOfThatQueueThanItNeeds() {
        var cluster = capped(6, Queue.NO_CAP)
                .submit(
                        job("narrow", 1).spot(),
                        job("wide", 5).spot(),
                        job("foreign", 2).in("other").spot());
        cluster.submit(job("urgent", 4).priority(9)).pass(Duration.ofSeconds(1));
        assertThat(cluster.stops).containsExactly("wide");
        assertThat(cluster.waiting()).containsExactly("urgent");
        assertThat(cluster.settle().running()).containsExactlyInAnyOrder("narrow", "foreign", "urgent");
    }

    @Test
    void atItsUsersCapItStopsOnlyThatUsersSpotJobs() {
        var cluster = capped(Queue.NO_CAP, 2)
                .submit(
                        job("bobs", 1).by("bob").spot().priority(1),
                        job("anns", 2).spot());
        assertThat(cluster.submit(job("urgent", 1).priority(9)).settle().running())
                .containsExactlyInAnyOrder("bobs", "urgent");
    }

    @Test
    void nothingIsStoppedInVainOrForAJobThatDoesNotOutrankIt() {
        var cluster =
                capped(4, Queue.NO_CAP).submit(job("firm", 2), job("spot", 2).spot());
        assertThat(cluster.submit(job("tooWide", 3).priority(9), job("lowly", 1).priority(1)).stops)
                .isEmpty();
    }

    @Test
    void aPromiseIsNotKeptPastACapThatWasLoweredMeanwhile() {
        var cluster = capped(4, Queue.NO_CAP)
                .submit(job("firm", 2), job("spot", 2).spot())
                .submit(job("urgent", 2).priority(9));
        assertThat(cluster.queue("default", 0, 3, 1).settle().running()).containsExactly("firm");
    }
}
