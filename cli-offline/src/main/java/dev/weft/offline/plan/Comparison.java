package dev.weft.offline.plan;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.weft.optimizer.BoundedPlan;
import dev.weft.optimizer.ColdSolve;
import dev.weft.scheduling.fifo.FifoPlanner;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.Score;
import dev.weft.simulator.scenario.Scenario;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Every policy's scores on one scenario. What is undefined or unavailable is null. */
@JsonInclude(JsonInclude.Include.NON_NULL)
record Comparison(
        String scenario,
        int gpus,
        int jobs,
        @Nullable Figures fifo,
        @Nullable Figures fifoMean,
        Figures fast,
        @Nullable Figures full,
        @Nullable Double bound,
        @Nullable Boolean optimal,
        @Nullable SolverTiming race) {
    static final int ORDERINGS = 100;
    private static final long SEED = 1;

    /** The mean of some scores. */
    record Figures(double utilization, double value, double shortfall, double objective, double completed) {
        static Figures of(List<Score> scores) {
            return new Figures(
                    mean(scores, Score::utilization),
                    mean(scores, Score::value),
                    mean(scores, Score::shortfall),
                    mean(scores, Score::objective),
                    mean(scores, Score::completed));
        }

        private static double mean(List<Score> scores, ToDoubleFunction<Score> figure) {
            return Score.rounded(scores.stream().mapToDouble(figure).average().orElseThrow(), 2);
        }
    }

    /**
     * The fast planner's median time once warm, and the time that CP-SAT takes to reach the same objective.
     *
     * @param solverMicros the solver's time limit, if it did not reach that objective
     */
    record SolverTiming(double fastMicros, long solverMicros, boolean solverReached) {}

    /** {@code fastMicros} is present only with {@code --race}. */
    static Comparison of(Scenario scenario, FullModeOptions fullMode, Optional<Double> fastMicros) {
        Problem problem = scenario.problem();
        boolean hasFifo = FifoPlanner.whyUndefined(problem).isEmpty();
        Score fast = PlanPolicy.FAST.plan(problem, fullMode).score();
        Optional<PlanPolicy.Result> full = FullModeOptions.unavailable().isPresent()
                ? Optional.empty()
                : Optional.of(PlanPolicy.FULL.plan(problem, fullMode));
        Optional<BoundedPlan> proof = full.flatMap(PlanPolicy.Result::proof);
        return new Comparison(
                scenario.name(),
                problem.gpus(),
                problem.jobs().size(),
                hasFifo
                        ? Figures.of(
                                List.of(PlanPolicy.FIFO.plan(problem, fullMode).score()))
                        : null,
                hasFifo ? Figures.of(fifoInRandomOrders(problem, fullMode)) : null,
                Figures.of(List.of(fast)),
                full.map(result -> Figures.of(List.of(result.score()))).orElse(null),
                proof.map(BoundedPlan::bound).orElse(null),
                proof.map(BoundedPlan::optimal).orElse(null),
                fastMicros
                        .filter(micros -> full.isPresent() && ColdSolve.fits(problem))
                        .map(micros -> race(problem, fast, micros, fullMode))
                        .orElse(null));
    }

    /** Only jobs that arrive at the same step change places: no job can be ahead of one that arrived before it. */
    private static List<Score> fifoInRandomOrders(Problem problem, FullModeOptions fullMode) {
        Random random = new Random(SEED);
        List<Score> scores = new ArrayList<>();
        for (int ordering = 0; ordering < ORDERINGS; ordering++) {
            List<JobDemand> jobs = new ArrayList<>(problem.jobs());
            Collections.shuffle(jobs, random);
            jobs.sort(Comparator.comparingInt(JobDemand::earliestStep));
            scores.add(PlanPolicy.FIFO.plan(problem.withJobs(jobs), fullMode).score());
        }
        return scores;
    }

    private static SolverTiming race(Problem problem, Score fast, double fastMicros, FullModeOptions fullMode) {
        var time = ColdSolve.timeToReach(problem, fast.objective(), fullMode.timeLimit(), FullModeOptions.workers());
        return new SolverTiming(fastMicros, time.orElse(fullMode.timeLimit()).toNanos() / 1000, time.isPresent());
    }
}
