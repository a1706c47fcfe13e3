package dev.weft.executor;

import static dev.weft.executor.TestExecutor.eventually;
import static dev.weft.executor.TestExecutor.isAlive;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class StopTest extends OnOneHost {
    @Test
    void aCancelledJobMaySaveAndKeepsItsOwnExitCode() throws IOException {
        TestJob job = TestJob.shell(
                "job", "trap 'sleep 0.1; echo saved; exit 7' TERM; echo $$; while :; do sleep 0.02; done");
        assertThat(cancelOnceRunning(job))
                .extracting(End::outcome, End::exitCode)
                .containsExactly(Outcome.CANCELLED, 7);
        assertThat(executor.log(job)).endsWith("saved\n");
    }

    @Test
    void aJobThatIgnoresTheSignalIsKilledAfterTheGrace() throws IOException {
        TestJob job = TestJob.shell("job", "trap '' TERM; echo $$; sleep 600");
        End end = cancelOnceRunning(job);
        assertThat(end).extracting(End::outcome, End::exitCode).containsExactly(Outcome.CANCELLED, 137);
        assertThat(end.at())
                .isAfterOrEqualTo(executor.work(job).orElseThrow().startedAt().plus(TestExecutor.GRACE));
    }

    @Test
    void aWorkerInItsOwnSessionGetsTheSignalAndTheGraceToo() throws IOException {
        TestJob job = TestJob.shell(
                "job",
                "setsid sh -c 'trap \"sleep 0.1; echo saved; exit\" TERM; echo $$; while :; do sleep 0.02; done' & wait");
        assertThat(cancelOnceRunning(job).exitCode()).isEqualTo(143);
        assertThat(executor.log(job)).endsWith("saved\n");
    }

    @Test
    void aJobIsStoppedThoughTheJournalCannotBeWritten() throws IOException {
        TestJob job = TestJob.command("job", "sleep", "600");
        executor.assign(job.wanted());
        eventually(() -> executor.work(job).orElseThrow().startedAt() != null);
        Files.createDirectory(executor.data().journal("host-1").resolveSibling("journal.json.new"));

        executor.host().offer(executor.nextSet(job.unwanted()));

        assertThat(executor.endOf(job)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.CANCELLED, 143);
    }

    @Test
    void aJobCancelledAsItStartsEndsCancelled() {
        for (int round = 0; round < 10; round++) {
            TestJob job = TestJob.command("job-" + round, "sleep", "600");
            executor.assign(job.wanted());
            executor.assign(job.unwanted());
            assertThat(executor.endOf(job).outcome()).isEqualTo(Outcome.CANCELLED);
        }
    }

    @Test
    void noSignalThatAsksAProcessToEndDisturbsTheSupervisor() throws Exception {
        String storm = "for i in $(seq 15000); do kill -TERM $0; kill -HUP $0; kill -INT $0; done";
        TestJob job = TestJob.held("job", 7);
        executor.assign(job.wanted());
        executor.printedPid(job);

        String supervisor = Long.toString(executor.supervisorOf(job).pid());
        assertThat(new ProcessBuilder("sh", "-c", storm, supervisor).start().waitFor())
                .isZero();
        executor.release(job);

        assertThat(executor.endOf(job)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.FAILED, 7);
    }

    @Test
    void aJobCancelledBeforeItsLaunchNeverRuns() {
        TestJob job = TestJob.command("job", "true");
        executor.assign(job.unwanted());
        executor.assign(job.wanted());
        assertThat(executor.endOf(job))
                .extracting(End::outcome, End::exitCode)
                .containsExactly(Outcome.CANCELLED, null);
        assertThat(executor.work(job).orElseThrow().startedAt()).isNull();
    }

    @Test
    void workThatLeavesTheSetIsReportedAndHoldsItsGpusUntilItHasEnded() throws IOException {
        TestJob old = TestJob.shell("old", "trap '' TERM; echo $$; sleep 600");
        executor.assign(old.wanted());
        long pid = executor.printedPid(old);
        TestJob next = TestJob.held("next", 0);
        executor.assign(next.wanted());
        assertThat(executor.work(old).isPresent() || !isAlive(pid)).isTrue();
        executor.printedPid(next);
        assertThat(isAlive(pid)).isFalse();
        executor.release(next);
        assertThat(executor.endOf(next).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(executor.work(old)).isEmpty();
        assertThat(executor.log(old)).hasLineCount(1);
    }

    @Test
    void aTimeLimitHoldsWhileNoExecutorRuns() throws IOException {
        Duration limit = Duration.ofSeconds(3);
        TestJob job = TestJob.held("job", 0).timeLimit(limit);
        executor.assign(job.wanted());
        long pid = executor.printedPid(job);
        executor.stop();
        eventually(() -> !isAlive(pid));
        executor.start();
        End end = executor.endOf(job);
        assertThat(end).extracting(End::outcome, End::exitCode).containsExactly(Outcome.TIMED_OUT, 143);
        assertThat(end.at())
                .isAfterOrEqualTo(executor.work(job).orElseThrow().startedAt().plus(limit));
    }

    @Test
    void shuttingDownStopsEverythingAndTheNextStartSaysSo() throws IOException {
        TestJob running = TestJob.held("running", 0);
        TestJob waiting = TestJob.held("waiting", 0);
        executor.assign(running.wanted(), waiting.wanted());
        long pid = executor.printedPid(running);
        executor.stop();
        Path data = executor.data().root();
        assertThat(LocalWork.running(data)).hasSize(1);
        assertThat(LocalWork.stopAll(data)).hasSize(1);
        assertThat(isAlive(pid)).isFalse();
        assertThat(LocalWork.running(data)).isEmpty();
        executor.start();
        assertThat(Stream.of(running, waiting).map(executor::endOf))
                .extracting(End::outcome, End::exitCode)
                .containsExactly(tuple(Outcome.SHUT_DOWN, 143), tuple(Outcome.SHUT_DOWN, null));
    }

    @Test
    void aFolderThatWasNeverUsedHasNothingToStop() {
        assertThat(LocalWork.stopAll(folder.resolve("unused"))).isEmpty();
        assertThat(folder.resolve("unused")).doesNotExist();
    }

    private End cancelOnceRunning(TestJob job) throws IOException {
        executor.assign(job.wanted());
        long pid = executor.printedPid(job);
        executor.assign(job.unwanted());
        End end = executor.endOf(job);
        assertThat(isAlive(pid)).isFalse();
        return end;
    }
}
