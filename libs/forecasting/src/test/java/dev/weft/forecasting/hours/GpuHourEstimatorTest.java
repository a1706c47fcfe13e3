package dev.weft.forecasting.hours;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.forecasting.hours.Prediction.MatchLevel;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.assertj.core.data.Percentage;
import org.junit.jupiter.api.Test;

class GpuHourEstimatorTest {
    private static final Percentage EXACTLY = Percentage.withPercentage(1e-6);

    private static final double SECOND = 1 / 3600.0;

    private final GpuHourEstimator estimator = new GpuHourEstimator(RunHistories.inMemory());

    private void finish(String user, String name, int gpus, double... gpuHours) {
        for (double hours : gpuHours) {
            estimator.learn(plain("training", user, name, gpus), hours, Ending.SUCCEEDED);
        }
    }

    private Prediction predict(String user, String name, int gpus) {
        return estimator.predict(plain("training", user, name, gpus));
    }

    private static void assertPredicts(Prediction prediction, double p50, double p90, MatchLevel matchLevel) {
        assertThat(prediction.p50GpuHours()).isCloseTo(p50, EXACTLY);
        assertThat(prediction.p90GpuHours()).isCloseTo(p90, EXACTLY);
        assertThat(prediction.matchLevel()).isEqualTo(matchLevel);
    }

    private static Workload plain(String type, String user, String name, int gpus) {
        return new Workload(type, user, name, gpus, null, null, 4.0 * gpus, null);
    }

    private static Workload limited(String user, String name, int gpus, double limitHours) {
        return new Workload("training", user, name, gpus, null, null, 4.0 * gpus, gpus * limitHours);
    }

    private static Workload sft() {
        return plain("training", "a", "sft", 1);
    }

    private static Workload claimed(String user, String name, double gpuHours) {
        return new Workload("training", user, name, 1, gpuHours, null, 4.0, null);
    }

    private static Workload modelled(String user, String method, double gpuHours) {
        return new Workload("training", user, "", 1, null, new Workload.Modelled(method, gpuHours), 4.0, null);
    }

    private Prediction predict(Workload job) {
        return estimator.predict(job);
    }

    @Test
    void oneRunOfTheSameNameIsEnoughAndItsTailIsDoubted() {
        finish("a", "sft", 2, 6);
        assertPredicts(predict("a", "sft", 2), 6, 12, MatchLevel.NAME);
    }

    @Test
    void aNameIsTheSameWorkAtAnyWidth() {
        finish("a", "sft", 2, 6);
        assertThat(predict("a", "sft", 8).p50GpuHours()).isCloseTo(6, EXACTLY);
    }

    @Test
    void aNewNameTakesItsUsersRunTimes() {
        finish("a", "x", 1, 1, 2, 3);
        finish("b", "y", 1, 50, 50, 50, 50);
        assertThat(predict("a", "new", 4).matchLevel()).isEqualTo(MatchLevel.USER);
        // The user's own three runs give about 8, and the type's 200.
        assertThat(predict("a", "new", 4).p50GpuHours()).isBetween(8.0, 24.0);
    }

    @Test
    void aNewUserTakesTheTypesRunTimesEvenWithAKnownName() {
        finish("a", "sft", 1, 1, 2, 3);
        assertThat(predict("b", "sft", 1).matchLevel()).isEqualTo(MatchLevel.TYPE);
    }

    @Test
    void aNewNameIsNotTakenForTheUsersOneSecondJobs() {
        IntStream.range(0, 20).forEach(run -> finish("a", "ping", 1, SECOND));

        Prediction prediction = predict(limited("a", "train", 1, 0.5));

        assertThat(prediction.p50GpuHours()).isGreaterThan(60 * SECOND);
        assertThat(prediction.p90GpuHours()).isCloseTo(0.5, EXACTLY);
    }

