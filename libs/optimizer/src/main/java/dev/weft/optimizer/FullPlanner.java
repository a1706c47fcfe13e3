package dev.weft.optimizer;

import dev.weft.scheduling.fast.FastPlanner;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.Suggestion;
import java.time.Duration;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Improves a plan until it is proven optimal or time is up. Its effort is a time, so two runs may differ. It keeps no
 * state between calls.
 *
 * <p>To stop it early, interrupt the calling thread: it returns the best so far, and leaves the thread interrupted.
 */
public final class FullPlanner {
    public static final Duration DEFAULT_TIME_LIMIT = Duration.ofSeconds(10);

    /** The largest share of the time that may go to the Lagrangian bound. Only a very large problem needs that much. */
    private static final double PRICING_SHARE = 0.3;
    /** Fast planner runs before the first model is built: the better the plan, the more options can be pruned. */
    private static final int FIRST_RERUNS = 4;
    /** In milliseconds: how often the solvers are told to stop, once time is up. */
    private static final int STOP_AGAIN_AFTER = 5;

    private final Duration timeLimit;
    private final int workers;

    /** {@code workers} is how many threads search at once. */
    public FullPlanner(Duration timeLimit, int workers) {
        if (timeLimit.isNegative() || workers < 1) {
            throw new IllegalArgumentException("needs a time and a worker, not " + timeLimit + " and " + workers);
        }
        this.timeLimit = timeLimit;
        this.workers = workers;
    }

    /** Why full mode cannot run on this machine, in one line. The first call loads OR-Tools, which takes a moment. */
    public static Optional<String> unavailable() {
        return OrTools.WHY_NOT_LOADED;
    }

    /** Starts from the fast plan, whose time counts towards the limit. Throws as {@link FastPlanner} does. */
    public BoundedPlan plan(Problem problem) {
        long deadline = deadline();
        return search(problem, new FastPlanner().plan(problem), deadline);
    }

    /** Starts from a legal plan, and returns that same plan unless it finds a better one. */
    public BoundedPlan improve(Problem problem, Plan start) {
        return search(problem, start, deadline());
    }

    private long deadline() {
        OrTools.require();
        return System.nanoTime() + timeLimit.toNanos();
    }

    private BoundedPlan search(Problem problem, Plan start, long deadline) {
        ProblemInstance instance = new ProblemInstance(problem);
        Incumbent best = new Incumbent(problem, start);
        long pricesDue = deadline - (long) (Math.max(0, deadline - System.nanoTime()) * (1 - PRICING_SHARE));
        LagrangianBound prices = LagrangianBound.compute(
                instance,
                best.objective(),
                () -> System.nanoTime() - pricesDue > 0
                        || Thread.currentThread().isInterrupted());
        best.tightenBound(prices.bound());

        Solvers solvers = new Solvers(instance, deadline);
        CountDownLatch running = new CountDownLatch(workers);
        AtomicReference<Throwable> fault = new AtomicReference<>();
        for (int number = 0; number < workers; number++) {
            int worker = number;
            Thread thread = new Thread(
                    () -> {
                        try {
                            work(worker, instance, prices, best, solvers);
                        } catch (RuntimeException | Error thrown) {
                            fault.set(thrown);
                        } finally {
                            solvers.stop();
                            running.countDown();
                        }
                    },
                    "weft-full-" + worker);
            thread.setDaemon(true);
            thread.start();
        }
        awaitWorkers(running, solvers);
        if (fault.get() != null) {
            throw new IllegalStateException("Full mode failed", fault.get());
        }
        return best.result();
    }

    private static void work(
            int worker, ProblemInstance instance, LagrangianBound prices, Incumbent best, Solvers solvers) {
        Random random = new Random(worker);
        FastPlannerRuns fastRuns = new FastPlannerRuns(instance.problem(), best, solvers, random);
        SolutionRefiner refiner = new SolutionRefiner(fastRuns, best, solvers);
        if (worker == 0) {
            for (int run = 0; run < FIRST_RERUNS && !best.isOptimal(); run++) {
                fastRuns.from(Suggestion.from(best.plan()));
            }
            new CoarseToFineSearch(instance, prices, best, solvers, refiner).run();
        }
        NeighbourhoodSearch neighbourhoods = new NeighbourhoodSearch(instance, prices, best, solvers, refiner, random);
        while (!best.isOptimal() && !solvers.timeIsUp()) {
            fastRuns.from(Suggestion.from(best.plan()));
            neighbourhoods.tryOne();
        }
    }

    /** Never leaves a solver running: native code that outlives the JVM's exit can crash it. */
    private static void awaitWorkers(CountDownLatch running, Solvers solvers) {
        boolean interrupted = false;
        while (running.getCount() > 0) {
            try {
                if (!running.await(STOP_AGAIN_AFTER, TimeUnit.MILLISECONDS) && (interrupted || solvers.timeIsUp())) {
                    solvers.stop();
                }
            } catch (InterruptedException stop) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
