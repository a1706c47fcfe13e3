package dev.weft.scheduling.cycle;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.reservations.FitCheck;
import dev.weft.scheduling.spot.Preemption;
import java.util.List;
import java.util.Optional;

/**
 * The entry to the live scheduler, which the allocator, replay and {@code weft plan --policy live} all use. It only
 * decides: the caller applies the decisions to the {@link PoolState}.
 */
public final class Scheduler {
    private Scheduler() {}

    /** Runs one cycle. Throws if the verifier finds an illegal decision, so that none of the cycle is acted on. */
    public static List<Change.Decision> decide(PoolState pool) {
        var draft = new Draft(pool, pool.advance());
        var check = new FitCheck(draft);
        var preemption = new Preemption(draft, check);
        var starter = new JobStarter(draft, check, preemption);
        preemption.leaveDrainedHosts();
        starter.startPromisedJobs();
        starter.startWaitingJobs(CyclePlan.of(draft, check));
        if (new CpuJobStarter(draft, check.placement().room()).startJobs()) {
            starter.startWaitingJobs(CyclePlan.NONE);
        }
        if (draft.hasCpuJobs() || draft.hasFractions()) {
            // A promise that this cycle made, or gave room to, may need nothing to stop.
            starter.startPromisedJobs();
        }
        DecisionVerifier.check(draft);
        return draft.decisions();
    }

    /**
     * A problem for the slower, full planner. Empty unless at least two waiting jobs have estimates narrow enough for a
     * search to be of use.
     */
    public static Optional<LiveProblem> problem(PoolState pool) {
        var draft = new Draft(pool, pool.advance());
        var check = new FitCheck(draft);
        List<WaitingLine.Place> front = CyclePlan.front(draft, check);
        return front.stream()
                                .filter(place -> place.job().work().spread() < SchedulerTuning.WIDE_SPREAD)
                                .count()
                        > 1
                ? Optional.of(new LiveProblem(draft, check, front))
                : Optional.empty();
    }
}
