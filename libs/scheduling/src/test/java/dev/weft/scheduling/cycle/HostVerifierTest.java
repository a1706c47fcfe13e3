package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.cpuJob;
import static dev.weft.scheduling.cycle.TestCluster.fraction;
import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.resources;
import static dev.weft.scheduling.cycle.TestCluster.sized;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.verify.IllegalPlanException;
import org.junit.jupiter.api.Test;

/** Each test forces a start that the scheduler would not make. */
class HostVerifierTest {
    private static void force(TestCluster cluster, TestCluster.Request request, long gpus) {
        Job job = request.at(cluster.now);
        cluster.pool.apply(new Change.JobQueued(job));
        var draft = new Draft(cluster.pool, cluster.now);
        draft.start(job, Block.of(new Block.Part(0, gpus)), Long.bitCount(gpus));
        DecisionVerifier.check(draft);
    }

    @Test
    void aGpuIsSharedWithinOneUserAndUpToTheWhole() {
        var cluster = hosts(1).submit(fraction("first", 0.5));

        assertThatThrownBy(() -> force(cluster, fraction("a", 0.1).by("bob"), 1))
                .hasMessageContaining("another user");
        assertThatThrownBy(() -> force(cluster, fraction("b", 0.501), 1)).hasMessageContaining("overfills");
    }

    @Test
    void coresMemoryAndTheGpusShareAreChecked() {
        var cluster = hosts().change(sized(0, 2, 4, 16)).submit(cpuJob("first", 2, 4));

        assertThat(cluster.running()).containsExactly("first");
        assertThatThrownBy(() -> force(cluster, cpuJob("a", 1, 1), 0)).hasMessageContaining("overloads the cores");
        assertThatThrownBy(() -> force(cluster, job("b", 1).using(1, resources(0, 13)), 1))
                .hasMessageContaining("overloads the memory");
    }

    @Test
    void scatteredGpusNeedThePoolsRuleAndMustBeFree() {
        var loose = hosts(4).change(new Change.PoolRulesChanged(0, false)).submit(job("first", 1));

        assertThatThrownBy(() -> force(hosts(4), job("a", 2), 0b101)).isInstanceOf(IllegalPlanException.class);
        assertThatThrownBy(() -> force(loose, job("a", 2), 0b101)).isInstanceOf(IllegalPlanException.class);
    }
}
