package dev.weft.allocator.pool;

import dev.weft.allocator.pool.scheduler.SchedulerView;
import dev.weft.scheduling.cycle.LiveProblem;
import dev.weft.scheduling.cycle.Scheduler;
import dev.weft.scheduling.model.Plan;
import java.util.Optional;

/** Lets a slow planner work on a pool from outside its cycles: it takes a question away, and brings a plan back. */
public final class PlanRefinement {
    /** The pool's planning problem, as it was when it was asked for. */
    public record Question(String pool, LiveProblem live) {}

    private final String pool;
private final SchedulerView view;
    private long askedAt = -1;

    PlanRefinement(String pool, SchedulerView view) { this.pool = pool;
this.view = view;
    }

    /** Nothing if there is no choice to make, or the pool is as it was when this was last called. */
    public Optional<Question> question() {
        if (askedAt == view.changeCount()) {
            return Optional.empty();
        }
        askedAt = view.changeCount();
        return Scheduler.problem(view.state()).map(live -> new Question(pool, live));
    }

    /** Has the next cycle start from the plan. If the pool has moved on, that cycle keeps what still fits. */
    public void answer(Question question, Plan plan) {
        view.suggestPlan(question.live().starts(plan));
    }
}
