package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.allocator.pool.hosts.ReportedHistory;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.JobFound;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RecoveryAfterRestoreTest {
    private final TestPool pool = new TestPool();
    private final TestHost a = pool.addHost("a", 1);

    private void finish(TestHost host, String job, Outcome outcome) {
        host.apply().end(job, outcome, outcome == Outcome.SUCCEEDED ? 0 : 1);
        pool.pass(Duration.ofMinutes(1));
        host.apply();
    }

    @Test
    void whatRanSinceTheBackupIsTakenUpAndTheRestWaitsForAnAdmin() {
        pool.submit("ended", 1).submit("ran", 1).submit("runs", 1).submit("never", 1);
        a.apply();
        Runnable restore = pool.backUp();
        finish(a, "ended", Outcome.FAILED);
        finish(a, "ran", Outcome.SUCCEEDED);
        restore.run();

        a.sendHistory().apply();
        assertThat(pool.state("ended")).isEqualTo(JobState.FAILED);
        assertThat(pool.state("ran")).isEqualTo(JobState.SUCCEEDED);
        assertThat(pool.state("runs")).isEqualTo(JobState.RUNNING);
        assertThat(pool.assigned("a")).containsExactly("runs");

        finish(a, "runs", Outcome.SUCCEEDED);
        assertThat(pool.live("never").reason().message()).contains("weft confirm-restore");
        assertThat(pool.takeOver().receive(a.report()).assigned("a")).isEmpty();
        assertThat(pool.confirmRestore().assigned("a")).containsExactly("never");
    }

    @Test
    void everyAttemptOfAJobIsTakenUpAndCountsAgainstItsRetries() {
        pool.submit("first", 1).submit("flaky", "'retries': 4");
        a.apply();
        Runnable restore = pool.backUp();
        finish(a, "first", Outcome.SUCCEEDED);
        for (int attempt = 1; attempt <= 4; attempt++) {
            finish(a, "flaky", Outcome.FAILED);
        }
        restore.run();

        a.sendHistory();
        assertThat(Message.among(pool.sent, JobChanged.class).stream()
                        .filter(change -> change.jobId().equals("flaky"))
                        .flatMap(change -> change.attempts().stream())
                        .map(Attempt::number)
                        .distinct())
                .containsExactly(1, 2, 3, 4, 5);
        finish(a, "flaky", Outcome.FAILED);
        assertThat(pool.state("flaky")).isEqualTo(JobState.FAILED);
    }

    @Test
    void aJobFromAfterTheBackupRunsOnWithoutSecretsOrAnotherAttempt() {
        Runnable restore = pool.backUp();
        pool.submit("later", "'retries': 3, 'secretEnv': {'KEY': 'key'}");
        a.apply();
        restore.run();

        a.sendHistory();
        pool.pool.recovery().haveEnded(Set.of());
        JobSubmitted found =
                Message.among(pool.cycle().sent, JobFound.class).get(0).job();
        assertThat(found.user()).isEqualTo("u");
        assertThat(found.spec().launch().secretNames()).isEmpty();
        pool.pool.submit(found);
        assertThat(pool.cycle().confirmRestore().state("later")).isEqualTo(JobState.RUNNING);

        finish(a, "later", Outcome.FAILED);
        assertThat(pool.state("later")).isEqualTo(JobState.FAILED);
    }

    @Test
    void aSilentHostIsWaitedForUntilAnAdminConfirmsAndIsHeardOutWhenItReturns() {
        TestHost b = pool.addHost("b", 1);
        pool.submit("on-a", 1).submit("on-b", 1);
        a.apply();
        b.apply();
        Runnable restore = pool.backUp();
        finish(a, "on-a", Outcome.SUCCEEDED);
        finish(b, "on-b", Outcome.SUCCEEDED);
        restore.run();

        pool.passSilently(Duration.ofHours(1));
        a.sendHistory();
        assertThat(pool.state("on-b")).isEqualTo(JobState.RUNNING);
        assertThat(pool.host("a").reason()).contains("waits to hear what has run on b");
        assertThat(pool.confirmRestore().state("on-a")).isEqualTo(JobState.SUCCEEDED);

        b.sendHistory();
        assertThat(pool.state("on-b")).isEqualTo(JobState.SUCCEEDED);
    }

    @Test
    void aHostWhoseHistoryIsTooLongToReadIsWaitedForUntilAnAdminConfirms() {
        pool.submit("ended", 1).submit("unread", 1);
        a.apply();
        Runnable restore = pool.backUp();
        finish(a, "ended", Outcome.SUCCEEDED);
        finish(a, "unread", Outcome.SUCCEEDED);
        restore.run();

        a.sendLongHistory(ReportedHistory.MAX_PARTS);

        assertThat(pool.state("ended")).isEqualTo(JobState.RUNNING);
        assertThat(pool.live("unread").reason().message()).contains("waits to hear what has run on a");
        assertThat(pool.confirmRestore().state("ended")).isEqualTo(JobState.SUCCEEDED);
    }

    @Test
    void aJoinedHostGetsNoNewWorkUntilAnAdminConfirms() {
        a.gateway = "gateway";
        pool.receive(a.report()).backUp().run();
        a.sendHistory().apply();

        assertThat(pool.submit("new", 1).assigned("a")).isEmpty();
        assertThat(pool.live("new").reason().code()).isEqualTo("restored");
        assertThat(pool.confirmRestore().assigned("a")).containsExactly("new");
    }
}
