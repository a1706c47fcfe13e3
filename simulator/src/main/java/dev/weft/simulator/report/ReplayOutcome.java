package dev.weft.simulator.report;

import static java.util.Objects.requireNonNull;

import dev.weft.simulator.replay.Cluster;
import dev.weft.simulator.replay.ReplaySchedule;
import dev.weft.simulator.replay.ReplayScore;
import dev.weft.simulator.trace.Trace;
import dev.weft.simulator.trace.TraceJob;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The scores, delays and timelines of one scheduler's replay of a trace. Times are in seconds. */
public final class ReplayOutcome {
    private final ReplaySchedule schedule;
    private final ReplayScore score;
    private final long[] delays;

    public ReplayOutcome(ReplaySchedule schedule) {
        this.schedule = schedule;
        score = ReplayScore.of(schedule);
        delays = schedule.delays().values().stream().mapToLong(Long::longValue).toArray();
    }

    /** What really happened, if the trace says. It does not say on which GPUs, so only their count is true. */
    public static Optional<ReplayOutcome> actual(Trace trace, Cluster cluster) {
        if (trace.starts().isEmpty()) {
            return Optional.empty();
        }
        List<ReplaySchedule.Entry> runs = trace.jobs().stream()
                .map(job -> {
                    long start = requireNonNull(trace.starts().get(job.id()));
                    List<Integer> gpus = IntStream.range(0, job.gpus()).boxed().toList();
                    return new ReplaySchedule.Entry(job, start, start + job.duration(), gpus);
                })
                .toList();
        return Optional.of(new ReplayOutcome(new ReplaySchedule(cluster, runs, List.of())));
    }

    public ReplayScore score() {
        return score;
    }

    public LongSummaryStatistics delays() {
        return Arrays.stream(delays).summaryStatistics();
    }

    public double percentDelayedOver(double seconds) {
        return 100.0 * Arrays.stream(delays).filter(delay -> delay > seconds).count() / delays.length;
    }

    /** The delays of the jobs of 1, 2, 3 to 4, 5 to 8 GPUs and so on, by the top of each range that has jobs. */
    public SortedMap<Integer, LongSummaryStatistics> delaysByWidth() {
        SortedMap<Integer, LongSummaryStatistics> byWidth = new TreeMap<>();
        schedule.delays()
                .forEach((job, delay) -> byWidth.computeIfAbsent(
                                Integer.highestOneBit(2 * job.gpus() - 1), top -> new LongSummaryStatistics())
                        .accept(delay.longValue()));
        return byWidth;
    }

    public long lastStart() {
        return schedule.entries().get(schedule.entries().size() - 1).start();
    }

    public CountOverTime gpusInUse() {
        var gpus = new CountOverTime();
        schedule.entries().forEach(run -> gpus.add(run.start(), run.end(), run.gpusUsed()));
        return gpus;
    }

    /** A job that was stopped waits again until its next run. */
    public CountOverTime jobsWaiting() {
        var waiting = new CountOverTime();
        Map<TraceJob, Long> stoppedAt = new HashMap<>();
        for (ReplaySchedule.Entry run : schedule.entries()) {
            waiting.add(stoppedAt.getOrDefault(run.job(), run.job().submit()), run.start(), 1);
            stoppedAt.put(run.job(), run.end());
        }
        return waiting;
    }
}
