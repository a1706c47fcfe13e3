package dev.weft.executor.work;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.contracts.jobs.GpuTime;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Telemetry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class TelemetryCollectorTest {
    private Instant now = Instant.EPOCH;
    private final TelemetryCollector meters = new TelemetryCollector("host", () -> now);
    private final Work job = running("job", "a", "b");

    @Test
    void aJobsReadingsAreThoseOfItsOwnGpusAndAnUnknownOneIsNotZero() {
        List<Work> work = List.of(job, running("other", "c"));
        meters.follow(work);
        for (int reading = 0; reading < 40; reading++) {
            meters.read(
                    work,
                    List.of(
                            gpu("a", 90, 1000 + reading, reading < 10),
                            gpu("b", 0, 5, false),
                            gpu("c", 100, 9999, true)),
                    Map.of());
        }
        meters.read(work, List.of(Gpu.unread("a", "T4"), Gpu.unread("b", "T4")), Map.of());
        assertThat(meters.withTelemetry(job).telemetry())
                .isEqualTo(new Telemetry(
                        "host", null, 45.0, 1039, 200.0, 25.0, List.of("b"), List.of("other"), null, null, null));
    }

    @Test
    void aJobIsIdleFromTheFirstReadingInWhichAllItsGpusAre() {
        assertThat(read(0, 40).idleFor()).isNull();
        assertThat(read(0, 0).idleFor()).isNull();
        assertThat(read(0, 1).idleFor()).hasSeconds(2);
        assertThat(read(0, 0).idleFor()).hasSeconds(4);

        assertThat(read(2, 0).idleFor()).isNull();
        read(0, 0);
        assertThat(read(0, 0).idleFor()).hasSeconds(2);
    }

    @Test
    void neitherAnUnknownReadingNorAMissingGpuNorAGapCountsAsIdle() {
        List<Runnable> unknowns = List.of(
                () -> read(0, null),
                () -> meters.read(List.of(job), List.of(gpu("a", 0, 0, false)), Map.of()),
                () -> now = now.plusSeconds(11),
                () -> now = now.minusSeconds(3600));
        for (Runnable unknown : unknowns) {
            read(0, 0);
            assertThat(read(0, 0).idleFor()).isPositive();

            unknown.run();

            assertThat(telemetry().idleFor()).isNull();
            assertThat(read(0, 0).idleFor()).isNull();
        }
    }

    @Test
    void onlyTimeWithAReadingIsMeasuredAndTheLastReadingLastsToTheEnd() {
        assertThat(read(null, null).gpuTime()).isNull();
        read(100, 50);
        read(100, null);
        now = now.plusSeconds(60);
        read(100, 100);
        read(0, 50);
        var end = new End(now.plusSeconds(1), Outcome.SUCCEEDED, 0, null);
        List<Work> ended = List.of(new Work(job.id(), job.gpus(), job.startedAt(), end, null, null, null));
        meters.follow(ended);
        meters.follow(ended);

        assertThat(telemetry().gpuTime())
                .isEqualTo(new GpuTime(Instant.EPOCH, end.at(), 4 + 2 + 4 + 2, 3 + 2 + 1 + 0.5));
    }

    @Test
    void aRestartedExecutorCountsNothingFromBeforeItsStart() {
        now = now.plusSeconds(5);
        Instant restart = now;
        var successor = new TelemetryCollector("host", () -> now);
        successor.follow(List.of(job));
        now = now.plusSeconds(2);
        successor.read(List.of(job), List.of(gpu("a", 0, 0, false), gpu("b", 0, 0, false)), Map.of());

        Telemetry seen = successor.withTelemetry(job).telemetry();
        assertThat(seen.idleFor()).isNull();
        assertThat(seen.gpuTime()).isEqualTo(new GpuTime(restart, now, 4, 0));
    }

    @Test
    void anyByteOfOutputAndALogThatMayLackSomeRestartTheCount() {
        readLog(OptionalLong.of(0));
        assertThat(readLog(OptionalLong.of(0))).hasSeconds(2);
        assertThat(readLog(OptionalLong.of(1))).isNull();
        assertThat(readLog(OptionalLong.of(1))).hasSeconds(2);
        assertThat(readLog(OptionalLong.empty())).isNull();
        assertThat(readLog(OptionalLong.empty())).isNull();
        assertThat(readLog(OptionalLong.of(1))).isNull();
        assertThat(readLog(OptionalLong.of(1))).hasSeconds(2);
    }

    @Test
    void whatAnIdleJobComputesAndPrintsForASaveOnlyPausesBothCounts() {
        pass(60, 0, 0);
        Instant asked = now;
        meters.noteSave(job.id(), new PeriodicSave(asked, null));
        pass(20, 30, 1);
        meters.noteSave(job.id(), new PeriodicSave(asked, now));
        Telemetry saving = pass(4, 0, 2);
        Telemetry after = pass(60, 0, 2);

        assertThat(List.of(saving.idleFor(), saving.noOutputFor())).containsOnly(Duration.ofSeconds(58));
        assertThat(List.of(after.idleFor(), after.noOutputFor())).containsOnly(Duration.ofSeconds(118));
    }

    @Test
    void workThatBeginsLaterThanARequestOrOutlastsItOrNeverAnswersItRestartsTheCounts() {
        pass(60, 0, 0);
        meters.noteSave(job.id(), new PeriodicSave(now, null));
        assertThat(pass(10, 0, 0).idleFor()).as("a hung job does not answer").hasSeconds(68);
        assertRestarted(pass(2, 90, 1));

        pass(60, 0, 1);
        meters.noteSave(job.id(), new PeriodicSave(now, now.plusSeconds(1)));
        pass(4, 90, 2);
        assertRestarted(pass(2, 90, 3));

        pass(60, 0, 3);
        meters.noteSave(job.id(), new PeriodicSave(now, null));
        pass(2, 90, 4);
        assertRestarted(pass(298, 0, 4));
    }

    @Test
    void aJobWhoseGpusAreBusyOrUnknownIsNotSilentIfItPrintsOnlyWhenItSaves() {
        long size = 0;
        for (Integer percent : new Integer[] {90, null}) {
            pass(60, percent, size);
            meters.noteSave(job.id(), new PeriodicSave(now, now.plusSeconds(1)));
            assertRestarted(pass(2, percent, ++size));
        }
    }

    private static void assertRestarted(Telemetry seen) {
        assertThat(seen.idleFor()).isNull();
        assertThat(seen.noOutputFor()).isNull();
    }

    /** Looks at the GPUs and the log every two seconds. */
    private Telemetry pass(int seconds, Integer percent, long logSize) {
        for (int look = 0; look < seconds / 2; look++) {
            read(percent, percent);
            meters.readLog(job.id(), OptionalLong.of(logSize));
        }
        return telemetry();
    }

    /** Two seconds after the last reading. */
    private Telemetry read(Integer first, Integer second) {
        now = now.plusSeconds(2);
        meters.follow(List.of(job));
        meters.read(List.of(job), List.of(gpu("a", first, 0, false), gpu("b", second, 0, false)), Map.of());
        return telemetry();
    }

    private Duration readLog(OptionalLong size) {
        now = now.plusSeconds(2);
        meters.follow(List.of(job));
        meters.readLog(job.id(), size);
        return telemetry().noOutputFor();
    }

    private Telemetry telemetry() {
        return meters.withTelemetry(job).telemetry();
    }

    private static Work running(String job, String... gpus) {
        return new Work(new AttemptId(job, 1), List.of(gpus), Instant.EPOCH, null, null, null, null);
    }

    private static Gpu gpu(String uuid, Integer percent, int mib, boolean throttled) {
        return new Gpu(uuid, "T4", percent, mib, 16000, 100.0, 50, throttled, null);
    }
}
