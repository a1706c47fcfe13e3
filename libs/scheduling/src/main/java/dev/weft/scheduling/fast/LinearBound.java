package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.Problem;

/**
 * An upper bound on the objective of every plan that meets the same demand at each step as the services' first layout.
 * It is the Lagrangian dual of a linear program that only counts GPUs, and may split a job among its starts and widths.
 * Any prices give a valid bound, so one that has not converged is a little high and never too low.
 */
public final class LinearBound {
    private static final int ROUNDS = 400;

    /** The most work, in jobs × steps, for one round of pricing. */
    private static final int BID_BUDGET = 500_000;

    private LinearBound() {}

    public static double of(Problem problem) {
        PreparedProblem prepared = new PreparedProblem(problem, true);
        FixedWork fixedWork = new FixedWork(prepared, prepared.peaks());
        if (prepared.jobs().length == 0) {
            return fixedWork.baseObjective();
        }
        PriceSolver priceSolver = fixedWork.priceSolver();
        StepPrices prices = priceSolver.solve(ROUNDS, Math.max(1, BID_BUDGET / problem.steps()));
        return fixedWork.baseObjective()
                + Math.min(prepared.idealValue(), priceSolver.solutionAt(prices).bound());
    }
}
