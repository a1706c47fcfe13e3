package dev.weft.gateway.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.TrafficCounted;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TrafficCounterTest {
    @Test
    void spansAreShortWhileBusyAndLongWhileIdleAndLeaveNothingOut() {
        var endpoints = new ServiceEndpoints("default", "chat", new SetVersion(1, 1), true, List.of(), List.of());
        var tally = new TrafficCounter(Instant.EPOCH);
        List<TrafficCounted> spans = new ArrayList<>();
        for (int second = 1; second <= 45; second++) {
            if (second == 41) {
                tally.begin(Instant.ofEpochMilli(40_500));
            } else if (second == 42) {
                tally.end(Instant.ofEpochMilli(41_250));
            }
            spans.addAll(tally.report("gateway", endpoints, Map.of(), Instant.ofEpochSecond(second)));
        }

        assertThat(spans)
                .extracting(
                        span -> (int) span.from().getEpochSecond(),
                        span -> (int) span.span().toSeconds(),
                        span -> (int) span.requests(),
                        TrafficCounted::concurrency)
                .containsExactly(
                        tuple(0, 1, 0, 0.0),
                        tuple(1, 30, 0, 0.0),
                        tuple(31, 9, 0, 0.0),
                        tuple(40, 1, 1, 0.5),
                        tuple(41, 1, 0, 0.25),
                        tuple(42, 1, 0, 0.0));
    }
}
