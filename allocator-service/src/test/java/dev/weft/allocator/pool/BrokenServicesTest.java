package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.DemandForecast;
import dev.weft.contracts.services.Load;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A service whose replicas keep failing must not keep GPUs from jobs. */
class BrokenServicesTest {
    private final TestService chat = new TestService(2, 8);

    private int reserved() {
        return chat.pool.grid().services().get(0).reserved().get(0);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'maxReplicas': 100",
                "'minReplicas': 16, 'maxReplicas': 100",
                "'gpusPerReplica': 8, 'minReplicas': 2"
            })
    void aMistypedCommandLeavesTheWholePoolToJobs(String fields) {
        chat.requestsPerSecond = () -> 1000;
        chat.put("crash", fields).run(30).pool.submit("job", 16);
        assertThat(chat.run(3).pool.assigned("h0")).containsExactly("job");
        assertThat(chat.now().reason().message()).contains("its starts keep failing");
    }

    @Test
    void itStopsNoSpotJobOnceItIsFailingAndHasItsPlaceBackWhenItIsMended() {
        chat.put("crash", "")
                .run(30)
                .pool
                .submit("spot", "'gpus': 16, 'class': 'spot', 'checkpoint': {'mode': 'none'}");
        chat.run(5).pool.takeOver();
        assertThat(chat.run(150).pool.assigned("h0")).containsExactly("spot");
        assertThat(chat.put("serve", "").run(10).routed()).hasSize(1);
    }

    @Test
    void requestsForAServiceThatNeverGetsReadyOrderNoMoreReplicas() {
        chat.requestsPerSecond = () -> 1000;
        chat.put("hang", "'maxReplicas': 100").watch().run(60);
        assertThat(chat.mostLaunched).isEqualTo(1);
        assertThat(reserved()).isEqualTo(1);
    }

    @Test
    void aLargeMinimumThatNeverGetsReadyIsTriedOnlyOnce() {
        assertThat(chat.put("hang", "'minReplicas': 16, 'maxReplicas': 16")
                        .run(135)
                        .assigned())
                .hasSize(1);
    }

    @Test
    void replicasThatNoHostCanRunKeepNoRoom() {
        chat.put("serve", "'image': 'vllm', 'minReplicas': 16, 'maxReplicas': 16")
                .run(5)
                .pool
                .submit("job", 16);
        assertThat(chat.pool.assigned("h0")).containsExactly("job");
    }

    @Test
    void uploadedHistoryKeepsRoomOnlyUntilAStartFails() {
        List<Double> load = List.of(100.0);
        chat.put("hang", "'maxReplicas': 10")
                .tell(new DemandForecast(
                        "p",
                        "chat",
                        chat.pool.now(),
                        Load.REQUESTS_PER_SECOND,
                        chat.pool.now(),
                        Duration.ofHours(1),
                        load,
                        load,
                        true));
        assertThat(reserved()).isEqualTo(10);
        chat.run(135);
        assertThat(reserved()).isEqualTo(1);
    }

    @Test
    void oneRequestKeepsRoomForOneReplica() {
        chat.put("serve", "'maxReplicas': 100").run(10).requestsPerSecond = () -> 1;
        chat.run(1).requestsPerSecond = () -> 0;
        chat.run(150);
        assertThat(reserved()).isEqualTo(1);
    }

    @Test
    void aServiceThatHasServedKeepsItsRoomThroughAShortOutageOnly() {
        chat.requestsPerSecond = () -> 20;
        chat.put("serve", "'maxReplicas': 100, 'startupTimeout': 'PT5S'").run(150);
        assertThat(reserved()).isEqualTo(6);

        chat.startTime = Duration.ofDays(1);
        assertThat(chat.run(150).routed()).isEmpty();
        assertThat(reserved()).isEqualTo(6);

        chat.pool.pass(Duration.ofHours(1));
        chat.run(5);
        assertThat(reserved()).isLessThanOrEqualTo(3);
        chat.run(30);
        assertThat(reserved()).isLessThanOrEqualTo(1);
    }
}
