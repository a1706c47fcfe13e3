package dev.weft.simulator.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.forecasting.hours.Ending;
import dev.weft.simulator.trace.TraceJob;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** The baseline that reserves each day's peak, on two hosts of 8 GPUs. */
class DailyPeakTest {
    private static final long DAY = 86_400;

    private static TraceJob job(String id, long submit, long duration, int gpus) {
        return new TraceJob(id, submit, duration, gpus, "", "", "", "", Ending.SUCCEEDED);
    }

    /** The service needs each day's peak from the day's first second to its last. */
    private static ReplaySchedule replay(List<TraceJob> trace, int... peaks) {
        List<Long> requests = IntStream.of(peaks)
                .mapToObj(peak -> Collections.nCopies(144, (long) peak))
                .flatMap(List::stream)
                .toList();
        Demand service = Demand.of(requests, IntStream.of(peaks).max().orElseThrow());
        return ReplayPolicy.DAILY.replay(trace, new Cluster(2, 8, 0, service), ended -> {});
    }

    private static List<String> starts(ReplaySchedule schedule) {
        return schedule.entries().stream()
                .map(entry -> entry.job().id() + "@" + entry.start())
                .toList();
    }

    @Test
    void aJobUsesAQuietDaysGpusOnlyIfItEndsBeforeTheReplicasMustWarmUp() {
        List<TraceJob> trace = List.of(
                job("other host", 0, 9 * DAY, 8), job("too long", 0, DAY - 119, 4), job("in time", 0, DAY - 120, 4));

        ReplaySchedule schedule = replay(trace, 2, 8, 2);

        assertThat(starts(schedule)).containsExactly("in time@0", "other host@0", "too long@" + 2 * DAY);
        assertThat(ReplayScore.of(schedule).shortfallPercent()).isZero();
    }

    @Test
    void aJobThatFitsBetweenNoTwoPeaksStartsWhenTheServiceEnds() {
        List<TraceJob> trace =
                List.of(job("other host", 0, 9 * DAY, 8), job("long", 0, 2 * DAY, 8), job("last", 0, DAY, 8));

        assertThat(starts(replay(trace, 0, 8, 0, 8)))
                .containsExactly("other host@0", "long@" + 4 * DAY, "last@" + 6 * DAY);
    }

    @Test
    void aJobThatDoesNotFitBesideTheHighestPeakIsNamed() {
        assertThatThrownBy(() -> replay(List.of(job("wide", 0, 60, 16)), 0, 8))
                .hasMessage("job wide needs 16 GPUs, and 2x8 has 8 beside the service's peak of 8");
    }

    @Property(tries = 50, seed = "3")
    void allDemandIsMetAndNoGpuIsBookedTwice(@ForAll long seed) {
        var random = new Random(seed);
        List<TraceJob> trace = IntStream.range(0, 80)
                .mapToObj(i -> job("j" + i, i * 4000L, 1 + random.nextInt(100_000), 1 + random.nextInt(8)))
                .toList();

        ReplaySchedule schedule =
                replay(trace, random.nextInt(9), random.nextInt(9), 1 + random.nextInt(8), random.nextInt(9));

        assertThat(ReplayScore.of(schedule)).returns(80, ReplayScore::jobs).returns(0.0, ReplayScore::shortfallPercent);
        List<ReplaySchedule.Replica> bookings = new ArrayList<>(schedule.replicas());
        schedule.entries()
                .forEach(run -> run.gpus()
                        .forEach(gpu -> bookings.add(new ReplaySchedule.Replica(run.start(), run.end(), gpu))));
        bookings.sort(Comparator.comparingLong(ReplaySchedule.Replica::start));
        long[] freeAt = new long[16];
        for (ReplaySchedule.Replica booking : bookings) {
            assertThat(freeAt[booking.gpu()]).isLessThanOrEqualTo(booking.start());
            freeAt[booking.gpu()] = booking.end();
        }
    }
}
