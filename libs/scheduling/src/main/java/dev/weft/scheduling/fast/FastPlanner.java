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
 * Plans the whole horizon in milliseconds. It lays out the services ({@link FixedWork}), computes a price for a GPU at
 * each step ({@link PriceSolver}), builds greedy schedules ({@link InitialSchedules}) and improves the best of them
 * ({@link LocalSearch}).
 *
 *
 * <p>Every schedule on the way is legal. Effort is counted in moves and not in time, so the same problem always gives
 * the same plan. It keeps no state between calls.
 */
public final class FastPlanner implements Planner {
    /** Without a search, a priced schedule that reaches this share of the upper bound is taken with no second try. */
    private static final double NEAR_THE_BOUND = 0.97;

    /** In points of the objective. It is more than the rounding of a {@link Score} can hide. */
    private static final double SCORE_ROUNDING = 0.02;

    /**
     * In GPUs: each step that a job waits costs as much as delaying this many of its GPUs by a step. Of two plans of
     * equal value, the one with shorter waits then wins.
     */
    private static final double WAIT_PRICE = 0.5;

    private final Function<PreparedProblem, SearchEffort> efforts;

    /** With an effort that suits the size of each problem. */
    public FastPlanner() {
        efforts = SearchEffort::forProblem;
    }

    /** Tries {@code moves} changes. With fewer than 32, jobs are placed once, by priority and then as listed. */
    public FastPlanner(int moves) {
        if (moves < 0) {
            throw new IllegalArgumentException("moves must not be negative: " + moves);
        }
        efforts = prepared -> SearchEffort.of(prepared, moves);
    }

    /** Throws {@link NoPlanException} if the services' minimums or the inherited work cannot be honoured. */
    @Override
    public Plan plan(Problem problem) {
        return plan(problem, List.of());
    }

    /**
     * Also searches from the {@code start} that an earlier plan suggests. The result is never worse than without it.
     */
    public Plan plan(Problem problem, List<Suggestion> start) {
        PreparedProblem prepared = new PreparedProblem(problem, true);
        SearchEffort effort = efforts.apply(prepared);
        FixedWork fixedWork = new FixedWork(prepared, prepared.peaks());
        if (prepared.jobs().length == 0) {
            return noWorseThanFifo(problem, new JobSchedule(fixedWork));
        }
        PriceSolver priceSolver = fixedWork.priceSolver();
        RelaxedSolution relaxed = priceSolver.solutionAt(
                effort.rounds() == 0
                        ? StepPrices.none(prepared.rewards())
                        : priceSolver.solve(effort.rounds(), effort.bidders()));
        JobSchedule best = bestInitialSchedule(fixedWork, relaxed, effort);
        if (effort.searches()) {
            LocalSearch.improve(best, relaxed, effort.moves());
            best = PeakShaving.improve(best, relaxed, effort.moves());
            best.fillGaps();
        }
        if (!start.isEmpty()) {
            JobSchedule suggested = InitialSchedules.bySuggestions(fixedWork, start);
            LocalSearch.improve(suggested, relaxed, effort.searches() ? effort.moves() : 0);
            suggested.fillGaps();
            best = suggested.beats(best) ? suggested : best;
        }
        return effort.isNone() ? best.plan() : noWorseThanFifo(problem, best);
    }

    /** {@code reordered} is false if the plan just takes the jobs in order of priority. */
    public record Improvement(Plan plan, boolean reordered) {}

    /**
     * Plans a live pool, whose run times are estimates. The search starts from the best of three schedules: by
     * priority, by the prices, and by the {@code last} plan. It gets less effort the more uncertain the estimates are.
     *
     *
     * <p>The priority order is kept unless the result clearly beats it, because optimizing for wrong predictions
     * lengthens the queue. Unlike {@link #plan}, it never gives up a service's peak for a job, and never splits a job
     * that one host could hold.
     *
     * @param relativeError for each job, the standard error of a change in its value, as a share of that change
     */
    public Improvement improve(Problem problem, List<Suggestion> last, ToDoubleFunction<JobDemand> relativeError) {
        PreparedProblem prepared = new PreparedProblem(problem, false);
        FixedWork fixedWork = new FixedWork(prepared, prepared.peaks());
        JobSchedule inOrder = InitialSchedules.byPriority(fixedWork);
        double[] relativeErrors = Stream.of(prepared.jobs())
                .mapToDouble(job -> relativeError.applyAsDouble(job.job()))
                .toArray();
        double confidence = 1 - DoubleStream.of(relativeErrors).average().orElse(1);
        if (confidence <= 0 || !JobSchedule.beats(prepared.idealValue(), inOrder.value())) {
            return new Improvement(inOrder.plan(), false);
        }
        SearchEffort effort = efforts.apply(prepared).scaled(confidence * confidence);
        PriceSolver priceSolver = fixedWork.priceSolver();
        RelaxedSolution relaxed = priceSolver.solutionAt(priceSolver.solve(effort.rounds(), effort.bidders()));
        JobSchedule best = new JobSchedule(fixedWork);
        best.setTo(inOrder);
        for (JobSchedule initial : last.isEmpty()
                ? List.of(InitialSchedules.byBids(fixedWork, relaxed))
                : List.of(
                        InitialSchedules.bySuggestions(fixedWork, last), InitialSchedules.byBids(fixedWork, relaxed))) {
            best = initial.beats(best) ? initial : best;
        }
        LocalSearch.improve(best, relaxed, effort.searches() ? effort.moves() : 0);
        best.fillGaps();
        boolean reordered = best.clearlyBeats(inOrder, relativeErrors, WAIT_PRICE * (1 - problem.decay()));
        return new Improvement((reordered ? best : inOrder).plan(), reordered);
    }

    /** A tie goes to the schedule that keeps the priority order. */
    private static JobSchedule bestInitialSchedule(FixedWork fixedWork, RelaxedSolution relaxed, SearchEffort effort) {
        if (effort.rounds() == 0) {
            return InitialSchedules.byPriority(fixedWork);
        }
        JobSchedule priced = InitialSchedules.byBids(fixedWork, relaxed);
        if (effort.moves() == 0 && priced.value() >= NEAR_THE_BOUND * relaxed.bound()) {
            return priced;
        }
        JobSchedule plain = InitialSchedules.byPriority(fixedWork);
        return priced.beats(plain) ? priced : plain;
    }

    /**
     * A limited search can lose to FIFO where the arrival order happens to pack well, so FIFO's plan is compared too.
     */
    private static Plan noWorseThanFifo(Problem problem, JobSchedule schedule) {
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
