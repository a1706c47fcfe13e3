package dev.weft.allocator.pool;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.bus.TimeLimitRequested;
import dev.weft.contracts.bus.TimeLimitStatus;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.scheduling.pool.JobId;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Changes of a job's time limit. */
class TimeLimitsTest {
    private final TestPool pool = new TestPool();
    private final TestHost a = pool.addHost("a", 8);
    private long requests;

    @Test
    void aLimitHoldsOnlyOnceEveryHostEnforcesItThoughTheLeaderChanges() {
        TestHost b = pool.addHost("b", 8);
        pool.submit("job", "'gpus': 16, 'timeLimit': 'PT60M'");
        a.enforceLimit("job");
        b.enforceLimit("job");

        ask(10, "job");
        a.enforceLimit("job");
        pool.takeOver();
        a.apply();
        b.apply();

        assertThat(status("job").granted()).isZero();
        assertThat(plannedLimit("job")).isEqualTo(ofMinutes(60));
        assertThat(refusal(20, "job")).isEqualTo(TimeLimitStatus.NOT_YET);
        b.enforceLimit("job");
        assertThat(status("job").granted()).isEqualTo(1);
        assertThat(plannedLimit("job")).isEqualTo(ofMinutes(10));
        b.end("job", Outcome.TIMED_OUT, 143);
        assertThat(pool.status("job").reason().message()).contains("PT10M");
    }

    @Test
    void aJobThatIsStoppedAtItsOldLimitIsNotSaidToHaveTheNewOne() {
        start("job");

        ask(120, "job");
        a.apply().end("job", Outcome.TIMED_OUT, 143);

        assertThat(status("job").granted()).isZero();
        assertThat(pool.status("job").reason().message()).contains("PT1H");
    }

    @Test
    void aLimitThatCannotHoldIsRefused() {
        start("job");
        pool.submit("old", "'timeLimit': 'PT60M'");
        assertThat(refusal(90, "old")).isEqualTo(TimeLimitStatus.NOT_YET);
        a.apply();
        pool.pass(ofMinutes(30));

        assertThat(refusal(90, "old")).isEqualTo("executor_too_old");
        assertThat(refusal(29, "job")).isEqualTo("time_limit_passed");
        pool.passSilently(Duration.ofSeconds(11));
        assertThat(refusal(90, "job")).isEqualTo(TimeLimitStatus.UNAVAILABLE);
        assertThat(plannedLimit("job")).isEqualTo(ofMinutes(60));
    }

    @Test
    void aRefusalCoversAllTheJobsAndStandsWhenTheRequestComesAgain() {
        pool.drain("a", ofMinutes(90), "repairs");
        start("job");
        pool.submit("queued", "'gpus': 8, 'timeLimit': 'PT60M'");

        TimeLimitRequested request = ask(120, "queued", "job");
        assertThat(status("queued").refusal().message()).contains("host a is drained", "would do is 1h29m59s");
        a.end("job", Outcome.SUCCEEDED, 0);
        pool.pool.apply(request);

        assertThat(pool.cycle().stored("queued").timeLimit().wanted().length()).isEqualTo(ofMinutes(60));
    }

    @Test
    void aJobThatIsExtendedJustBeforeItsStartIsLentNothingOnItsOldLimitOrEstimate() {
        pool.pool.apply(new PoolRules(
                "p", 1, false, 0, List.of(new PoolRules.Share("team", 4, null, null, 1, ofMinutes(10), false))));
        pool.pool.submit(pool.submission("job", "'gpus': 8, 'timeLimit': 'PT5M'"));

        ask(600, "job");

        assertThat(status("job").granted()).isEqualTo(1);
        assertThat(pool.live("job").reason().code()).isEqualTo("guaranteed");
    }

    @Test
    void aRestoreDoesNotTakeAnExtensionBack() {
        start("job");
        Runnable restore = pool.backUp();
        ask(600, "job");
        a.enforceLimit("job");

        restore.run();
        a.sendHistory();

        assertThat(pool.set("a").attempts().get(0).spec().policy().timeLimit()).isEqualTo(Duration.ofHours(10));
        assertThat(status("job").current().length()).isEqualTo(Duration.ofHours(10));
    }

    private void start(String id) {
        pool.submit(id, "'timeLimit': 'PT60M'");
        a.enforceLimit(id);
    }

    private TimeLimitRequested ask(int minutes, String... jobs) {
        var request = new TimeLimitRequested("p", ++requests, List.of(jobs), new TimeLimit(ofMinutes(minutes)), false);
        pool.pool.apply(request);
        pool.cycle();
        return request;
    }

    private String refusal(int minutes, String id) {
        ask(minutes, id);
        return status(id).refusal().code();
    }

    private TimeLimitStatus status(String id) {
        return pool.status(id).timeLimit();
    }

    private Duration plannedLimit(String id) {
        return pool.pool.schedulerState().inventory().run(new JobId(id)).job().timeLimit();
    }
}