    @Test
    void aNewNameKeepsALongTailEvenWhereEveryNameHasBeenNewAndShort() {
        IntStream.range(0, 20).forEach(run -> finish("a", "ping" + run, 1, SECOND));

        Prediction prediction = predict(limited("a", "train", 1, 0.5));

        assertThat(prediction.p50GpuHours()).isLessThan(2 * SECOND);
        assertThat(prediction.p90GpuHours()).isGreaterThan(600 * SECOND);
    }

    @Test
    void aNewUserIsNotTakenForTheOthers() {
        finish("a", "true", 1, SECOND, SECOND, SECOND, SECOND);

        Prediction prediction = predict(limited("b", "train", 8, 2));

        assertThat(prediction.p50GpuHours()).isBetween(2.0, 8.0);
        assertThat(prediction.p90GpuHours()).isCloseTo(16, EXACTLY);
    }

    @Test
    void noPointOfTheCurvePassesTheTimeLimit() {
        finish("a", "sft", 1, 5, 6, 7);

        assertThat(predict(limited("a", "sft", 1, 10 * SECOND)).curve()).allMatch(hours -> hours <= 10 * SECOND);
        assertThat(predict(limited("b", "new", 1, 10 * SECOND)).curve())
                .isSorted()
                .allMatch(hours -> hours > 0 && hours <= 10 * SECOND);
    }

    @Test
    void manyLikeRunsGiveANarrowCurveAndUnlikeOnesAWideOne() {
        IntStream.range(0, 40).forEach(run -> finish("a", "sweep", 1, 12 * SECOND));
        IntStream.range(0, 40).forEach(run -> finish("a", "mixed", 1, run % 3 == 0 ? 24 : SECOND));

        assertThat(predict("a", "sweep", 1).curve()).allMatch(hours -> hours > 11 * SECOND && hours < 13 * SECOND);
        assertPredicts(predict("a", "mixed", 1), SECOND, 24, MatchLevel.NAME);
    }

    @Test
    void typesLearnApart() {
        finish("a", "sft", 1, 1, 2, 3);
        assertPredicts(predict(plain("quantization", "a", "sft", 1)), 4, 24, MatchLevel.NONE);
    }

    @Test
    void wideJobsAreJudgedByOtherWideJobs() {
        finish("a", "", 1, 0.1, 0.1, 0.1, 0.1, 0.1);
        finish("a", "", 16, 160, 160, 160);
        // The narrow jobs alone would give 1.6.
        assertThat(predict("a", "", 16).p50GpuHours()).isBetween(80.0, 160.0);
    }

    @Test
    void oldHabitsAreForgotten() {
        IntStream.range(0, 500).forEach(run -> finish("a", "sft", 1, 100));
        IntStream.range(0, RunHistory.WINDOW).forEach(run -> finish("a", "sft", 1, 1));
        assertThat(predict("a", "sft", 1).p90GpuHours()).isLessThan(1.1);
    }

    @Test
    void p90CoversAboutNineInTenOfHeavyTailedRuns() {
        var random = new Random(7);
        finish("a", "sft", 1, 1);
        int covered = 0;
        for (int run = 0; run < 2000; run++) {
            double hours = Math.exp(2 * random.nextGaussian());
            covered += hours <= predict("a", "sft", 1).p90GpuHours() ? 1 : 0;
            finish("a", "sft", 1, hours);
        }
        assertThat(covered).isBetween(1720, 1880);
    }

    @Test
    void anOwnerIsBelievedUntilAHabitShows() {
        estimator.learn(claimed("a", "x", 1), 4, Ending.SUCCEEDED);
        estimator.learn(claimed("a", "y", 2), 8, Ending.SUCCEEDED);
        assertPredicts(predict(claimed("a", "x", 5)), 5, 10, MatchLevel.NONE);

        estimator.learn(claimed("a", "z", 3), 12, Ending.SUCCEEDED);
        assertThat(predict(claimed("a", "new", 5)).p50GpuHours()).isBetween(17.0, 20.0);
        assertPredicts(predict(claimed("b", "new", 5)), 5, 10, MatchLevel.NONE);
    }

