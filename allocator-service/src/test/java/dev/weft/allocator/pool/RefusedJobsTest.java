package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.allocator.pool.scheduler.SchedulerView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Jobs that some hosts are not set up for, such as those that need a sandbox. */
class RefusedJobsTest {
    private static final Duration MOMENT = Duration.ofSeconds(1);

    private final TestPool pool = new TestPool();

    @Test
    void aJobPassesAnyNumberOfRefusalsAndWaitsForTheHostThatTakesIt() {
        TestHost able = pool.addHost("able", 2);
        pool.submit("before", 2);
        able.apply();
        Map<String, TestHost> refusing = new HashMap<>();
        List.of("a", "b", "c", "d", "e", "f").forEach(name -> refusing.put(name, pool.addHost(name, 2)));

        pool.submit("job", 1);
        while (!refusing.isEmpty()) {
            refusing.remove(pool.pass(MOMENT).latest("job").hosts().get(0))
                    .failLaunch("job", Blame.HOST_SETUP, "no sandbox");
        }

        assertThat(pool.pass(SchedulerView.AVOID_FOR.multipliedBy(2)).state("job"))
                .isEqualTo(JobState.QUEUED);
        assertThat(pool.live("job").reason().message()).contains("no sandbox");
        able.end("before", Outcome.SUCCEEDED, 0);
        assertThat(pool.pass(MOMENT).latest("job").hosts()).containsExactly("able");
        assertThat(pool.queries().hosts()).allMatch(host -> host.state() == HostView.State.READY);
    }

    @Test
    void aJobThatEveryHostRefusesFailsAtOnceWithTheRefusal() {
        TestHost only = pool.addHost("only", 2);
        pool.submit("job", 1);
        only.failLaunch("job", Blame.HOST_SETUP, "no sandbox");
        pool.pass(MOMENT);
        only.failLaunch("job", Blame.HOST_SETUP, "no sandbox");

        assertThat(pool.state("job")).isEqualTo(JobState.FAILED);
        assertThat(pool.status("job").reason().message()).endsWith("no sandbox");
    }
}
