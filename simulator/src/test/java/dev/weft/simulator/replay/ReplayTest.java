package dev.weft.simulator.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.forecasting.hours.Ending;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.simulator.trace.TraceJob;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
@net.jqwik.api.Tag("slow")
class ReplayTest {
    private static TraceJob job(String id, long submit, long duration, int gpus) {
        return new TraceJob(id, submit, duration, gpus, "", "", "", "", Ending.SUCCEEDED);
    }

    private static ReplaySchedule replay(List<TraceJob> trace, ReplayPolicy policy) {
        return policy.replay(trace, new Cluster(3, 8, 0), ended -> {});
    }

    private static List<TraceJob> busyTrace(long seed) {
        var random = new Random(seed);
        int[] widths = {1, 1, 1, 2, 3, 4, 8, 12, 24};
        return IntStream.range(0, 150)
                .mapToObj(i -> new TraceJob(
                        "j" + i,
                        i * 300L,
                        1 + (long) Math.exp(6 + 2 * random.nextGaussian()),
                        widths[random.nextInt(widths.length)],
                        "u" + random.nextInt(3),
                        "",
                        "",
                        "",
                        Ending.SUCCEEDED))
                .toList();
    }

    @Test
    void fifoBlocksBehindTheFirstJobThatDoesNotFit() throws IOException {
        ReplaySchedule schedule = replay(
                List.of(job("a", 0, 3600, 1), job("b,2", 0, 3600, 20), job("c", 3000, 600, 2)), ReplayPolicy.FIFO);
        var csv = new StringBuilder();
        schedule.writeCsv(csv);
        assertThat(csv).hasToString("owner,start_s,end_s,gpus\na,0,3600,0\n\"b,2\",3600,7200,0-23\nc,7200,7800,0-1\n");
        assertThat(ReplayScore.of(schedule))
                .isEqualTo(new ReplayScore(3, 0.722, 1.17, 1.17, 1.0, null, null, 4.17, null, null, null));
    }

    @Test
    void backfillLetsInOnlyTheJobThatEndsBeforeTheBlockedOneCanStart() {
        List<TraceJob> trace = List.of(
                job("running", 0, 1000, 8),
                job("blocked", 1, 100, 24),
                job("long", 2, 999, 1),
                job("short", 3, 900, 1));

        assertThat(replay(trace, ReplayPolicy.BACKFILL).entries())
                .map(entry -> entry.job().id() + "@" + entry.start())
                .containsExactly("running@0", "short@3", "blocked@1000", "long@1100");
    }

    @ParameterizedTest
    @CsvSource({"a, 7", "job-17, 89", "4711, 59"})
    void aJobIsSpotIfTheChecksumOfItsIdIsBelowThePercentage(String id, int checksumModulo100) {
        assertThat(new Cluster(1, 8, checksumModulo100).isSpot(job(id, 0, 1, 1)))
                .isFalse();
        assertThat(new Cluster(1, 8, checksumModulo100 + 1).isSpot(job(id, 0, 1, 1)))
                .isTrue();
    }

    @Test
    void aStopCostsAMinuteToSaveAndAMinuteToRestore() {
        List<TraceJob> trace = List.of(job("long", 0, 500_000, 8), job("short", 100_000, 100, 1));

        assertThat(ReplayPolicy.FAST
                        .replay(trace, new Cluster(1, 8, 100), ended -> {})
                        .entries())
                .map(entry -> entry.job().id() + " " + entry.start() + "-" + entry.end())
                .containsExactly("long 0-100060", "short 100060-100160", "long 100160-500220");
    }

    @Test
    void weftIsToldPrioritiesAndRanges() {
        List<TraceJob> trace = List.of(
                job("first", 0, 100, 8),
                job("plain", 1, 100, 8),
                job("urgent", 2, 800, 1).withRequests(new GpuRange(1, 8), 9, Duration.ofHours(1)));

        assertThat(ReplayPolicy.FAST
                        .replay(trace, new Cluster(1, 8, 0), ended -> {})
                        .entries())
                .map(entry -> entry.job().id() + " " + entry.start() + "-" + entry.end())
                .containsExactly("first 0-100", "urgent 100-200", "plain 200-300");
    }

