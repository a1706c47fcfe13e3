package dev.weft.scheduling.services;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ScalerTest {
    private static final Instant START = Instant.parse("2026-03-02T00:00:00Z");
    /** Half a replica of load for three hours, and then more than the most replicas can take. */
    private static final LoadForecast MORNING =
            new LoadForecast(START, ofHours(1), List.of(4.0, 4.0, 4.0, 800.0), List.of(5.0, 5.0, 5.0, 1000.0), true);

    private static Scaler scaler(Integer maxSwap) {
        return new Scaler("chat", new ServiceSizing("default", 1, 0, 20, 10, maxSwap, ofMinutes(1), 0));
    }

    private static Instant at(Duration time) {
        return START.plus(time);
    }

    @Test
    void aNoisyStepRaisesTheCountOnceAndItSettles() {
        Scaler scaler = scaler(null);
        scaler.started(ofSeconds(60));
        var random = new Random(1);
        List<Integer> counts = new ArrayList<>();
        for (int second = 0; second < 3600; second += 5) {
            scaler.measured((second < 600 ? 5 : 35) * (0.9 + 0.2 * random.nextDouble()));
            counts.add(scaler.wanted(at(ofSeconds(second))));
        }

        assertThat(counts).isSorted().startsWith(1).endsWith(5);
    }

    @Test
    void replicasAreKeptForFiveStartTimesAfterTheLoadFalls() {
        Scaler scaler = scaler(null);
        scaler.started(ofSeconds(60));
        scaler.measured(50);
        scaler.wanted(START);
        scaler.measured(0);

        assertThat(scaler.wanted(at(ofMinutes(5)))).isEqualTo(6);
        assertThat(scaler.wanted(at(ofSeconds(301)))).isZero();
    }

    @Test
    void aSlowerStartOrdersReplicasEarlier() {
        Scaler quick = scaler(null);
        Scaler slow = scaler(null);
        quick.started(ofSeconds(30));
        slow.started(ofMinutes(20));
        quick.forecast(MORNING);
        slow.forecast(MORNING);

        assertThat(slow.wanted(at(ofMinutes(158)))).isEqualTo(1);
        assertThat(slow.wanted(at(ofMinutes(159)))).isEqualTo(20);
        assertThat(quick.wanted(at(ofMinutes(177)))).isEqualTo(1);
        assertThat(quick.wanted(at(ofMinutes(178)))).isEqualTo(20);
    }

    @Test
    void underASwapCapTheRiseBeginsEarlyEnoughAndKeepsToTheCap() {
        Scaler scaler = scaler(2);
        scaler.started(ofSeconds(30));
        scaler.forecast(MORNING);
        int[] orderedIn = new int[180];
        int replicas = 0;
        for (int second = 0; second < 179 * 60; second += 10) {
            for (Instant now = at(ofSeconds(second)); replicas < scaler.wanted(now) && scaler.swap(now); replicas++) {
                orderedIn[second / 60]++;
            }
        }

        assertThat(replicas).isEqualTo(20);
        assertThat(IntStream.of(orderedIn).max()).hasValue(2);
        assertThat(IntStream.of(orderedIn).limit(165).sum()).isEqualTo(1);
    }

    @Test
    void untilAForecastHasSeenADayRoomFollowsTheHighestLoad() {
        Scaler scaler = scaler(null);
        assertThat(kept(scaler)).as("with nothing served").isZero();

        scaler.forecast(new LoadForecast(START, ofHours(1), List.of(0.002), List.of(0.01), false));
        assertThat(kept(scaler)).as("after one request").isEqualTo(1);

        serve(scaler, 20, 0, 5);
        serve(scaler, 0, 5, 20);
        assertThat(kept(scaler)).as("after a load of two replicas").isEqualTo(6);

        serve(scaler, 200, 20, 21);
        serve(scaler, 0, 21, 40);
        assertThat(kept(scaler))
                .as("after a burst that no replica could have started for")
                .isEqualTo(6);

        scaler.forecast(MORNING);
        assertThat(scaler.room(START).gpusDuring(START, at(ofMinutes(170)).plusSeconds(1)))
                .isEqualTo(1);
        assertThat(scaler.room(START).gpusDuring(START, at(ofMinutes(178)).plusSeconds(1)))
                .isEqualTo(20);

        Instant outdated = at(ofHours(5));
        assertThat(scaler.room(outdated).gpusDuring(outdated, outdated.plusSeconds(1)))
                .isEqualTo(20);
    }

    private static void serve(Scaler scaler, double load, int fromMinute, int toMinute) {
        scaler.measured(load);
        IntStream.range(fromMinute, toMinute).forEach(minute -> scaler.served(at(ofMinutes(minute)), 20, 0));
    }

    /** A service that has served a steady load of 10 replicas for some days, and lacked 2 of them for {@code shortMinutes} on the first. */
    private static Scaler seasoned(double budget, int days, int shortMinutes) {
        var scaler = new Scaler("chat", new ServiceSizing("default", 1, 0, 40, 10, null, ofMinutes(1), budget));
        scaler.measured(100);
        IntStream.range(0, days * 24 * 60)
                .forEach(minute -> scaler.served(
                        at(ofMinutes(minute)), minute < shortMinutes ? 8 : 12, minute < shortMinutes ? 4 : 0));
        scaler.forecast(new LoadForecast(START, ofHours(1), List.of(100.0), List.of(130.0), true));
        return scaler;
    }

    private static int kept(Scaler scaler) {
        return scaler.room(START).gpusDuring(at(ofHours(1)), Instant.MAX);
    }

    @Test
    void theMarginIsWideWhileLittleHasBeenSeenOrTheBudgetIsSpent() {
        int usual = kept(seasoned(0.001, 6, 0));

        assertThat(usual).isGreaterThan(12);
        assertThat(kept(seasoned(0.001, 0, 0))).isGreaterThan(usual);
        assertThat(kept(seasoned(0.001, 6, 60))).isGreaterThan(usual);
        assertThat(kept(seasoned(0.01, 6, 60))).isLessThan(usual);
    }

    @Test
    void aShortfallCountsForSevenDaysAndAnUnspentBudgetIsNotSavedUp() {
        assertThat(seasoned(0.001, 8, 60).room(START).risk())
                .isEqualTo(seasoned(0.001, 30, 0).room(START).risk());
    }

    @Test
    void whatHasBeenSpentOutlivesARestart() {
        Scaler before = seasoned(0.001, 6, 30);
        Scaler after = seasoned(0.001, 0, 0);

        after.shortfall().restore(before.shortfall().periods());

        assertThat(after.room(START)).isEqualTo(before.room(START));
    }
}
