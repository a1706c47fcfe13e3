package dev.weft.allocator.pool;

import dev.weft.scheduling.cycle.LiveProblem;
import dev.weft.scheduling.cycle.Scheduler;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.pool.Change;
import java.util.Optional;

/** Lets a slow planner work on a pool from outside its cycles: it takes a question away, and brings a plan back. */
public final class Refinement {
    /** The pool's planning problem, as it was when it was asked for. */
    public record Question(String pool, LiveProblem live) {}

    private final Ledger ledger;
    private long askedAt = -1;

    Refinement(Ledger ledger) {
        this.ledger = ledger;
    }

    /** Nothing if there is no choice to make, or the pool is as it was when this was last called. */
    public Optional<Question> question() {
        if (askedAt == ledger.mirror().events()) {
            return Optional.empty();
        }
        askedAt = ledger.mirror().events();
        return Scheduler.problem(ledger.state()).map(live -> new Question(ledger.pool(), live));
    }

    /** Has the next cycle start from the plan. If the pool has moved on, that cycle keeps what still fits. */
    public void answer(Question question, Plan plan) {
        ledger.mirror().apply(new Change.PlanSuggested(question.live().starts(plan)));
    }
}
