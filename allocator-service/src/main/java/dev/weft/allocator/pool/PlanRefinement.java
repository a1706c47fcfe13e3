package dev.weft.allocator.pool;

import dev.weft.allocator.pool.scheduler.SchedulerView;
import dev.weft.scheduling.cycle.LiveProblem;
import dev.weft.scheduling.cycle.Scheduler;
import dev.weft.scheduling.model.Plan;
import java.util.Optional;

/**
 * Lets a slow planner improve a pool's plan outside its cycles: it hands out the planning problem, and takes the
 * resulting plan back.
 */
public final class PlanRefinement {
    /** The pool's planning problem, as it was when it was asked for. */
    public record Question(String pool, LiveProblem live) {}

    private final String pool;
    private final SchedulerView view;
    private long askedAt = -1;

    PlanRefinement(String pool, SchedulerView view) {
        this.pool = pool;
        this.view = view;
    }

    /** Empty if there is nothing to optimize, or the pool has not changed since the last call. */
    public Optional<Question> question() {
        if (askedAt == view.changeCount()) {
            return Optional.empty();
        }
        askedAt = view.changeCount();
        return Scheduler.problem(view.state()).map(live -> new Question(pool, live));
    }

    /**
     * Makes the plan the starting point of the next cycle. If the pool has changed meanwhile, that cycle keeps what
     * still fits.
     */
    public void answer(Question question, Plan plan) {
        view.suggestPlan(question.live().starts(plan));
    }
}
