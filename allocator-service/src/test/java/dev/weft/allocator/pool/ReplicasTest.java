package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.api.HostView;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.services.ReplicaView.State;
import dev.weft.contracts.services.Rollout;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplicasTest {
    private static final String THREE = "'minReplicas': 3, 'maxReplicas': 3";

    private final TestService chat = new TestService(2, 4);

    @Test
    void aChangedSpecRollsOutAReplicaAtATimeThroughARestart() {
        chat.put("v1", THREE).run(5).watch().put("v2", THREE).run(7);
        assertThat(chat.now().rollout().state()).isEqualTo(Rollout.State.ROLLING);
        chat.pool.takeOver();
        chat.run(30);

        assertThat(chat.assigned()).containsExactlyInAnyOrder("chat.2-4", "chat.2-5", "chat.2-6");
        assertThat(chat.leastReady).isEqualTo(3);
        assertThat(chat.mostLaunched).isEqualTo(4);
        assertThat(chat.now().rollout().state()).isEqualTo(Rollout.State.COMPLETE);
    }

    @Test
    void aChangeOfScalingFieldsRestartsNothing() {
        chat.put("v1", THREE)
                .run(5)
                .put("v1", "'minReplicas': 4, 'strict': false, 'shortfallBudget': 2, 'timeZone': 'Asia/Tokyo'")
                .run(10);
        assertThat(chat.routed()).containsExactly("chat.1-1", "chat.1-2", "chat.1-3", "chat.2-4");
    }

    @ParameterizedTest
    @CsvSource({"crash, exit_code", "hang, startup_timeout"})
    void aRolloutStopsAtItsFirstFailureAndGoingBackRestartsNothing(String command, String code) {
        chat.put("v1", THREE).run(5).watch().put(command, THREE).run(150).pool.takeOver();
        chat.run(30);
        assertThat(chat.now().rollout().state()).isEqualTo(Rollout.State.FAILED);
        assertThat(chat.now().rollout().reason().code()).isEqualTo(code);
        assertThat(chat.now().rollout().reason().message()).startsWith("replica chat.2-4: ");

        chat.put("v1", THREE).run(10);
        assertThat(chat.now().rollout().state()).isEqualTo(Rollout.State.COMPLETE);
        assertThat(chat.everLaunched()).hasSize(4);
        assertThat(chat.leastReady).isEqualTo(3);
    }

    @Test
    void afterAFailedRolloutTheServiceGrowsOnTheSpecThatWorked() {
        chat.put("v1", "").run(5).put("crash", "").run(5);
        chat.requestsPerSecond = () -> 25;
        assertThat(chat.run(20).routed()).hasSize(3).allMatch(id -> id.startsWith("chat.1-"));
    }

    @Test
    void inAFullPoolAnOldReplicaMakesRoomUnlessItIsTheOnlyOne() {
        String halves = "'gpusPerReplica': 4, 'minReplicas': 2, 'maxReplicas': 2";
        chat.put("v1", halves).run(5).watch().put("v2", halves).run(40);
        assertThat(chat.routed()).containsExactly("chat.2-3", "chat.2-4");
        assertThat(chat.leastReady).isEqualTo(1);

        var alone = new TestService(1, 1);
        alone.put("v1", "").run(5).put("v2", "").run(40);
        assertThat(alone.routed()).containsExactly("chat.1-1");
        assertThat(alone.now().rollout().reason().code()).isEqualTo("no_room");
    }

    @Test
    void aReplicaThatKeepsFailingIsRestartedEverMoreSlowlyUntilItsSpecIsMended() {
        chat.put("crash", "").run(100);
        assertThat(chat.everLaunched()).hasSize(7);
        assertThat(chat.now().reason().code()).isEqualTo("backing_off");
        assertThat(chat.now().reason().message()).contains("replica chat.1-7: exited with code 3");

        assertThat(chat.put("v2", "").run(5).routed()).containsExactly("chat.2-8");
    }

    @Test
    void anUnhealthyReplicaGetsNoRequestsAndIsReplacedUnlessItRecovers() {
        chat.put("v1", THREE).run(5).sick.addAll(List.of("chat.1-1", "chat.1-2"));
        assertThat(chat.run(1).routed()).containsExactly("chat.1-3");
        assertThat(chat.now().reason().code()).isEqualTo("unhealthy");

        chat.run(30).sick.remove("chat.1-1");
        assertThat(chat.run(40).routed()).containsExactly("chat.1-1", "chat.1-3", "chat.1-4");
        assertThat(chat.assigned()).hasSize(3);
    }

    @Test
    void aReplicaLeavesADrainedHostOnceItsSuccessorIsReady() {
        String host = chat.put("v1", "").run(5).replicas(State.READY).get(0).host();
        chat.watch().pool.drain(host, Duration.ZERO, "fans");
        chat.run(10);
        assertThat(chat.routed()).containsExactly("chat.1-2");
        assertThat(chat.leastReady).isEqualTo(1);
        assertThat(chat.pool.host(host).state()).isEqualTo(HostView.State.DRAINED);
    }

    @Test
    void aReplicaIsGoneBeforeATimedDrainFallsDueThoughASpotJobMustMakeRoom() {
        String host = chat.put("v1", "").run(5).replicas(State.READY).get(0).host();
        chat.pool.submit("spot", "'gpus': 4, 'class': 'spot', 'checkpoint': {'mode': 'none'}");
        chat.watch().pool.drain(host, Duration.ofMinutes(21), "fans");
        assertThat(chat.run(50).assigned()).containsExactly("chat.1-1");

        chat.run(30);

        assertThat(chat.routed()).containsExactly("chat.1-2");
        assertThat(chat.pool.assigned(host)).doesNotContain("chat.1-1", "chat.1-2");
        assertThat(chat.leastReady).isEqualTo(1);
    }

    @Test
    void aComingDrainOfTheOnlyHostRestartsNothing() {
        var alone = new TestService(1, 4);
        alone.put("v1", "").run(5).pool.drain("h0", Duration.ofMinutes(5), "fans");
        alone.requestsPerSecond = () -> 15;

        assertThat(alone.run(60).routed()).containsExactly("chat.1-1", "chat.1-2");
    }

    @Test
    void aReplicaOnASilentHostServesOnlyUntilAnotherCan() {
        String host = chat.put("v1", "").run(5).replicas(State.READY).get(0).host();
        chat.watch().silentHosts.add(host);
        assertThat(chat.run(20).routed()).containsExactly("chat.1-2");
        assertThat(chat.leastReady).isEqualTo(1);

        chat.silentHosts.clear();
        assertThat(chat.run(5).assigned()).containsExactly("chat.1-2");
    }

    @Test
    void aRepeatedDefinitionDoesNotBringBackADeletedService() {
        chat.put("v1", "");
        ServiceDefined first =
                chat.pool.lastWrites.services().get(0).course().target().defined();
        chat.run(5).delete().run(5).pool.takeOver();
        assertThat(chat.run(1).tell(first).run(5).assigned()).isEmpty();
        assertThat(chat.put("v1", "").run(5).routed()).containsExactly("chat.3-2");
    }
}
