package dev.weft.simulator.bench;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;

/** Times warm code, such as a planner from the problem to the finished plan. */
public final class Stopwatch {
    /** The warm-up ends after this many periods, even if the JIT compiler is still busy. */
    private static final int MAX_WARM_UP_PERIODS = 20;

    /** The JIT compiler counts as idle in a period if it worked for less than one part in this many. */
    private static final int IDLE_ONE_IN = 50;

    /** A compilation's time is reported only when it ends, so several idle periods in a row are needed. */
    private static final int IDLE_PERIODS = 3;

    private static final int MIN_RUNS = 11;

    /** Percentiles of the run times, by nearest rank. */
    public record Times(double medianMicros, double p99Micros, int runs) {
        static Times of(long[] sortedNanos) {
            return new Times(micros(sortedNanos, 50), micros(sortedNanos, 99), sortedNanos.length);
        }

        private static double micros(long[] sortedNanos, int percent) {
            int rank = (int) Math.ceil(sortedNanos.length * (double) percent / 100);
            return Math.round(sortedNanos[rank - 1] / 100.0) / 10.0;
        }
    }

    private final Duration period;
    private final LongSupplier nanos;

    /**
     * @param period how long each task is timed for
     * @param nanos the clock that times a run
     */
    public Stopwatch(Duration period, LongSupplier nanos) {

        this.period = period;
        this.nanos = nanos;
    }

    /** Warms up on all the tasks together, so that the code is compiled for none in particular, then times each. */
    public List<Times> time(List<Runnable> tasks) {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        int idlePeriods = 0;
        for (int round = 0; round < MAX_WARM_UP_PERIODS && idlePeriods < IDLE_PERIODS && compiler != null; round++) {
            long before = compiler.getTotalCompilationTime();
            tasks.forEach(task -> run(task, period.dividedBy(tasks.size()), 1));
            idlePeriods = compiler.getTotalCompilationTime() - before <= period.toMillis() / IDLE_ONE_IN
                    ? idlePeriods + 1
                    : 0;
        }
        return tasks.stream()
                .map(task -> Times.of(run(task, period, MIN_RUNS).sorted().toArray()))
                .toList();
    }

    private LongStream run(Runnable task, Duration atLeast, int minRuns) {
        LongStream.Builder times = LongStream.builder();
        long end = System.nanoTime() + atLeast.toNanos();
        for (int run = 0; run < minRuns || System.nanoTime() < end; run++) {
            long start = nanos.getAsLong();
            task.run();
            times.add(nanos.getAsLong() - start);
        }
        return times.build();
    }
}
