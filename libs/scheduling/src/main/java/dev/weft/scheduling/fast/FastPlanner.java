package dev.weft.scheduling.fast;

import dev.weft.scheduling.fifo.FifoPlanner;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.NoPlanException;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Planner;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.Score;
import dev.weft.scheduling.model.Suggestion;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * Plans the whole horizon. Every step of its search is a legal plan, and its effort is a count of moves, so the same
 * problem always gives the same plan. It keeps no state between calls.
 */
public final class FastPlanner implements Planner {
    /** As a share of the bound. Where there is no search, a draft this good is not compared with a second one. */
    private static final double NEAR_THE_BOUND = 0.97;

    /** In points of the objective: more than the rounding of a score can hide. */
    private static final double SCORE_ROUNDING = 0.02;

    /** In GPUs. A job's wait costs as much as putting off this much of its work, so that of equal plans the shorter waits win. */
    private static final double WAIT_PRICE = 0.5;

    private final Function<Setting, Effort> efforts;

    /** With an effort that suits the size of each problem. */
    public FastPlanner() {
        efforts = Effort::suiting;
    }

    /** Tries {@code moves} changes. With fewer than 32, jobs are placed once, by priority and then as listed. */
    public FastPlanner(int moves) {
        if (moves < 0) {
            throw new IllegalArgumentException("moves must not be negative: " + moves);
        }
        efforts = setting -> Effort.of(setting, moves);
    }

    /** Throws {@link NoPlanException} if the services' minimums or the inherited work cannot be honoured. */
    @Override
    public Plan plan(Problem problem) {
        return plan(problem, List.of());
    }

    /** Also searches from an earlier plan. The result is never worse than without it. */
    public Plan plan(Problem problem, List<Suggestion> start) {
        Setting setting = new Setting(problem, true);
        Effort effort = efforts.apply(setting);
        Ground ground = new Ground(setting, setting.peaks());
        if (setting.jobs().length == 0) {
            return noWorseThanFifo(problem, new Schedule(ground));
        }
        Market market = ground.market();
        Outlook outlook = market.outlookAt(
                effort.rounds() == 0
                        ? Prices.none(setting.rewards())
                        : market.settle(effort.rounds(), effort.bidders()));
        Schedule best = bestDraft(ground, outlook, effort);
        if (effort.searches()) {
            Search.improve(best, outlook, effort.moves());
            best = Shaving.whereItPays(best, outlook, effort.moves());
            best.closeUp();
        }
        if (!start.isEmpty()) {
            Schedule suggested = Drafts.bySuggestions(ground, start);
            Search.improve(suggested, outlook, effort.searches() ? effort.moves() : 0);
            suggested.closeUp();
            best = suggested.beats(best) ? suggested : best;
        }
        return effort.isNone() ? best.plan() : noWorseThanFifo(problem, best);
    }

    /** {@code reordered} unless the plan just takes the jobs by priority and then as listed. */
    public record Improvement(Plan plan, boolean reordered) {}

    /**
     * For a live pool, whose run times are estimates. It searches from the best of the jobs' order, the prices and the last
     * plan, with the less effort the more the estimates are in doubt. The order stands unless it is clearly beaten, since
     * a search on predictions lengthens the queue. Services are never shaved, and no job that one host could hold is split.
     *
     * @param doubt the share of a change in a job's value that may be error
     */
    public Improvement improve(Problem problem, List<Suggestion> last, ToDoubleFunction<JobDemand> doubt) {
        Setting setting = new Setting(problem, false);
        Ground ground = new Ground(setting, setting.peaks());
        Schedule inOrder = Drafts.byPriority(ground);
        double[] doubts = Stream.of(setting.jobs())
                .mapToDouble(job -> doubt.applyAsDouble(job.job()))
                .toArray();
        double sureness = 1 - DoubleStream.of(doubts).average().orElse(1);
        if (sureness <= 0 || !Schedule.beats(setting.idealValue(), inOrder.value())) {
            return new Improvement(inOrder.plan(), false);
        }
        Effort effort = efforts.apply(setting).scaled(sureness * sureness);
        Market market = ground.market();
        Outlook outlook = market.outlookAt(market.settle(effort.rounds(), effort.bidders()));
        Schedule best = new Schedule(ground);
        best.setTo(inOrder);
        for (Schedule draft : last.isEmpty()
                ? List.of(Drafts.byBids(ground, outlook))
                : List.of(Drafts.bySuggestions(ground, last), Drafts.byBids(ground, outlook))) {
            best = draft.beats(best) ? draft : best;
        }
        Search.improve(best, outlook, effort.searches() ? effort.moves() : 0);
        best.closeUp();
        boolean reordered = best.clearlyBeats(inOrder, doubts, WAIT_PRICE * (1 - problem.decay()));
        return new Improvement((reordered ? best : inOrder).plan(), reordered);
    }

    /** A tie goes to the draft that keeps the jobs' order. */
    private static Schedule bestDraft(Ground ground, Outlook outlook, Effort effort) {
        if (effort.rounds() == 0) {
            return Drafts.byPriority(ground);
        }
        Schedule priced = Drafts.byBids(ground, outlook);
        if (effort.moves() == 0 && priced.value() >= NEAR_THE_BOUND * outlook.bound()) {
            return priced;
        }
        Schedule plain = Drafts.byPriority(ground);
        return priced.beats(plain) ? priced : plain;
    }

    /** A bounded search can miss an arrival order that happens to pack well. */
    private static Plan noWorseThanFifo(Problem problem, Schedule schedule) {
        Plan plan = schedule.plan();
        if (FifoPlanner.whyUndefined(problem).isPresent()) {
            return plan;
        }
        Plan fifo = new FifoPlanner().plan(problem);
        double objective = Score.of(problem, fifo).objective();
        boolean better = objective > schedule.objective() - SCORE_ROUNDING
                && objective > Score.of(problem, plan).objective();
        return better ? fifo : plan;
    }
}
