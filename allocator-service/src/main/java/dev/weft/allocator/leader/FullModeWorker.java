package dev.weft.allocator.leader;

import dev.weft.allocator.pool.PlanRefinement;
import dev.weft.optimizer.BoundedPlan;
import dev.weft.optimizer.FullPlanner;
import dev.weft.platform.Worker;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/**
 * Runs full mode on each pool now and then, on a thread of its own and under no lock, so that no cycle waits for it.
 */
@Component
class FullModeWorker extends Worker {
    private static final Logger LOG = LoggerFactory.getLogger(FullModeWorker.class);

    private final Leaders leaders;
    private final Duration every;
    private final FullPlanner planner;
    private final CountDownLatch stopping = new CountDownLatch(1);
    private volatile @Nullable Thread thread;

    FullModeWorker(
            Leaders leaders,
            @Value("${weft.allocator.full-every}") Duration every,
            @Value("${weft.allocator.full-time-limit}") Duration timeLimit) {
        super("weft-full-mode");
        this.leaders = leaders;
        this.every = every;
        planner = new FullPlanner(timeLimit, 1);
    }

    @Override
    protected void round() throws InterruptedException {
        thread = Thread.currentThread();
        if (every.isZero()) {
            stopping.await();
        } else if (!stopping.await(every.toMillis(), TimeUnit.MILLISECONDS)) {
            for (Leader leader : leaders.all()) {
                for (PlanRefinement refinement : leader.refinements()) {
                    try {
                        refine(leader, refinement);
                    } catch (RuntimeException failure) {
                        LOG.warn("Full mode failed on a pool, which fast mode plans alone until it changes", failure);
                    }
                }
            }
        }
    }

    /** OR-Tools is loaded only once there is a problem for it to solve, since it takes memory. */
    private void refine(Leader leader, PlanRefinement refinement) throws InterruptedException {
        Optional<PlanRefinement.Question> question = leader.betweenCycles(refinement::question);
        if (question.isEmpty()) {
            return;
        }
        Optional<String> unavailable = FullPlanner.unavailable();
        if (unavailable.isPresent()) {
            LOG.warn("Full mode is off, and fast mode plans alone: {}", unavailable.get());
            stopping.await();
            return;
        }
        BoundedPlan found = planner.plan(question.get().live().problem());
        leader.runBetweenCycles(() -> refinement.answer(question.get(), found.plan()));
        LOG.info("Full mode suggested a plan for pool {}", question.get().pool());
    }

    @Override
    protected void wake() {
        stopping.countDown();
        Optional.ofNullable(thread).ifPresent(Thread::interrupt);
    }
}
