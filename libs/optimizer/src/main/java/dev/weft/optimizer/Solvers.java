package dev.weft.optimizer;

import com.google.ortools.sat.CpSolver;
import com.google.ortools.sat.CpSolverStatus;
import com.google.ortools.sat.SatParameters;
import dev.weft.scheduling.model.Plan;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Builds and solves the models of one search, each on its caller's thread, and stops them all at the deadline. */
final class Solvers {
    /**
     * The most terms in a model's constraints. A larger model takes CP-SAT seconds and hundreds of megabytes just to
     * read.
     */
    private static final long MAX_TERMS = 500_000;

    /** A solution, and whether it is the best of its model. */
    record Solved(GridModel model, CpSolver solver, boolean optimal) {
        double objective() {
            return model.builder().points(solver.objectiveValue());
        }

        double bound() {
            return model.builder().points(solver.bestObjectiveBound());
        }

        ModelScope pinned() {
            return model.pinned(solver);
        }

        Plan plan() {
            return model.plan(solver);
        }
    }

    private final ProblemInstance instance;
    private final long deadline;
    private final Set<CpSolver> busy = ConcurrentHashMap.newKeySet();
    private volatile boolean stopped;

    Solvers(ProblemInstance instance, long deadline) {
        this.instance = instance;
        this.deadline = deadline;
    }

    Duration timeLeft() {
        return Duration.ofNanos(stopped ? 0 : Math.max(0, deadline - System.nanoTime()));
    }

    boolean timeIsUp() {
        return stopped || deadline - System.nanoTime() <= 0;
    }

    /** A solver that is just starting can miss this, so repeat it until the workers have ended. */
    void stop() {
        stopped = true;
        busy.forEach(CpSolver::stopSearch);
    }

    /** Empty if the model is too large, has no solution, or gave none in time. */
    Optional<Solved> solve(
            Granularity granularity, ModelScope scope, @Nullable Plan hint, SolverMode mode, Duration limit) {
        GridModel model;
        try {
            model = new GridModel(
                    instance,
                    granularity,
                    scope,
                    new ModelBuilder(instance, hint != null, MAX_TERMS, this::timeIsUp),
                    hint);
        } catch (ModelBuilder.Abandoned tooMuch) {
            return Optional.empty();
        }
        CpSolver solver = solver(limit.compareTo(timeLeft()) < 0 ? limit : timeLeft(), 1);
        mode.tune(solver.getParameters());
        busy.add(solver);
        CpSolverStatus status;
        try {
            status = solver.solve(model.builder().model());
        } finally {
            busy.remove(solver);
        }
        if (status == CpSolverStatus.MODEL_INVALID) {
            throw new IllegalStateException("CP-SAT refuses a model: " + solver.getSolutionInfo());
        }
        return status == CpSolverStatus.OPTIMAL || status == CpSolverStatus.FEASIBLE
                ? Optional.of(new Solved(model, solver, status == CpSolverStatus.OPTIMAL))
                : Optional.empty();
    }

    static CpSolver solver(Duration limit, int workers) {
        CpSolver solver = new CpSolver();
        SatParameters.Builder parameters = solver.getParameters();
        parameters.setMaxTimeInSeconds(limit.toNanos() / 1e9).setNumWorkers(workers);
        // Otherwise CP-SAT replaces the JVM's handler of Ctrl-C.
        parameters.setCatchSigintSignal(false);
        return solver;
    }
}
