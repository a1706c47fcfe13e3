package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Change;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ScatteredGpusTest {
    private static final Change SCATTERED = new Change.PoolRulesChanged(0, false);

    private static TestCluster withGaps(int... sizes) {
        return hosts(sizes).with(job("a", 1).minutes(60), 0, 2).with(job("b", 1).minutes(60), 0, 5);
    }

    @Test
    void fourGpusStartBesideSixScatteredOnes() {
        var cluster = withGaps(8).submit(job("four", 4));

        assertThat(cluster.reason("four")).startsWith("FRAGMENTED");
        assertThat(cluster.change(SCATTERED).gpusOf("four")).containsExactly(0, 1, 3, 4);
    }

    @Test
    void thePlanDoesNotPutThemOffForConsecutiveGpus() {
        var cluster = withGaps(8)
                .change(SCATTERED)
                .submit(job("four", 4).minutes(120), job("two", 2).minutes(120));

        assertThat(cluster.waiting()).isEmpty();
    }

    @Test
    void consecutiveGpusArePreferred() {
        assertThat(withGaps(8, 8).change(SCATTERED).submit(job("four", 4)).gpusOf("four"))
                .containsExactly(8, 9, 10, 11);
    }

    @Test
    void aClaimAndItsExpectedStartWaitForTheFewestJobs() {
        var cluster = hosts(4).change(SCATTERED)
                .with(job("long", 1).minutes(600), 0, 1)
                .with(job("brief", 1).minutes(10), 0, 3);

        cluster.submit(job("three", 3));

        assertThat(cluster.reason("three")).endsWith("waits for brief to end");
        assertThat(cluster.expectedWait("three")).contains(Duration.ofMinutes(10));
    }

    @Test
    void preemptionStopsNoMoreThanItNeeds() {
        var cluster = hosts(4).change(SCATTERED)
                .with(job("firm", 1), 0, 1)
                .with(job("spot", 1).spot(), 0, 3);

        assertThat(cluster.submit(job("three", 3).priority(9)).settle().gpusOf("three"))
                .containsExactly(0, 2, 3);
    }
}
