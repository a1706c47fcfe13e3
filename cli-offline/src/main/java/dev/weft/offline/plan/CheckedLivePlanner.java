package dev.weft.offline.plan;

import dev.weft.scheduling.fast.FastPlanner;
import dev.weft.scheduling.model.NoPlanException;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Planner;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.verify.IllegalPlanException;
import dev.weft.scheduling.verify.Verifier;
import dev.weft.simulator.live.LivePlanner;

/**
 * The live scheduler, made to refuse a scenario that has no legal grid, as the other policies do. Unwrapped, it plans
 * any pool as well as it can.
 */
public final class CheckedLivePlanner implements Planner {
    /** Throws {@link NoPlanException} if the scenario has no legal grid, or the live scheduler's is not one. */
    @Override
    public Plan plan(Problem problem) {
        new FastPlanner(0).plan(problem);
        Plan plan = new LivePlanner().plan(problem);
        try {
            Verifier.check(problem, plan);
        } catch (IllegalPlanException broken) {
            throw new NoPlanException("the live scheduler makes no legal grid of it: " + broken.getMessage());
        }
        return plan;
    }
}
