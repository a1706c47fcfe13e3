package dev.weft.forecast.hours;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.json.Json;
import dev.weft.forecasting.hours.Ending;
import dev.weft.forecasting.hours.GpuSpeed;
import dev.weft.forecasting.hours.RunHistories;
import dev.weft.forecasting.hours.Workload;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A job that names queues of two GPU models. Each pool here is named for its model. */
class GpuModelsTest {
    private static final List<String> BOTH = List.of("H200", "A100");

    /** 989 against 312 teraflops. */
    private static final double TRAINING_SLOWDOWN = 3.17;

    private final Map<String, RunHistories> histories =
            Map.of("H200", RunHistories.inMemory(), "A100", RunHistories.inMemory());

    private PoolEstimator in(String pool) {
        return new PoolEstimator(pool, histories::get, GpuSpeed::of);
    }

    private static JobSpec spec(String fields) {
        String body = "{'command': ['train']" + (fields.isEmpty() ? "" : ", " + fields) + "}";
        return JobRequest.read(Json.MAPPER.readTree(body.replace('\'', '"')), "default")
                .spec();
    }

    private Estimate estimate(String pool, String fields, List<String> pools) {
        // As it is stored for a renewal.
        Workload job = Json.read(Json.write(in(pool).workload("ann", spec(fields), pools)), Workload.class);
        return PoolEstimator.toEstimate(job, in(pool).predict(job));
    }

    private void ran(String pool, String fields, double gpuHours) {
        for (int run = 0; run < 10; run++) {
            in(pool).learn(new JobStore.FinishedRun(
                    in(pool).workload("ann", spec(fields), null), null, gpuHours, Ending.SUCCEEDED));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'gpuHours': 10                            | 10  | 31.7
            'gpuHours': 10, 'type': 'batch_inference' | 10  | 23.5
            'gpuHours': 10, 'timeLimit': '20h'        | 10  | 20
            'gpus': 1                                 | 4   | 12.7
            'gpus': 0                                 | 4   | 4
            """)
    void aFigureIsForTheFirstPoolAndIsScaledForTheOther(String fields, double onH200, double onA100) {
        assertThat(estimate("H200", fields, BOTH).p50GpuHours()).isCloseTo(onH200, withinPercentage(0.5));
        assertThat(estimate("A100", fields, BOTH).p50GpuHours()).isCloseTo(onA100, withinPercentage(0.5));
    }

    @Test
    void theCostModelIsScaledOnlyOnce() {
        String fields = "'features': {'parametersB': 7, 'tokens': 2e9}";

        assertThat(estimate("A100", fields, BOTH)).isEqualTo(estimate("A100", fields, null));
        assertThat(estimate("A100", fields, BOTH).p50GpuHours())
                .isCloseTo(TRAINING_SLOWDOWN * estimate("H200", fields, BOTH).p50GpuHours(), withinPercentage(0.5));
    }

    @Test
    void whatOnePoolHasLearnedIsScaledUntilTheOtherHasRunTheJobItself() {
        ran("H200", "", 100);

        Estimate borrowed = estimate("A100", "", BOTH);
        assertThat(borrowed.basis()).isEqualTo(Estimate.Basis.NAME_HISTORY);
        assertThat(borrowed.p50GpuHours()).isCloseTo(100 * TRAINING_SLOWDOWN, withinPercentage(2));
        assertThat(estimate("A100", "'timeLimit': '200h'", BOTH).p90GpuHours()).isCloseTo(200, withinPercentage(0.01));
        assertThat(estimate("A100", "", null).basis()).as("with one queue").isEqualTo(Estimate.Basis.TYPE_DEFAULT);

        ran("A100", "", 150);
        assertThat(estimate("A100", "", BOTH).p50GpuHours()).isCloseTo(150, withinPercentage(2));
    }

    @Test
    void anOwnersUsualErrorCarriesOver() {
        ran("H200", "'gpuHours': 10", 20);

        Estimate corrected = estimate("A100", "'gpuHours': 10", BOTH);

        assertThat(corrected.basis()).isEqualTo(Estimate.Basis.OWNER_CORRECTED);
        assertThat(corrected.p50GpuHours()).isCloseTo(20 * TRAINING_SLOWDOWN, withinPercentage(2));
    }
}
