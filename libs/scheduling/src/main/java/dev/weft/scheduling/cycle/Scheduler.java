package dev.weft.scheduling.cycle;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.reservations.FitCheck;
import dev.weft.scheduling.spot.Preemption;
import java.util.List;
import java.util.Optional;

/**
 * The one scheduler, of the allocator, of replay and of {@code weft plan --policy live} alike. It decides, and the caller
 * applies its decisions to the {@link PoolState}.
 */
public final class Scheduler {
    private Scheduler() {}

    /** Throws if the verifier finds a decision illegal, so that nothing of that cycle is acted on. */
    public static List<Change.Decision> decide(PoolState pool) {
        var draft = new Draft(pool, pool.advance());
        var check = new FitCheck(draft);
        var preemption = new Preemption(draft, check);
        var starts = new Starts(draft, check, preemption);
        preemption.leaveDrainedHosts();
        starts.keepPromises();
        starts.inTurn(Planning.of(draft, check));
        DecisionVerifier.check(draft);
        return draft.decisions();
    }

    /** What a slower planner could work on: nothing unless several jobs wait whose lengths are known well enough to search on. */
    public static Optional<LiveProblem> problem(PoolState pool) {
        var draft = new Draft(pool, pool.advance());
        var check = new FitCheck(draft);
        List<Line.Place> front = Planning.front(draft, check);
        return front.stream()
                                .filter(place -> place.job().work().spread()
                                        < pool.policy().wideSpread())
                                .count()
                        > 1
                ? Optional.of(new LiveProblem(draft, check, front))
                : Optional.empty();
    }
}
