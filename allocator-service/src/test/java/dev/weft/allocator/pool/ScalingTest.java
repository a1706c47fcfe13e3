package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.allocator.pool.queries.GridQuery;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.bus.DemandForecast;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.TrafficCounted;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.services.Load;
import dev.weft.contracts.services.ReplicaView.State;
import dev.weft.scheduling.services.ShortfallHistory;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ScalingTest {
    private final TestService chat = new TestService(1, 8);

    @Test
    void aStepInTheLoadOrdersEachReplicaOnceAndStopsNoneWhileItLoads() {
        var random = new Random(1);
        chat.startTime = Duration.ofSeconds(60);
        chat.requestsPerSecond = () -> Math.round(5 * random.nextDouble(0.9, 1.1));
        chat.put("serve", "").run(90);
        assertThat(chat.routed()).hasSize(1);

        chat.requestsPerSecond = () -> Math.round(35 * random.nextDouble(0.9, 1.1));
        chat.run(30);
        assertThat(chat.replicas(State.STARTING)).hasSize(3);
        assertThat(chat.now().reason().message())
                .startsWith("1 of 4 replicas are ready; replica chat.1-2: starting on h0");

        chat.run(400);
        assertThat(chat.routed()).hasSize(4).isEqualTo(chat.everLaunched());
        assertThat(chat.now().startTime()).isBetween(Duration.ofSeconds(60), Duration.ofSeconds(62));
        assertThat(chat.now().currentLoad()).isBetween(31.5, 38.5);
        assertThat(chat.now().reason()).isNull();
    }

    @Test
    void aReplicaThatIsNoLongerNeededStillFinishesLoading() {
        chat.startTime = Duration.ofSeconds(60);
        chat.put("serve", "'minReplicas': 2, 'maxReplicas': 2").run(10);
        chat.put("serve", "'maxReplicas': 1").run(40);
        assertThat(chat.assigned()).containsExactly("chat.1-1", "chat.1-2");
        assertThat(chat.run(20).assigned()).hasSize(1);
    }

    @Test
    void aReplicaTooManyGetsNoNewRequestsAndStopsWhenItsReplyHasEnded() {
        String leaving = shrinkWhileBothStream();

        chat.run(60).pool.takeOver();
        chat.run(60);
        assertThat(chat.routed()).hasSize(1).doesNotContain(leaving);
        assertThat(chat.assigned()).containsExactly("chat.1-1", "chat.1-2");

        chat.open.clear();
        assertThat(chat.run(2).assigned()).isEqualTo(chat.routed());
        assertThat(chat.endpoints.draining()).isEmpty();
    }

    @Test
    void aDrainWaitsForEveryGatewayToRouteByTheNewEndpoints() {
        String leaving = shrinkWhileBothStream();
        chat.open.clear();
        for (int second = 0; second < 20; second++) {
            chat.tell(count("lagging", SetVersion.NONE, Map.of())).run(1);
        }
        assertThat(chat.assigned()).contains(leaving);

        chat.tell(count("lagging", chat.endpoints.version(), Map.of()));
        assertThat(chat.assigned()).contains(leaving + " stop");
    }

    @Test
    void onlyTheDrainTimeoutEndsTheWaitForASilentGatewayWithAnOpenRequest() {
        String leaving = shrinkWhileBothStream();
        chat.open.clear();
        chat.tell(count("silent", chat.endpoints.version(), Map.of(leaving, 1)));
        assertThat(chat.run(290).assigned()).contains(leaving);
        assertThat(chat.run(15).assigned()).hasSize(1).doesNotContain(leaving);
    }

    private String shrinkWhileBothStream() {
        chat.put("serve", "'minReplicas': 2, 'maxReplicas': 2").run(5);
        chat.open.putAll(Map.of("chat.1-1", 1, "chat.1-2", 1));
        chat.run(1).put("serve", "'maxReplicas': 1").run(1);
        assertThat(chat.endpoints.draining()).hasSize(1);
        return chat.endpoints.draining().get(0).replica();
    }

    private TrafficCounted count(String source, SetVersion version, Map<String, Integer> open) {
        return new TrafficCounted("p", "chat", source, chat.pool.now(), Duration.ofSeconds(1), 0, 0, version, open);
    }

    @Test
    void sourcesAddUpAndARepeatedCountDoesNot() {
        chat.requestsPerSecond = () -> 5;
        var balancer =
                new TrafficCounted("p", "chat", "lb", Instant.EPOCH, Duration.ofMinutes(1), 1200, 0, null, Map.of());
        chat.put("serve", "").run(1).tell(balancer).tell(balancer);
        assertThat(chat.now().currentLoad()).isEqualTo(25);
        assertThat(chat.run(140).now().currentLoad()).isEqualTo(5);
    }

    @Test
    void theSwapCapSpreadsARise() {
        chat.put("serve", "'minReplicas': 5, 'maxSwap': 2").run(30);
        assertThat(chat.routed()).hasSize(2);
        assertThat(chat.now().reason().code()).isEqualTo("swap_cap");
        assertThat(chat.run(60).routed()).hasSize(4);
        assertThat(chat.run(60).routed()).hasSize(5);
    }

    @Test
    void aForecastPeakTakesGpusBackFromASpotJobAheadOfTimeAlsoAfterARestart() {
        chat.put("serve", "").run(5);
        chat.pool.submit("spot", "'gpus': 4, 'class': 'spot', 'checkpoint': {'mode': 'none'}");
        List<Double> load = List.of(1.0, 45.0);
        chat.tell(new DemandForecast(
                        "p",
                        "chat",
                        chat.pool.now(),
                        Load.REQUESTS_PER_SECOND,
                        chat.pool.now(),
                        Duration.ofMinutes(5),
                        load,
                        load,
                        true))
                .run(5);
        chat.pool.takeOver();
        chat.run(100);

        GridView grid =
                chat.pool.queries().grid(new GridQuery(1, Duration.ZERO, true)).get();
        assertThat(grid.jobs()).extracting(GridView.Job::id).containsExactly("spot");
        assertThat(grid.grid().get(0)).containsOnlyOnce("chat.1-1").contains("spot");
        assertThat(grid.services().get(0).demand()).startsWith(1, 1, 1, 5);

        chat.run(190);
        assertThat(chat.routed()).as("an exact forecast needs no spare").hasSize(5);
        assertThat(chat.pool.latest("spot").outcome()).isEqualTo(Outcome.PREEMPTED);
    }

    @Test
    void aSteadyServiceCostsNoWriteAndARestartMovesNothing() {
        chat.requestsPerSecond = () -> 25;
        chat.put("serve", "").run(20);
        assertThat(chat.pool.lastWrites.isEmpty()).isTrue();

        chat.pool.takeOver();
        chat.gatewayIsUp = false;
        chat.watch().run(10);
        assertThat(chat.leastReady).isEqualTo(3);
        assertThat(chat.everLaunched()).hasSize(3);
    }

    @Test
    void aDeletedServiceDrainsAndThenGivesUpItsRoom() {
        chat.put("serve", "").run(5);
        chat.pool.submit("job", 8);
        chat.open.put("chat.1-1", 1);
        chat.delete().run(5);
        assertThat(chat.routed()).isEmpty();
        assertThat(chat.assigned()).containsExactly("chat.1-1");

        chat.open.clear();
        chat.run(3);
        assertThat(chat.endpoints.exists()).isFalse();
        assertThat(chat.pool.assigned("h0")).containsExactly("job");
    }

    @Test
    void theGridDrawsTheReplicasThatAreForecastForNoon() {
        var large = new TestService(4, 8);
        large.put("serve", "'minReplicas': 2, 'maxReplicas': 30").run(5);
        Instant midnight = large.pool.now();
        List<Double> load = IntStream.range(0, 30)
                .mapToObj(hour -> hour >= 11 && hour < 14 ? 220.0 : 20.0)
                .toList();
        large.tell(new DemandForecast(
                "p", "chat", midnight, Load.REQUESTS_PER_SECOND, midnight, Duration.ofHours(1), load, load, true));

        GridView grid = large.pool.grid();

        assertThat(Stream.of(3, 12, 20)
                        .map(hour -> grid.grid().get(hour).stream()
                                .filter(Objects::nonNull)
                                .count()))
                .containsExactly(2L, 22L, 2L);
        GridView.Service service = grid.services().get(0);
        assertThat(service.planned()).hasSize(20).allSatisfy(replica -> {
            assertThat(grid.grid().get(12).get(replica.gpus().get(0))).isEqualTo(replica.id());
            assertThat(replica.start())
                    .isBetween(midnight.plus(Duration.ofHours(10)), midnight.plus(Duration.ofHours(11)));
        });
        assertThat(Stream.concat(
                                service.replicas().stream().map(GridView.Replica::end),
                                service.planned().stream().map(GridView.PlannedReplica::end))
                        .filter(Objects::isNull))
                .as("those that stay")
                .hasSize(2);
        assertThat(grid.jobs()).isEmpty();
    }

    @Test
    void demandThatWaitedForGpusIsStoredEveryTenMinutesAndOutlivesTheLeader() {
        chat.pool.submit("job", 7);
        chat.requestsPerSecond = () -> 20;
        assertThat(chat.put("serve", "").run(590).pool.service("chat").shortfall())
                .isEmpty();

        List<ShortfallHistory.Period> stored = chat.run(20).pool.service("chat").shortfall();
        assertThat(stored)
                .singleElement()
                .satisfies(period -> assertThat(period.unmet() / period.asked()).isBetween(0.49, 0.51));

        chat.pool.takeOver();
        assertThat(chat.run(60).pool.service("chat").shortfall()).isEqualTo(stored);
    }
}
