package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.api.LiveJobStatus;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.sharing.DryRun;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a pool tells admission, which picks one of a job's queues by the answers. */
class DryRunsInABurstTest {
    private final TestPool pool = new TestPool();
    private final TestHost host = pool.addHost("a", 4);

    private DryRun.Question job(String id, String fields) {
        JobSubmitted job = pool.submission(id, fields);
        return new DryRun.Question(job, Estimate.fallback(job.spec()), null, List.of());
    }

    private LiveJobStatus ask(DryRun.Question question) {
        return pool.queries().dryRun(question).get();
    }

    @Test
    void aJobOnItsWayTakesItsGpusFirstEvenFromAHigherPriority() {
        DryRun.Question urgent = job("urgent", "'gpus': 4, 'priority': 10");

        assertThat(ask(urgent).reason()).isNull();
        assertThat(ask(urgent.behind(List.of(job("sent", "'gpus': 4")))).expectedStart())
                .isAfter(pool.now().plusSeconds(60));
    }

    @Test
    void aJobThatHasArrivedCountsOnce() {
        pool.submit("sent", 2);

        assertThat(ask(job("next", "'gpus': 2").behind(List.of(job("sent", "'gpus': 2"))))
                        .reason())
                .isNull();
    }

    @Test
    void aNewLeaderGivesNoStartUntilItsHostsHaveReported() {
        pool.takeOver();
        assertThat(ask(job("next", "'gpus': 1")).reason().code()).isEqualTo("recovering");

        host.apply();
        assertThat(ask(job("next", "'gpus': 1")).reason()).isNull();
    }
}
