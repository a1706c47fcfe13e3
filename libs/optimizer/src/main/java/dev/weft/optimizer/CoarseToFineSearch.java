package dev.weft.optimizer;

import dev.weft.optimizer.Solvers.Solved;
import java.time.Duration;

/**
 * Solves the whole problem at each {@link Granularity}, coarsest first. Each solution gives an upper bound, and a
 * schedule that may be refined into a plan.
 */
final class CoarseToFineSearch {
    /** Each is a share of the time that is left when its model starts. */
    private static final double SEARCHING_SHARE = 0.25;

    private static final double PROVING_SHARE = 0.7;
    private static final double PLACING_SHARE = 0.2;

    private final ProblemInstance instance;
    private final LagrangianBound prices;
    private final Incumbent best;
    private final Solvers solvers;
    private final SolutionRefiner refiner;

    CoarseToFineSearch(
            ProblemInstance instance,
            LagrangianBound prices,
            Incumbent best,
            Solvers solvers,
            SolutionRefiner refiner) {
        this.instance = instance;
        this.prices = prices;
        this.best = best;
        this.solvers = solvers;
        this.refiner = refiner;
    }

    void run() {
        boolean poolIsSolved = solve(Granularity.POOL, SolverMode.SEARCH) || solve(Granularity.POOL, SolverMode.PROVE);
        // If a model cannot be solved in time, a finer one would be slower still and give no better bound.
        if (poolIsSolved && solve(Granularity.HOST, SolverMode.PROVE)) {
            solve(Granularity.GPU, SolverMode.PROVE);
        }
    }

    /**
     * Returns whether the model was solved to optimality. The model omits only options that no plan as good as the best
     * one contains, so its bound holds for all plans.
     */
    private boolean solve(Granularity granularity, SolverMode mode) {
        if (best.isOptimal()) {
            return true;
        }
        double toReach = best.objective();
        ModelScope scope = ModelScope.everything(instance, job -> prices.optionsToReach(job, toReach));
        Solved solved = solvers.solve(
                        granularity,
                        scope,
                        best.plan(),
                        mode,
                        share(mode == SolverMode.PROVE ? PROVING_SHARE : SEARCHING_SHARE))
                .orElse(null);
        if (solved == null) {
            return false;
        }
        best.tightenBound(solved.bound());
        refiner.place(solved, share(PLACING_SHARE));
        return solved.optimal();
    }

    private Duration share(double share) {
        return Duration.ofNanos((long) (solvers.timeLeft().toNanos() * share));
    }
}
