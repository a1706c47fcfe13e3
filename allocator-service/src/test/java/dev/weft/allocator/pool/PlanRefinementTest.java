package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.optimizer.FullPlanner;
import dev.weft.scheduling.fast.FastPlanner;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.verify.Verifier;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class PlanRefinementTest {
    private final TestPool pool = new TestPool();
    private final TestHost host = pool.addHost("h", 4);

    private PlanRefinement.Question question() {
        pool.submit("running", 4).submit("wide", 4).estimate("wide", 4);
        pool.submit("range", new GpuRequest(1, 4)).estimate("range", 8);
        return pool.pool.refinement().question().orElseThrow();
    }

    private static Plan solve(PlanRefinement.Question question) {
        return new FullPlanner(Duration.ofSeconds(10), 1)
                .plan(question.live().problem())
                .plan();
    }

    @Test
    void aPoolThatHasNotChangedIsNotAskedAboutAgain() {
        PlanRefinement.Question question = question();

        pool.pool.refinement().answer(question, solve(question));

        assertThat(pool.cycle().pass(Duration.ofMinutes(1)).pool.refinement().question())
                .isEmpty();
    }

    @Test
    void aPlanForAPoolThatHasMovedOnDoesNoHarmAndIsAskedForAgain() {
        PlanRefinement.Question question = question();
        pool.cancel("wide").submit("later", 4).estimate("later", 40);

        pool.pool.refinement().answer(question, solve(question));

        assertThat(pool.cycle().pool.refinement().question()).isPresent();
        host.apply().end("running", Outcome.SUCCEEDED, 0);
        assertThat(pool.assigned("h")).containsExactly("later");
    }

    @Test
    void aPoolWithAServiceThatMayShrinkToNothingAndADrainIsSearched() {
        var chat = new TestService(3, 4);
        chat.requestsPerSecond = () -> 15;
        chat.put("serve", "'minReplicas': 0, 'maxReplicas': 3").run(10);
        chat.pool.submit("running", "'gpus': 4, 'gpuHours': 400").drain("h2", Duration.ofHours(2), null);
        chat.pool
                .submit("first", "'gpus': 4, 'gpuHours': 12")
                .submit("second", "'gpus': 4, 'gpuHours': 20")
                .submit("third", "'gpus': 4, 'gpuHours': 30");

        PlanRefinement.Question question =
                chat.pool.pool.refinement().question().orElseThrow();

        Problem problem = question.live().problem();
        assertThat(problem.services()).hasSize(1);
        assertThat(problem.keptPastHorizon()).isPositive();
        assertThatNoException().isThrownBy(() -> Verifier.check(problem, solve(question)));
    }

    @Test
    void jobsOfUnknownLengthLeaveNothingToAsk() {
        pool.submit("running", 4).submit("first", 2).submit("second", new GpuRequest(1, 4));

        assertThat(pool.pool.refinement().question()).isEmpty();
    }

    /**
     * The slow planner seldom improves on a cycle's own plan, so this tries queues until it finds one where it does.
     */
    @Test
    void aBetterPlanChangesWhatStarts() {
        assertThat(LongStream.range(0, 300).anyMatch(seed -> {
                    Map<String, Integer> suggested = new HashMap<>();
                    Map<String, Integer> started = startsAfter(seed, queue -> suggested.putAll(suggest(queue)));
                    return started.equals(suggested) && !started.equals(startsAfter(seed, TestPool::cycle));
                }))
                .isTrue();
    }

    /** Queues ten jobs, and returns the widths of those that start when the host becomes free. */
    private static Map<String, Integer> startsAfter(long seed, Consumer<TestPool> meanwhile) {
        var random = new SplittableRandom(seed);
        var queue = new TestPool();
        TestHost only = queue.addHost("h", 8);
        queue.submit("running", 8).estimate("running", 0.1);
        for (int job = 0; job < 10; job++) {
            int least = 1 << random.nextInt(3);
            queue.submit("j" + job, new GpuRequest(least, Math.min(8, least << random.nextInt(3))))
                    .estimate("j" + job, least * random.nextInt(1, 17));
        }
        meanwhile.accept(queue);
        only.apply().end("running", Outcome.SUCCEEDED, 0);
        return queue.assigned("h").stream()
                .collect(Collectors.toMap(
                        job -> job, job -> queue.latest(job).gpus().size()));
    }

    /**
     * Returns the widths of the plan's first starts. A long search stands in for full mode, whose result would depend
     * on the machine's speed.
     */
    private static Map<String, Integer> suggest(TestPool queue) {
        PlanRefinement.Question question = queue.pool.refinement().question().orElseThrow();
        Plan plan = new FastPlanner(20_000).plan(question.live().problem());
        queue.pool.refinement().answer(question, plan);
        return plan.jobs().stream()
                .filter(placed -> placed.startStep() == 1)
                .collect(Collectors.toMap(
                        Plan.Placement::job, placed -> placed.gpus().size()));
    }
}
