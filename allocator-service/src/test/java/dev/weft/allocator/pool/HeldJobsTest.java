package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.Outcome;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class HeldJobsTest {
    private static final JobArray SWEEP = new JobArray("sweep", 100, 2, null, null);

    private final TestPool pool = new TestPool();
    private final TestPool.Executor host = pool.new Executor("a", 2);

    @Test
    void aHeldJobDoesNotStartOnAnIdleHostUntilItIsReleased() {
        pool.submit("first", 1).hold(after("second", "first"));
        assertThat(awaitedBy("second")).containsExactly("first");

        host.apply().end("first", Outcome.SUCCEEDED, 0);
        assertThat(awaitedBy("second")).isEmpty();
        assertThat(pool.assigned("a")).isEmpty();

        assertThat(pool.submit("second", 1).assigned("a")).containsExactly("second");
        assertThat(pool.takeOver().pool.held().all()).isEmpty();
    }

    @Test
    void aNewLeaderHasAChainWithoutTheJobThatWasCancelled() {
        pool.submit("first", 1)
                .hold(after("second", "first"))
                .hold(after("third", "second"))
                .hold(after("other", "first"));
        pool.pool.cancelHeld("other");

        pool.cycle().takeOver();

        assertThat(pool.pool.held().all()).extracting(JobHeld::jobId).containsExactly("second", "third");
        assertThat(awaitedBy("third")).containsExactly("second");
    }

    @Test
    void aRepeatedAnnouncementDoesNotTakeBackAChangeOfPriority() {
        JobHeld first = after("job", "other");
        var raised = new JobHeld(pool.submission("job", "'priority': 9"), 2, first.after(), false, null);

        pool.hold(first).hold(raised).takeOver().hold(first);

        assertThat(pool.pool.held().all()).containsExactly(raised);
        assertThat(pool.lastWrites.held()).isEmpty();
    }

    @Test
    void anArrayStandsForItsJobsThatHaveNotEnded() {
        pool.submit("sweep_8", 1).submit("sweep_9", 1).hold(inSweep(11)).hold(inSweep(10));
        pool.hold(after("report", "sweep")).takeOver().hear(host.report());
        assertThat(awaitedBy("report")).containsExactly("sweep_8", "sweep_9", "sweep_10", "sweep_11");

        host.apply().end("sweep_8", Outcome.SUCCEEDED, 0);
        pool.submit("sweep_10", 1);

        assertThat(pool.pool.held().releasedOf("sweep")).containsExactly("sweep_9", "sweep_10");
        assertThat(awaitedBy("report")).containsExactly("sweep_9", "sweep_10", "sweep_11");
    }

    @Test
    void anArraysJobThatIsNotAnnouncedYetIsNotTakenToHaveEnded() {
        pool.submit("sweep_1", 1).hold(inSweep(2)).hold(inSweep(3));
        pool.hold(after("early", "sweep_0")).hold(after("next", "sweep_3")).hold(after("late", "sweep_99"));

        assertThat(awaitedBy("early")).isEmpty();
        assertThat(awaitedBy("next")).containsExactly("sweep_3");
        assertThat(awaitedBy("late")).containsExactly("sweep_2", "sweep_3");
    }

    private JobHeld after(String id, String dependency) {
        return new JobHeld(pool.submission(id, ""), 1, List.of(dependency), false, null);
    }

    private JobHeld inSweep(int index) {
        return new JobHeld(pool.submission(SWEEP.jobId(index), ""), 1, List.of(), false, SWEEP.at(index));
    }

    private Set<String> awaitedBy(String id) {
        HeldJobs held = pool.pool.held();
        return held.awaitedBy(held.find(id).orElseThrow());
    }
}
