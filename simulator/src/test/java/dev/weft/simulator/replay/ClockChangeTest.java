package dev.weft.simulator.replay;

import static dev.weft.forecasting.traffic.TrafficForecaster.STEP;
import static dev.weft.forecasting.traffic.TrafficForecaster.STEPS_PER_DAY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.forecasting.traffic.TrafficForecaster;
import dev.weft.scheduling.services.LoadForecast;
import dev.weft.scheduling.services.Scaler;
import dev.weft.scheduling.services.ServiceSizing;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The forecaster and the scaler together, which only this module sees both of. */
class ClockChangeTest {
    private static final ZoneId LONDON = ZoneId.of("Europe/London");
    private static final Duration START_TIME = Duration.ofMinutes(5);
    private static final double REQUESTS_PER_REPLICA = 1000;

    private final Random random = new Random(1);
    private final TrafficForecaster forecaster = new TrafficForecaster(LONDON);
    private final Scaler scaler = new Scaler(
            "chat", new ServiceSizing("default", 1, 0, 20, REQUESTS_PER_REPLICA, null, Duration.ofMinutes(1), 0));

    @ParameterizedTest
    @ValueSource(strings = {"2026-03-29", "2026-10-25"})
    void replicasAreOrderedInTimeForNineLocalTimeAndNotAnHourEarly(LocalDate change) {
        ZonedDateTime nine = change.atTime(9, 0).atZone(LONDON);
        Instant early = nine.minusMinutes(50).toInstant();
        Instant lastChance = nine.toInstant().minus(START_TIME);
        scaler.started(START_TIME);

        learn(nine.minusDays(10).toInstant(), early);
        assertThat(scaler.wanted(early)).isLessThanOrEqualTo(3);

        learn(early, TrafficForecaster.rowStart(lastChance));
        assertThat(scaler.wanted(lastChance)).isGreaterThanOrEqualTo(9);
    }

    /** The hour from 09:00 needs nine replicas, and every other hour one. */
    private void learn(Instant from, Instant until) {
        for (Instant row = from; row.isBefore(until); row = row.plus(STEP)) {
            int replicas = row.atZone(LONDON).getHour() == 9 ? 9 : 1;
            forecaster.observe(row, replicas * REQUESTS_PER_REPLICA * random.nextDouble(0.9, 1));
        }
        scaler.forecast(new LoadForecast(
                until,
                STEP,
                forecaster.curve(until, STEPS_PER_DAY, 0.5),
                forecaster.curve(until, STEPS_PER_DAY, 0.95),
                forecaster.hasSeenADay()));
    }
}
