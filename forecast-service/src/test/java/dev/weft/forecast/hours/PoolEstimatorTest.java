package dev.weft.forecast.hours;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.json.Json;
import dev.weft.forecasting.hours.Ending;
import dev.weft.forecasting.hours.GpuSpeed;
import dev.weft.forecasting.hours.RunHistories;
import dev.weft.forecasting.hours.Workload;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PoolEstimatorTest {
    private static final String DUE = "'finishBy': '2100-01-01T00:00:00Z'";

    private final PoolEstimator estimator =
            new PoolEstimator("p", pool -> RunHistories.inMemory(), pool -> GpuSpeed.of(""));

    private Workload workload(String fields) {
        String job = ("{'command': ['train'], " + fields + "}").replace('\'', '"');
        return estimator.workload(
                "ann", JobRequest.read(Json.MAPPER.readTree(job), "default").spec(), null);
    }

    private Estimate estimate(String fields) {
        return PoolEstimator.toEstimate(workload(fields), estimator.predict(workload(fields)));
    }

    private void end(int runs, String fields, Ending ending) {
        for (int run = 0; run < runs; run++) {
            estimator.learn(new JobStore.FinishedRun(workload(fields), null, 0.00005, ending));
        }
    }

    /** The quantiles at 90%, 96.4%, 98.8% and 99.6%. */
    private List<Double> tail(String fields) {
        return estimator.predict(workload(fields)).curve().subList(5, 9);
    }

    @Test
    void aDeadlineIsNotPlannedOnRunsFarBelowItsLimit() {
        String job = "'gpus': 4, 'timeLimit': '10h', " + DUE;
        Estimate withoutHistory = estimate(job);
        end(3, "'gpus': 1", Ending.SUCCEEDED);
        end(3, "'gpus': 1, 'timeLimit': '1m'", Ending.SUCCEEDED);

        assertThat(estimate(job)).isEqualTo(withoutHistory);
        assertThat(estimate("'timeLimit': '1m', " + DUE).basis()).isEqualTo(Estimate.Basis.NAME_HISTORY);
    }

    @Test
    void theChanceOfRunningToTheLimitShrinksOnlyWithLikeRuns() {
        String like = "'timeLimit': '10h'";
        String due = like + ", " + DUE;
        end(3, like, Ending.SUCCEEDED);
        assertThat(estimate(due)).isEqualTo(estimate(like));
        assertThat(tail(like)).allMatch(hours -> hours < 1);
        assertThat(tail(due)).containsExactly(tail(like).get(0), 10.0, 10.0, 10.0);

        end(80, like + ", 'name': 'other'", Ending.SUCCEEDED);
        end(80, "'timeLimit': '1h'", Ending.SUCCEEDED);
        end(80, like, Ending.FAILED);
        assertThat(tail(due)).endsWith(10.0, 10.0, 10.0);

        end(15, like, Ending.SUCCEEDED);
        assertThat(tail(due)).containsExactly(tail(like).get(0), tail(like).get(1), 10.0, 10.0);

        end(54, like, Ending.SUCCEEDED);
        assertThat(tail(due).get(2)).isLessThan(1);
    }

    @Test
    void anOwnersFigureStandsAndDoesNotRuleOutTheLimit() {
        String job = "'gpuHours': 0.01, 'timeLimit': '10h', " + DUE;

        assertThat(estimate(job)).isEqualTo(estimate("'gpuHours': 0.01"));
        assertThat(tail(job)).endsWith(10.0, 10.0, 10.0);
        assertThat(tail("'gpuHours': 0.01, " + DUE)).isEqualTo(tail("'gpuHours': 0.01"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"'gpus': 0", "'gpuFraction': 0.25"})
    void aSmallRunTeachesItsOwnKindAndNotTheJobsOfWholeGpus(String small) {
        Estimate before = estimate("'gpus': 1");
        for (int run = 0; run < 5; run++) {
            estimator.learn(new JobStore.FinishedRun(workload(small), null, 0.1, Ending.SUCCEEDED));
        }

        assertThat(estimate(small).p50GpuHours()).isCloseTo(0.1, within(0.02));
        assertThat(estimate("'gpus': 1")).isEqualTo(before);
    }

    @Test
    void aCpuJobIsEstimatedInHoursWithinItsLimitAndNotByWhatGpusWouldTake() {
        Estimate estimate = estimate("'gpus': 0, 'timeLimit': '3h', 'features': {'parametersB': 7, 'tokens': 2e9}");

        assertThat(estimate).isEqualTo(new Estimate(1, 3, Estimate.Basis.TYPE_DEFAULT));
    }
}
