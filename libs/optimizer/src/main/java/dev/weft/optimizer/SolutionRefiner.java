package dev.weft.optimizer;

import dev.weft.optimizer.Solvers.Solved;
import dev.weft.scheduling.model.Suggestion;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Turns a solution of any granularity into a legal plan, and offers that to the {@link Incumbent}. */
final class SolutionRefiner {
    private final FastPlannerRuns fastRuns;
    private final Incumbent best;
    private final Solvers solvers;

    SolutionRefiner(FastPlannerRuns fastRuns, Incumbent best, Solvers solvers) {
        this.fastRuns = fastRuns;
        this.best = best;
        this.solvers = solvers;
    }

    /**
     * First tries to find GPUs for the solution's exact starts and widths. If that fails, it gives them to the fast
     * planner as suggestions.
     */
    void place(Solved solution, Duration limitEach) {
        if (best.wouldGainFrom(solution.objective())) {
            refine(solution, limitEach).ifPresent(placed -> best.offer(placed.plan()));
        }
        if (best.wouldGainFrom(solution.objective())) {
            fastRuns.from(suggestions(solution.pinned()));
        }
    }

    private Optional<Solved> refine(Solved solution, Duration limit) {
        return switch (solution.model().granularity()) {
            case POOL ->
                solvers.solve(Granularity.HOST, solution.pinned(), null, SolverMode.SEARCH, limit)
                        .flatMap(onHosts -> refine(onHosts, limit));
            case HOST -> solvers.solve(Granularity.GPU, solution.pinned(), null, SolverMode.PLACE, limit);
            case GPU -> Optional.of(solution);
        };
    }

    private static List<Suggestion> suggestions(ModelScope pinned) {
        List<Suggestion> suggestions = new ArrayList<>();
        pinned.fixedJobs()
                .forEach(placed -> suggestions.add(new Suggestion(
                        placed.job(), placed.startStep(), placed.gpus().size())));
        for (ModelScope.Choice choice : pinned.choices()) {
            RunOption option = choice.options().get(0);
            suggestions.add(new Suggestion(choice.job().id(), option.start(), option.width()));
        }
        return suggestions;
    }
}
