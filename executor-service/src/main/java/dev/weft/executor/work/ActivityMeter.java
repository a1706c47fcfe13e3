package dev.weft.executor.work;

import dev.weft.contracts.jobs.GpuTime;
import java.time.Duration;
import java.time.Instant;
import java.util.IntSummaryStatistics;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Measures how busy one host's part of an attempt has been, and for how long it has been idle or has printed nothing. */
final class ActivityMeter {
    /** A utilization below this is idle. A GPU that only holds a CUDA context can read 1%. */
    static final int IDLE_PERCENT = 2;

    private final Streak idle = new Streak();
    private final Streak noOutput = new Streak();
    private final Instant since;
    private Instant until;
    private double measuredSeconds;
    private double busySeconds;
    private IntSummaryStatistics lastReading = new IntSummaryStatistics();
    private OptionalLong logSize = OptionalLong.empty();
    private @Nullable PeriodicSave save;

    ActivityMeter(Instant since) {
        this.since = since;
        this.until = since;
    }

    void noteSave(PeriodicSave latest) {
        save = latest;
    }

    /** {@code percents} has the utilization of those of its {@code gpus} that could be read. */
    void readGpus(IntSummaryStatistics percents, int gpus, Instant now) {
        if (gpus > 0 && percents.getCount() == gpus) {
            idle.look(percents.getMax() < IDLE_PERCENT, save, now);
        } else {
            idle.end();
        }
        lastReading = percents;
        countUntil(now);
    }

    /** {@code size} is empty if the log may lack some of what the attempt printed. */
    void readLog(OptionalLong size, Instant now) {
        if (size.isEmpty()) {
            noOutput.end();
        } else {
            // A job that may be working, and prints only when it saves, is not silent.
            noOutput.look(size.equals(logSize), idleFor(now) == null ? null : save, now);
            noOutput.extend(now);
        }
        logSize = size;
    }

    /** The last reading also stands for the moment between it and the attempt's end. */
    void finish(Instant end) {
        idle.end();
        noOutput.end();
        countUntil(end);
    }

    private void countUntil(Instant time) {
        if (Streak.areConsecutive(until, time)) {
            double seconds = Duration.between(until, time).toNanos() / 1e9;
            double gpus = (double) lastReading.getCount();
            measuredSeconds += seconds * gpus;
            double busyGpus = Math.max(0, Math.min(gpus, lastReading.getSum() / 100.0));
            busySeconds += seconds * busyGpus;
        }
        if (time.isAfter(until)) {
            until = time;
        }
    }

    @Nullable
    Duration idleFor(Instant now) {
        return idle.length(now);
    }

    @Nullable
    Duration noOutputFor(Instant now) {
        return noOutput.length(now);
    }

    @Nullable
    GpuTime gpuTime() {
        return measuredSeconds == 0 ? null : new GpuTime(since, until, measuredSeconds, busySeconds);
    }
}
