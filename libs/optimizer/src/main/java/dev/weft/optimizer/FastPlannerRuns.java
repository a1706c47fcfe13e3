package dev.weft.optimizer;

import dev.weft.scheduling.fast.FastPlanner;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.Suggestion;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * Runs the fast planner again, from a suggested schedule that need not be legal. A run cannot be interrupted, so the
 * effort grows only while runs stay short, and no run starts that might pass the deadline.
 */
final class FastPlannerRuns {
    /** A run this short may double its effort. */
    private static final Duration SHORT_RUN = Duration.ofMillis(150);
    /** The effort is raised above the default only if a run at the default is this short. */
    private static final Duration QUICK_DEFAULT = Duration.ofMillis(30);

    /** In jobs × hosts × steps. On a larger problem, even the first run could pass the deadline. */
    private static final long MAX_SIZE = 5_000_000;

    private static final int FIRST_MOVES = 2_000;
    private static final int MAX_MOVES = 1_000_000;

    private final Problem problem;
    private final Incumbent best;
    private final Solvers solvers;
    private final Random random;
    /** 0 stands for the default effort. */
    private int moves;

    private Duration lastRun = Duration.ZERO;

    FastPlannerRuns(Problem problem, Incumbent best, Solvers solvers, Random random) {
        this.problem = problem;
        this.best = best;
        this.solvers = solvers;
        this.random = random;
    }

    void from(List<Suggestion> schedule) {
        long size = (long) problem.jobs().size() * problem.hosts().size() * problem.steps();
        if (size > MAX_SIZE || solvers.timeLeft().compareTo(lastRun.multipliedBy(3)) <= 0) {
            return;
        }
        long start = System.nanoTime();
        best.offer((moves == 0 ? new FastPlanner() : new FastPlanner(moves)).plan(reordered(), schedule));
        lastRun = Duration.ofNanos(System.nanoTime() - start);
        if (lastRun.compareTo(moves == 0 ? QUICK_DEFAULT : SHORT_RUN) < 0) {
            moves = Math.min(MAX_MOVES, Math.max(FIRST_MOVES, 2 * moves));
        }
    }

    /** Shuffles the jobs, because the planner is deterministic and would otherwise repeat the same search. */
    private Problem reordered() {
        List<JobDemand> jobs = new ArrayList<>(problem.jobs());
        Collections.shuffle(jobs, random);
        return problem.withJobs(jobs);
    }
}
