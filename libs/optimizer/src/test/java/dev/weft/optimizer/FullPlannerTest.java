package dev.weft.optimizer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.scheduling.fast.FastPlanner;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.Score;
import dev.weft.scheduling.verify.Verifier;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(120)
@Tag("slow")
class FullPlannerTest {
    private static final Duration AMPLE = Duration.ofMinutes(1);
    private static final Duration NEVER = Duration.ofHours(1);

    @BeforeAll
    static void needsOrTools() {
        assumeTrue(
                FullPlanner.unavailable().isEmpty(),
                () -> FullPlanner.unavailable().orElseThrow());
    }

    static LongStream manySeeds() {
        return LongStream.range(0, Long.getLong("seeds", 80));
    }

    static LongStream fewSeeds() {
        return LongStream.range(0, Long.getLong("seeds", 80) / 10);
    }

    @ParameterizedTest
    @MethodSource("manySeeds")
    void aTinyProblemGetsTheOptimumThatBruteForceFindsAndAProofOfIt(long seed) {
        Problem problem = Problems.tiny(seed);
        BruteForce everyPlan = new BruteForce(problem);

        BoundedPlan result = new FullPlanner(AMPLE, 1).improve(problem, everyPlan.poorPlan());

        assertThat(objective(problem, result.plan())).isEqualTo(everyPlan.optimum());
        assertThat(result.bound()).isBetween(everyPlan.optimum(), everyPlan.optimum() + 0.011);
        assertThat(result.optimal()).isTrue();
    }

    @ParameterizedTest
    @MethodSource("fewSeeds")
    void aSearchCutShortIsLegalAndBetweenFastAndItsBound(long seed) {
        Problem problem = Problems.small(seed);

        BoundedPlan result = new FullPlanner(Duration.ofMillis(400), 2).plan(problem);

        assertThat(objective(problem, result.plan()))
                .isBetween(objective(problem, new FastPlanner().plan(problem)), result.bound());
    }

    @Test
    void aProblemTooLargeForAnyWholeModelStillGetsAPlanAndABound() {
        Problem problem = Problems.ofSize(500, 96, 10_000);
        Plan fast = new FastPlanner().plan(problem);

        BoundedPlan result = new FullPlanner(Duration.ofSeconds(2), 2).improve(problem, fast);

        assertThat(objective(problem, result.plan())).isBetween(objective(problem, fast), result.bound());
        assertThat(result.optimal()).isFalse();
    }

    @Test
    void withNoTimeTheStartComesBackWithABound() {
        Problem problem = Problems.small(3);
        Plan fast = new FastPlanner().plan(problem);

        BoundedPlan result = new FullPlanner(Duration.ZERO, 1).improve(problem, fast);

        assertThat(result.plan()).isSameAs(fast);
        assertThat(result.bound()).isFinite().isGreaterThan(objective(problem, fast));
    }

    @Test
    void anEmptyPoolHasOnlyTheEmptyPlan() {
        Problem problem = new Problem(
                List.of(),
                4,
                60,
                1,
                8,
                List.of(),
                Problems.tiny(0).jobs().stream()
                        .filter(job -> !job.isInherited())
                        .toList(),
                List.of());

        assertThat(new FullPlanner(NEVER, 1).plan(problem))
                .isEqualTo(new BoundedPlan(new Plan(List.of(), List.of()), 0, true));
    }

    @Test
    void anInterruptEndsTheSearchWithTheBestSoFar() throws Exception {
        Problem problem = Problems.ofSize(8, 24, 80);
        FutureTask<Boolean> stillInterrupted = new FutureTask<>(() -> {
            Verifier.check(problem, new FullPlanner(NEVER, 1).plan(problem).plan());
            return Thread.interrupted();
        });
        Thread caller = new Thread(stillInterrupted);
        caller.start();
        while (!stillInterrupted.isDone() && !isSolving()) {
            Thread.sleep(20);
        }

        caller.interrupt();

        assertThat(stillInterrupted.get()).isTrue();
        assertThat(isSolving()).isFalse();
    }

    private static boolean isSolving() {
        return Thread.getAllStackTraces().values().stream()
                .anyMatch(stack -> stack.length > 0 && stack[0].getMethodName().equals("SolveWrapper_solve"));
    }

    private static double objective(Problem problem, Plan plan) {
        Verifier.check(problem, plan);
        return Score.of(problem, plan).objective();
    }
}
