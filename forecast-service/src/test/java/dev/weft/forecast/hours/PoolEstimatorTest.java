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
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PoolEstimatorTest {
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
