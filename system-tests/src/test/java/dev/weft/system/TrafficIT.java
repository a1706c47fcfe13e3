package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.weft.contracts.api.ForecastsView;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.TrafficForecast;
import dev.weft.contracts.services.TrafficRow;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
@Tag("slow")
class TrafficIT {
    private static final String SERVICE = "/v1/services/forecasted";
    private static final String SPEC = """
            {"command": ["sleep", "600"], "minReplicas": 0, "maxReplicas": 2, "requestsPerSecondPerReplica": 100}""";

    @Test
    void historyAndCountsBecomeAForecastThatGoesWithItsService(LocalStack stack, Caller admin) throws Exception {
        assertThat(admin.send("PUT", SERVICE, SPEC).statusCode()).isBetween(200, 201);
        try {
            assertThat(await(admin, forecast -> true).p95()).isEmpty();

            Instant start = TrafficRow.start(Instant.now()).minus(Duration.ofDays(5));
            assertThat(stack.weft(
                                    "traffic",
                                    "forecasted",
                                    Jvm.ROOT.resolve("examples/traffic.csv").toString(),
                                    "--start",
                                    "" + start)
                            .awaitExit())
                    .isZero();
            TrafficForecast learned = await(admin, forecast -> !forecast.p50().isEmpty());
            // The file's evening peak is about 11,500 requests in ten minutes, and its night 2,500.
            int peak = (int) Duration.between(learned.from(), start.plus(Duration.parse("P5DT19H30M")))
                    .dividedBy(learned.step());
            assertThat(learned.p50().get(peak)).isCloseTo(19, within(5.0));
            assertThat(learned.p50().get(peak - 100)).isCloseTo(4, within(2.0));
            assertThat(learned.scores()).hasSize(3);
            // No request has been counted, so only the forecast can make the allocator want a replica.
            patiently()
                    .until(() -> Caller.json(admin.get(SERVICE))
                                    .path("wantedReplicas")
                                    .asInt(0)
                            > 0);

            // Two load balancers count the same half of a row that is over, and one says it twice.
            Instant row = TrafficRow.start(Instant.now().minusSeconds(60)).minus(TrafficRow.LENGTH);
            for (String source : List.of("east", "east", "west")) {
                var count = Map.of("requests", 900, "span", "5m", "from", row.plusSeconds(300), "source", source);
                assertThat(admin.post(SERVICE + "/traffic", Json.write(count)).statusCode())
                        .isEqualTo(200);
            }
            await(admin, forecast -> forecast.actual().contains(new TrafficForecast.Actual(row, 6)));
        } finally {
            admin.send("DELETE", SERVICE, "");
        }
        patiently().until(() -> forecast(admin).isEmpty());
    }

    private static TrafficForecast await(Caller admin, Predicate<TrafficForecast> wanted) {
        return patiently()
                .until(() -> forecast(admin).filter(wanted), Optional::isPresent)
                .orElseThrow();
    }

    private static Optional<TrafficForecast> forecast(Caller admin) throws Exception {
        return Json.read(admin.get("/v1/forecasts").body(), ForecastsView.class).services().stream()
                .filter(forecast -> forecast.service().equals("forecasted"))
                .findFirst();
    }
}
