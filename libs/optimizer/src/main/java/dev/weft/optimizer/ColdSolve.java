package dev.weft.optimizer;

import com.google.ortools.sat.CpSolver;
import com.google.ortools.sat.CpSolverSolutionCallback;
import dev.weft.scheduling.model.Problem;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A baseline for the fast planner: CP-SAT with its default settings on the exact model, with no hint and no pruning.
 */
public final class ColdSolve {
    /** The most terms in the model's constraints: enough for 64 GPUs and 50 jobs over 24 steps, in a few gigabytes. */
    private static final long MAX_TERMS = 4_000_000;
    /** In points: half of a score's last decimal. */
    private static final double ROUNDING = 0.005;

    private ColdSolve() {}

    /** Whether the problem's exact model is small enough to try. OR-Tools must be available. */
    public static boolean fits(Problem problem) {
        return exactModel(problem).isPresent();
    }

    /** How long the solver takes to find a plan with this objective, not counting the time to build the model. */
    public static Optional<Duration> timeToReach(Problem problem, double objective, Duration limit, int workers) {
        ModelBuilder builder = exactModel(problem).orElseThrow().builder();
        CpSolver solver = Solvers.solver(limit, workers);
        AtomicReference<Duration> reached = new AtomicReference<>();
        solver.solve(builder.model(), new CpSolverSolutionCallback() {
            @Override
            public void onSolutionCallback() {
                if (builder.points(objectiveValue()) >= objective - ROUNDING) {
                    reached.compareAndSet(null, Duration.ofNanos((long) (wallTime() * 1e9)));
                    stopSearch();
                }
            }
        });
        return Optional.ofNullable(reached.get());
    }

    private static Optional<GridModel> exactModel(Problem problem) {
        OrTools.require();
        ProblemInstance instance = new ProblemInstance(problem);
        ModelBuilder builder = new ModelBuilder(instance, false, MAX_TERMS, () -> false);
        try {
            return Optional.of(new GridModel(
                    instance, Granularity.GPU, ModelScope.everything(instance, instance::options), builder, null));
        } catch (ModelBuilder.Abandoned tooLarge) {
            return Optional.empty();
        }
    }
}
