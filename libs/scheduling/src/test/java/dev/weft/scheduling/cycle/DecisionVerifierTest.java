package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.verify.IllegalPlanException;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each test forces a start that the scheduler would not make. */
class DecisionVerifierTest {
    private static final Instant SOON = Instant.EPOCH.plus(Duration.ofHours(1));

    private static void force(TestCluster cluster, TestCluster.Request request) {
        Job job = request.at(cluster.now);
        cluster.pool.apply(new Change.JobQueued(job));
        var draft = new Draft(cluster.pool, cluster.now);
        draft.start(
                job,
                Block.of(new Block.Part(0, Block.firstGpus(job.gpus().min()))),
                job.gpus().min());
        DecisionVerifier.check(draft);
    }

    private static TestCluster withQueue(String name, int guaranteed, int cap, int perUser) {
        return hosts(8).change(new Change.QueueChanged(
                new Queue(name, guaranteed, cap, perUser, 1, Duration.ofHours(1), true)));
    }

    @Test
    void busyGpusAreRefused() {
        assertThatThrownBy(() -> force(hosts(2).submit(job("running", 2)), job("a", 1)))
                .isInstanceOf(IllegalPlanException.class);
    }

    @Test
    void capsAreChecked() {
        assertThatThrownBy(() -> force(withQueue("default", 0, 3, 8), job("a", 4)))
                .hasMessageContaining("queue's cap");
        assertThatThrownBy(() -> force(withQueue("default", 0, 8, 3), job("a", 4)))
                .hasMessageContaining("user's cap");
    }

    @Test
    void replicasAndTheirRoomCountTowardsTheCap() {
        assertThatThrownBy(() -> force(
                        withQueue("default", 0, 3, 8).with(job("running", 2), 0, 6),
                        job("a", 2).of("chat")))
                .hasMessageContaining("queue's cap");
        assertThatThrownBy(() -> force(
                        withQueue("default", 0, 3, 8).with(job("running", 2).of("chat"), 0, 6),
                        job("a", 2).spot()))
                .hasMessageContaining("queue's cap");
        assertThatThrownBy(() ->
                        force(withQueue("default", 0, 4, 8).change(TestCluster.service(1, SOON, 3, 0)), job("a", 2)))
                .hasMessageContaining("room under its queue's cap");
    }

    @Test
    void aGuaranteeIsLentOnlyWithinATimeLimit() {
        assertThatThrownBy(() -> force(withQueue("other", 6, 8, 8), job("a", 4).minutes(1)))
                .hasMessageContaining("guarantee");
        assertThatCode(() -> force(withQueue("other", 6, 8, 8), job("a", 4).limitMinutes(60)))
                .doesNotThrowAnyException();
    }

    @ParameterizedTest
    @CsvSource({"0, 1", "0.01, 90"})
    void aServicesPeakIsChecked(double risk, int minutes) {
        assertThatThrownBy(() -> force(
                        hosts(8).change(TestCluster.service(1, SOON, 6, risk)),
                        job("a", 4).minutes(minutes)))
                .hasMessageContaining("service");
    }

    @Test
    void aDrainIsChecked() {
        assertThatThrownBy(() -> force(
                        hosts(8).change(TestCluster.draining(0, 8, SOON)),
                        job("a", 4).limitMinutes(61)))
                .hasMessageContaining("drain");
    }
}