    @Test
    void anOwnerWhoPadsIsCorrectedDown() {
        IntStream.range(0, 10).forEach(run -> estimator.learn(claimed("a", "x" + run, 20), 2, Ending.SUCCEEDED));
        assertThat(predict(claimed("a", "new", 50)).p50GpuHours()).isBetween(5.0, 5.5);
    }

    @Test
    void theSitesJobsCalibrateTheCostModelForTheirMethodAtEverySize() {
        assertPredicts(predict(modelled("b", "sft", 500)), 500, 1000, MatchLevel.NONE);
        IntStream.range(0, 20).forEach(run -> estimator.learn(modelled("a", "sft", 10), 5, Ending.SUCCEEDED));

        assertThat(predict(modelled("b", "sft", 500)).p50GpuHours()).isCloseTo(250, EXACTLY);
        assertThat(predict(modelled("b", "sft", 500)).matchLevel()).isEqualTo(MatchLevel.TYPE);
        assertPredicts(predict(modelled("b", "dpo", 500)), 500, 1000, MatchLevel.NONE);
    }

    @Test
    void runsThatEndEarlyNeverLowerTheEstimateOfTheirName() {
        finish("a", "sft", 1, 6);
        for (int run = 0; run < 10; run++) {
            estimator.learn(sft(), 0.01, Ending.CUT_SHORT);
            estimator.learn(sft(), 0.01, Ending.FAILED);
        }
        assertPredicts(predict(sft()), 6, 12, MatchLevel.NAME);
    }

    @Test
    void runsThatTimeOutLateRaiseIt() {
        finish("a", "sft", 1, 1);
        estimator.learn(sft(), 10, Ending.CUT_SHORT);
        assertPredicts(predict(sft()), 10, 20, MatchLevel.NAME);
    }

    @Test
    void aLowerBoundAloneRaisesAFigureAndNeverLowersIt() {
        estimator.learn(claimed("a", "sft", 2), 10, Ending.CUT_SHORT);

        assertPredicts(predict(sft()), 10, 20, MatchLevel.NAME);
        assertThat(predict("a", "sft", 10).p50GpuHours()).isCloseTo(40, EXACTLY);
        assertPredicts(predict(claimed("a", "sft", 2)), 10, 20, MatchLevel.NAME);
    }

    @Test
    void cancellationsAtRandomTimesDoNotBiasTheMedian() {
        var random = new Random(3);
        double logErrors = 0;
        for (int run = 0; run < 3000; run++) {
            double work = Math.exp(random.nextGaussian());
            double patience = Math.exp(0.5 + random.nextGaussian());
            estimator.learn(sft(), Math.min(work, patience), work < patience ? Ending.SUCCEEDED : Ending.CUT_SHORT);
            logErrors += run < 1000 ? 0 : Math.log(predict(sft()).p50GpuHours());
        }
        assertThat(Math.exp(logErrors / 2000)).isBetween(0.9, 1.1);
    }

    @Test
    void failuresCountTowardHowLongAUsersOtherJobsHoldTheirGpus() {
        finish("a", "x", 1, 5, 5, 5);
        IntStream.range(0, 20).forEach(run -> estimator.learn(sft(), 0.1, Ending.FAILED));
        assertThat(predict("a", "", 1).p50GpuHours()).isCloseTo(0.1, EXACTLY);
    }

    @Test
    void aHistoryIsBoundedAndReadsBackAsItWasStored() {
        var random = new Random(5);
        RunHistory history = RunHistory.EMPTY;
        for (int run = 0; run < 3 * RunHistory.WINDOW; run++) {
            history =
                    history.with(random.nextGaussian(), List.of(Ending.values()).get(random.nextInt(3)));
        }
        assertThat(history.toNumbers()).hasSize(3 * RunHistory.WINDOW);
        assertThat(RunHistory.fromNumbers(history.toNumbers()).toNumbers()).isEqualTo(history.toNumbers());
    }
}
