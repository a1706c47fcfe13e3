package dev.weft.optimizer;

import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.Score;
import dev.weft.scheduling.verify.Verifier;

/** The best plan and the lowest upper bound that any worker has found. */
final class Incumbent {
    /** In points of the objective. A score has two decimals, so a bound this close to it proves the plan optimal. */
    private static final double CLOSED_GAP = 0.0051;
    /** As a share of the bound. Covers the error of adding up doubles. */
    private static final double SUMMING_ERROR = 1e-11;

    private final Problem problem;
    private Plan plan;
    private double objective;
    private double bound = Double.POSITIVE_INFINITY;

    Incumbent(Problem problem, Plan start) {
        Verifier.check(problem, start);
        this.problem = problem;
        plan = start;
        objective = Score.of(problem, start).objective();
    }

    synchronized Plan plan() {
        return plan;
    }

    synchronized double objective() {
        return objective;
    }

    /** Keeps the plan if it is better. */
    void offer(Plan candidate) {
        Verifier.check(problem, candidate);
        double score = Score.of(problem, candidate).objective();
        synchronized (this) {
            if (score > objective) {
                plan = candidate;
                objective = score;
            }
        }
    }

    synchronized void tightenBound(double newBound) {
        bound = Math.min(bound, newBound + SUMMING_ERROR * (1 + Math.abs(newBound)));
    }

    synchronized boolean isOptimal() {
        return !wouldGainFrom(bound);
    }

    synchronized boolean wouldGainFrom(double otherObjective) {
        return otherObjective - objective > CLOSED_GAP;
    }

    synchronized BoundedPlan result() {
        double rounded = Score.rounded(bound, 2);
        if (rounded < objective) {
            throw new IllegalStateException("A legal plan scores " + objective + ", above the bound of " + bound);
        }
        return new BoundedPlan(plan, rounded, isOptimal());
    }
}
