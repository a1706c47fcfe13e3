package dev.weft.offline.plan;

import dev.weft.optimizer.BoundedPlan;
import dev.weft.scheduling.fast.FastPlanner;
import dev.weft.scheduling.fifo.FifoPlanner;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.Score;
import dev.weft.scheduling.verify.Verifier;
import java.util.Locale;
import java.util.Optional;

/** The policies that {@code --policy} can name. */
enum PlanPolicy {
    FAST,
    FULL,
    LIVE,
    FIFO;

    /** A plan that has passed the verifier. Only {@code full} has a proof. */
    record Result(PlanPolicy policy, Plan plan, Score score, Optional<BoundedPlan> proof) {}

    Result plan(Problem problem, FullModeOptions fullMode) {
        return switch (this) {
            case FAST -> checked(problem, new FastPlanner().plan(problem), Optional.empty());
            case LIVE -> checked(problem, new CheckedLivePlanner().plan(problem), Optional.empty());
            case FIFO -> checked(problem, new FifoPlanner().plan(problem), Optional.empty());
            case FULL -> {
                BoundedPlan bounded = fullMode.planner().plan(problem);
                yield checked(problem, bounded.plan(), Optional.of(bounded));
            }
        };
    }

    private Result checked(Problem problem, Plan plan, Optional<BoundedPlan> proof) {
        Verifier.check(problem, plan);
        return new Result(this, plan, Score.of(problem, plan), proof);
    }

    String title() {
        return this == FIFO ? "FIFO" : "Weft (" + this + ")";
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
