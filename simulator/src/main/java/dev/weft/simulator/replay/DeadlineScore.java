package dev.weft.simulator.replay;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.weft.scheduling.model.Score;
import dev.weft.scheduling.pool.Times;
import dev.weft.simulator.trace.TraceJob;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How a replay's deadlines went.
 *
 * @param otherJobsMeanDelayHours of the jobs without a deadline; absent if there are none
 * @param deadlineRiskCalibration the risks at submission beside what happened; absent for a baseline
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record DeadlineScore(
        int deadlines,
        int deadlinesMet,
        int deadlinesMissed,
        @Nullable Double otherJobsMeanDelayHours,
        @Nullable List<RiskBand> deadlineRiskCalibration) {
    /** The bands' edges. The last band includes a risk of 1. */
    private static final double[] EDGES = {0, 0.02, 0.1, 0.3, 0.7, 1};

    /** The jobs whose risk was from {@code from} to below {@code to}. {@code expectedMissed} is the sum of their risks. */
    public record RiskBand(double from, double to, int jobs, double expectedMissed, int missed) {}

    /** Null for a replay without deadlines. */
    static @Nullable DeadlineScore of(ReplaySchedule schedule, Map<TraceJob, Long> delays) {
        ReplayDeadlines deadlines = schedule.cluster().deadlines();
        if (deadlines.percent() == 0) {
            return null;
        }
        Map<TraceJob, Boolean> missed = new LinkedHashMap<>();
        schedule.entries().stream()
                .filter(run -> deadlines.has(run.job()))
                .forEach(run -> missed.put(run.job(), run.end() > deadlines.finishBy(run.job())));
        int misses = Collections.frequency(missed.values(), true);
        OptionalDouble others = delays.entrySet().stream()
                .filter(delay -> !missed.containsKey(delay.getKey()))
                .mapToLong(Map.Entry::getValue)
                .average();
        ReplaySchedule.PredictionAccuracy accuracy = schedule.accuracy();
        return new DeadlineScore(
                missed.size(),
                missed.size() - misses,
                misses,
                others.isPresent() ? Score.rounded(others.getAsDouble() / Times.SECONDS_PER_HOUR, 3) : null,
                accuracy == null ? null : calibration(accuracy.deadlineRisks(), missed));
    }

    private static List<RiskBand> calibration(Map<String, Double> risks, Map<TraceJob, Boolean> missed) {
        int[] jobs = new int[EDGES.length - 1];
        int[] misses = new int[jobs.length];
        double[] expected = new double[jobs.length];
        missed.forEach((job, late) -> {
            Double risk = risks.get(job.id());
            if (risk != null) {
                int band = 0;
                while (band < jobs.length - 1 && risk >= EDGES[band + 1]) {
                    band++;
                }
                jobs[band]++;
                misses[band] += late ? 1 : 0;
                expected[band] += risk;
            }
        });
        return IntStream.range(0, jobs.length)
                .mapToObj(band -> new RiskBand(
                        EDGES[band], EDGES[band + 1], jobs[band], Score.rounded(expected[band], 1), misses[band]))
                .toList();
    }
}
