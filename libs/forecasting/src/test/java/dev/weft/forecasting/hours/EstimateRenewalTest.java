package dev.weft.forecasting.hours;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.weft.forecasting.hours.EstimateRenewal.Renewed;
import dev.weft.forecasting.hours.Prediction.MatchLevel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EstimateRenewalTest {
    private static final Workload SWEEP = workload("training", "ann", "sweep", null);

    private final EstimateRenewal<Integer> renewal = new EstimateRenewal<>();
    private final List<Workload> predicted = new ArrayList<>();

    private static Workload workload(String type, String user, String name, Double ownersGpuHours) {
        return new Workload(type, user, name, 1, ownersGpuHours, null, 4.0, null);
    }

    private static Prediction prediction(double p50, double p90, MatchLevel matchLevel) {
        List<Double> curve = new ArrayList<>(Collections.nCopies(Prediction.POINTS, p50));
        Collections.fill(curve.subList(Prediction.P90, Prediction.POINTS), p90);
        return new Prediction(curve, matchLevel);
    }

    private static Prediction exactly(double gpuHours) {
        return prediction(gpuHours, gpuHours, MatchLevel.NAME);
    }

    /** The jobs that are renewed if the estimator now says this of all. */
    private List<Integer> renew(Prediction now, int limit) {
        return renewal
                .renew(
                        workload -> {
                            predicted.add(workload);
                            return now;
                        },
                        limit)
                .stream()
                .flatMap(renewed -> renewed.jobs().stream())
                .toList();
    }

    private List<Integer> afterATrial(Prediction now) {
        renewal.learned(SWEEP);
        return renew(now, 10);
    }

    @Test
    void tenThousandQueuedTrialsFollowTheFortyThatHaveEnded() {
        var estimator = new GpuHourEstimator(RunHistories.inMemory());
        estimator.learn(SWEEP, 0.4 / 3600, Ending.SUCCEEDED);
        Prediction first = estimator.predict(SWEEP);
        IntStream.range(0, 10_000).forEach(job -> renewal.queued(job, SWEEP, first));
        List<Renewed<Integer>> renewals = new ArrayList<>();

        for (int job = 0; job < 40; job++) {
            renewal.left(job);
            estimator.learn(SWEEP, 12.0 / 3600, Ending.SUCCEEDED);
            renewal.learned(SWEEP);
            renewals.addAll(renewal.renew(estimator::predict, 10));
        }

        assertThat(renewals).hasSizeBetween(1, 6);
        Renewed<Integer> last = renewals.get(renewals.size() - 1);
        assertThat(last.prediction().p50GpuHours() * 3600).isCloseTo(12, withinPercentage(25));
        assertThat(last.jobs()).contains(40, 9_999).doesNotContain(0);
    }

    @Test
    void onlyAMaterialMoveFromTheLastEstimateGivenIsPassedOn() {
        renewal.queued(1, SWEEP, prediction(10, 20, MatchLevel.USER));

        assertThat(afterATrial(prediction(12, 17, MatchLevel.USER))).isEmpty();
        assertThat(afterATrial(prediction(13, 20, MatchLevel.USER))).containsExactly(1);
        assertThat(afterATrial(prediction(13, 15, MatchLevel.USER))).containsExactly(1);
        assertThat(afterATrial(prediction(13, 15, MatchLevel.NAME))).containsExactly(1);
        assertThat(renewal.isPending()).isFalse();
    }

    @Test
    void anEndIsNoNewsToAnotherTypeOrAnotherOwnersFigure() {
        renewal.queued(1, workload("training", "bob", "other", null), exactly(1));
        renewal.queued(2, workload("training", "bob", "other", 3.0), exactly(1));
        renewal.queued(3, workload("quantization", "ann", "sweep", null), exactly(1));

        assertThat(afterATrial(exactly(5))).containsExactly(1);
    }

    @Test
    void aMedianThatFlipsWithEveryEndCostsAHundredEstimatesAnEnd() {
        IntStream.range(0, 10_000).forEach(job -> renewal.queued(job, SWEEP, exactly(1)));

        int estimates = IntStream.range(0, 2_000)
                .map(end -> afterATrial(exactly(end % 2 == 0 ? 100 : 1)).size())
                .sum();

        assertThat(estimates).isBetween(10_000, 100 * 2_000 + 8 * 10_000);
        assertThat(predicted).hasSizeLessThan(100);
    }

    @Test
    void manyUnlikeJobsTakeTurnsAndTheNameThatRanDoesNotWaitForThem() {
        IntStream.range(0, 5)
                .forEach(job -> renewal.queued(job, workload("training", "bob", "n" + job, null), exactly(1)));
        renewal.queued(5, SWEEP, exactly(1));

        renewal.learned(SWEEP);
        assertThat(renew(exactly(2), 2)).containsExactly(5, 0, 1);
        renewal.learned(SWEEP);
        assertThat(renew(exactly(4), 2)).containsExactly(5, 2, 3);
        assertThat(renew(exactly(4), 2)).containsExactly(4, 0);
        assertThat(renew(exactly(4), 2)).containsExactly(1);
        assertThat(renewal.isPending()).isFalse();
    }

    @Test
    void aJobWhoseEstimateIsNotKnownGetsOneWithoutAnEnd() {
        renewal.queued(1, SWEEP, null);
        renewal.queued(2, SWEEP, exactly(1));

        assertThat(renew(exactly(1), 10)).containsExactly(1, 2);
    }

    @Test
    void aWorkloadWhoseJobsHaveAllStartedIsNotPredicted() {
        renewal.queued(1, SWEEP, exactly(1));
        renewal.left(1);

        assertThat(afterATrial(exactly(5))).isEmpty();
        assertThat(predicted).isEmpty();
    }
}
