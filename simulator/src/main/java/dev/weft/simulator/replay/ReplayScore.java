package dev.weft.simulator.replay;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.weft.scheduling.model.Score;
import dev.weft.scheduling.pool.Times;
import dev.weft.simulator.trace.TraceJob;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How well a replay went. A job's delay is its end, less its submission and its duration.
 *
 * @param utilization the percentage of GPU time that did work, from second 0 to the last submission or the service's end
 * @param shortfallPercent of the service's demand, which no warm replica met; absent without a service
 * @param p90HeldPercent of the jobs, which used no more than the p90 of their first estimate; absent for a baseline
 * @param latestStartHeldPercent of the jobs that waited, which started by their first latest start; absent if none did
 * @param deadlines absent without deadlines
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record ReplayScore(
        int jobs,
        double meanDelayHours,
        double p99DelayHours,
        double maxDelayHours,
        double multiHostMeanDelayHours,
        @Nullable Double shortfallPercent,
        @Nullable Double worstHourShortfallPercent,
        double utilization,
        @Nullable Double p90HeldPercent,
        @Nullable Double latestStartHeldPercent,
        @JsonUnwrapped @Nullable DeadlineScore deadlines) {
    public static ReplayScore of(ReplaySchedule schedule) {
        Map<TraceJob, Long> byJob = schedule.delays();
        long[] delays =
                byJob.values().stream().mapToLong(Long::longValue).sorted().toArray();
        double multiHost = byJob.entrySet().stream()
                .filter(delay -> delay.getKey().gpus() > schedule.cluster().gpusPerHost())
                .mapToLong(Map.Entry::getValue)
                .average()
                .orElse(0);
        Demand service = schedule.cluster().service();
        DemandCoverage coverage = service == null ? null : new DemandCoverage(service, schedule.replicas());
        ReplaySchedule.PredictionAccuracy accuracy = schedule.accuracy();
        return new ReplayScore(
                delays.length,
                hours(Arrays.stream(delays).average().orElseThrow(), 3),
                hours((double) delays[(int) Math.ceil(0.99 * delays.length) - 1], 2),
                hours((double) delays[delays.length - 1], 2),
                hours(multiHost, 3),
                coverage == null ? null : Score.rounded(coverage.shortfallPercent(), 3),
                coverage == null ? null : Score.rounded(coverage.worstHourShortfallPercent(), 1),
                Score.rounded(utilization(schedule, coverage == null ? 0 : coverage.gpuSecondsMet()), 2),
                accuracy == null ? null : Score.rounded(accuracy.p90(), 1),
                accuracy == null || accuracy.latestStart() == null ? null : Score.rounded(accuracy.latestStart(), 1),
                DeadlineScore.of(schedule, byJob));
    }

    private static double hours(double seconds, int decimals) {
        return Score.rounded(seconds / Times.SECONDS_PER_HOUR, decimals);
    }

    /** If every job was submitted at second 0, the window runs to the last end. Saving and restoring are not work. */
    private static double utilization(ReplaySchedule schedule, long served) {
        List<ReplaySchedule.Entry> entries = schedule.entries();
        long lastSubmit =
                entries.stream().mapToLong(entry -> entry.job().submit()).max().orElseThrow();
        Demand service = schedule.cluster().service();
        long window = service != null
                ? service.end()
                : lastSubmit > 0
                        ? lastSubmit
                        : entries.stream()
                                .mapToLong(ReplaySchedule.Entry::end)
                                .max()
                                .orElseThrow();
        double busy = (double) served;
        for (List<ReplaySchedule.Entry> runs : schedule.byJob().values()) {
            for (int index = 0; index < runs.size(); index++) {
                ReplaySchedule.Entry run = runs.get(index);
                long from = run.start() + (index > 0 ? Cluster.SAVE_SECONDS : 0);
                long to = run.end() - (index < runs.size() - 1 ? Cluster.SAVE_SECONDS : 0);
                busy += run.gpusUsed() * Math.max(0, Math.min(to, window) - from);
            }
        }
        return 100 * busy / ((double) schedule.cluster().gpus() * window);
    }
}
