package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.services.ReplicaView;
import dev.weft.contracts.services.Rollout;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplicasInQueuesTest {
    private final TestService chat = new TestService(2, 8);

    private void rules(Integer capOfDefault, int guaranteeOfLab) {
        chat.pool.pool.apply(new PoolRules(
                "p",
                1,
                false,
                0,
                List.of(
                        new PoolRules.Share("default", 0, capOfDefault, null, 1, Duration.ZERO, true),
                        new PoolRules.Share("lab", guaranteeOfLab, null, null, 1, Duration.ofSeconds(30), true))));
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void aRolloutAtTheCapStopsAnOldReplicaFirst(int replicas) {
        rules(replicas, 0);
        String size = "'minReplicas': %d, 'maxReplicas': %d".formatted(replicas, replicas);
        chat.put("v1", size).run(5).watch().put("v2", size).run(60);
        assertThat(chat.now().rollout().state()).isEqualTo(Rollout.State.COMPLETE);
        assertThat(chat.routed()).hasSize(replicas).allMatch(id -> id.startsWith("chat.2-"));
        assertThat(chat.mostLaunched).isEqualTo(replicas);
        assertThat(chat.leastReady).isEqualTo(replicas - 1);
    }

    @Test
    void theOnlyReplicaOfAServiceAtItsCapServesOnUntilTheCapIsRaised() {
        rules(1, 0);
        chat.put("v1", "'maxReplicas': 1")
                .run(5)
                .watch()
                .put("v2", "'maxReplicas': 1")
                .run(30);
        assertThat(chat.now().rollout().reason().message()).contains("maxGpus");

        chat.pool.pool.apply(new PoolRules("p", Long.MAX_VALUE, false, 0, List.of()));
        assertThat(chat.run(30).routed()).containsExactly("chat.2-2");
        assertThat(chat.leastReady).isEqualTo(1);
    }

    @Test
    void theOnlyReplicaServesOnWhileAJobsEndWouldMakeRoom() {
        rules(2, 0);
        chat.put("v1", "'maxReplicas': 1").run(5).pool.submit("job", 1);
        chat.watch().put("v2", "'maxReplicas': 1").run(30);
        assertThat(chat.now().rollout().reason().code()).isEqualTo("no_room");

        chat.pool.cancel("job");
        assertThat(chat.run(30).routed()).containsExactly("chat.2-2");
        assertThat(chat.leastReady).isEqualTo(1);
    }

    @Test
    void replicasAtTheCapLeaveADrainedHostOneAtATime() {
        rules(2, 0);
        chat.put("serve", "'minReplicas': 2, 'maxReplicas': 2").run(5).watch();
        String host = chat.now().replicas().get(0).host();
        chat.pool.drain(host, Duration.ZERO, "repair");
        assertThat(chat.run(60).routed()).hasSize(2);
        assertThat(chat.pool.assigned(host)).isEmpty();
        assertThat(chat.leastReady).isEqualTo(1);
        assertThat(chat.mostLaunched).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 4})
    void anEvictionAtTheCapMovesReplicasOneAtATimeToo(int replicas) {
        rules(replicas, 0);
        chat.put("serve", "'minReplicas': %d, 'maxReplicas': %d".formatted(replicas, replicas))
                .run(5)
                .watch();
        String host = chat.now().replicas().get(0).host();
        assertThat(chat.pool.assigned(host)).hasSize(replicas);

        chat.pool.evict(host, Duration.ZERO);

        assertThat(chat.run(90).routed()).hasSize(replicas);
        assertThat(chat.pool.assigned(host)).isEmpty();
        assertThat(chat.leastReady).isEqualTo(replicas - 1);
    }

    @Test
    void madeUpTrafficAndRequestsThatNeverEndKeepNoGuaranteePastItsReclaimTime() {
        rules(null, 8);
        chat.requestsPerSecond = () -> 1000;
        chat.put("serve", "'maxReplicas': 20, 'drainTimeout': 'PT1H'").run(15);
        assertThat(chat.routed()).hasSize(16);
        chat.routed().forEach(replica -> chat.open.put(replica, 1));

        chat.pool.submit("owed", "'queue': 'lab', 'gpus': 8");
        chat.run(5).pool.takeOver();
        assertThat(chat.run(10).replicas(ReplicaView.State.DRAINING)).hasSize(8);
        assertThat(chat.pool.state("owed")).isEqualTo(JobState.QUEUED);

        assertThat(chat.run(25).pool.state("owed")).isEqualTo(JobState.RUNNING);
        assertThat(chat.routed()).hasSize(8);
    }
}