    @Test
    void aJobBorrowsFromAClaimOnItsTimeLimit() {
        List<TraceJob> trace = List.of(
                job("first", 0, 50_000, 1),
                job("whole", 1, 100, 16),
                job("unlimited", 20_000, 100, 1),
                job("limited", 20_000, 100, 1).withRequests(GpuRange.exactly(1), 5, Duration.ofMinutes(5)));

        assertThat(ReplayPolicy.FAST
                        .replay(trace, new Cluster(2, 8, 0), ended -> {})
                        .entries())
                .map(entry -> entry.job().id())
                .containsExactly("first", "limited", "whole", "unlimited");
    }

    @Test
    void anIdIsNeverAFormulaInTheSchedule() throws IOException {
        var csv = new StringBuilder();
        replay(List.of(job("=1+1", 0, 60, 1)), ReplayPolicy.FIFO).writeCsv(csv);
        assertThat(csv).endsWith("\n'=1+1,0,60,0\n");
    }

    @Test
    void aJobWiderThanTheClusterIsNamed() {
        assertThatThrownBy(() -> replay(List.of(job("big", 0, 1, 25)), ReplayPolicy.FAST))
                .hasMessage("job big needs 25 GPUs, and 3x8 has 24");
    }

    @Property(tries = 20, seed = "1")
    void everyJobRunsOnceAndNoGpuIsBookedTwice(@ForAll long seed, @ForAll ReplayPolicy policy) {
        List<TraceJob> trace = busyTrace(seed);
        ReplaySchedule schedule = replay(trace, policy);
        assertThat(schedule.entries().stream().map(ReplaySchedule.Entry::job))
                .containsExactlyInAnyOrderElementsOf(trace);
        long[] freeAt = new long[24];
        for (ReplaySchedule.Entry entry : schedule.entries()) {
            assertThat(entry.start()).isGreaterThanOrEqualTo(entry.job().submit());
            assertThat(entry.gpus().size())
                    .isEqualTo(entry.job().gpus() == 12 ? 16 : entry.job().gpus());
            for (int gpu : entry.gpus()) {
                assertThat(freeAt[gpu]).isLessThanOrEqualTo(entry.start());
                freeAt[gpu] = entry.end();
            }
        }
    }

    /** If any decision used a duration early, changing the durations of the unfinished jobs would change it. */
    @Property(tries = 20, seed = "2")
    void decisionsDoNotDependOnDurationsThatAreNotKnownYet(@ForAll long seed) {
        long cut = 30_000;
        ReplaySchedule original = replay(busyTrace(seed), ReplayPolicy.FAST);
        Set<String> ended = original.entries().stream()
                .filter(entry -> entry.end() <= cut)
                .map(entry -> entry.job().id())
                .collect(Collectors.toSet());
        var random = new Random(seed);
        List<TraceJob> altered = busyTrace(seed).stream()
                .map(job -> ended.contains(job.id())
                        ? job
                        : new TraceJob(
                                job.id(),
                                job.submit(),
                                cut + 1 + random.nextInt(20_000),
                                job.gpus(),
                                job.user(),
                                "",
                                "",
                                "",
                                Ending.SUCCEEDED))
                .toList();
        assertThat(startsUpTo(cut, replay(altered, ReplayPolicy.FAST)))
                .isNotEmpty()
                .isEqualTo(startsUpTo(cut, original));
    }

    private static List<String> startsUpTo(long second, ReplaySchedule schedule) {
        return schedule.entries().stream()
                .filter(entry -> entry.start() <= second)
                .map(entry -> entry.job().id() + "@" + entry.start() + entry.gpus())
                .toList();
    }
}
