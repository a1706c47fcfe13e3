package dev.weft.executor;

import static dev.weft.executor.TestExecutor.eventually;
import static dev.weft.executor.TestExecutor.isAlive;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Saves;
import dev.weft.executor.hosts.ManagedHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckpointTest extends OnOneHost {
    private static final Duration LONG = Duration.ofHours(1);
    private static final String ANSWER = "rm \"$WEFT_CHECKPOINT_REQUEST\"";

    @Test
    void aPreemptedJobSavesFirstAndIsNoSuccessForExitingCleanly() throws IOException {
        TestJob job = whenAsked("sleep 0.3; echo saved; " + ANSWER).cooperative(null, LONG);
        assertThat(preempt(job)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.PREEMPTED, 0);
        assertThat(executor.log(job)).containsSubsequence("saved\n", "stopped\n");
        assertThat(saves(job).count()).isEqualTo(1);
        assertThat(saves(job).lastTook()).isGreaterThan(Duration.ofMillis(250));
    }

    @ParameterizedTest
    @CsvSource({"0, SUCCEEDED", "3, PREEMPTED"})
    void aJobMayEndByItselfDuringTheRequest(int code, Outcome outcome) throws IOException {
        assertThat(preempt(whenAsked("exit " + code).cooperative(null, LONG)))
                .extracting(End::outcome, End::exitCode)
                .containsExactly(outcome, code);
    }

    @Test
    void aJobThatIgnoresTheRequestIsStoppedAfterTheGrace() throws IOException {
        TestJob job = whenAsked(":").cooperative(null, Duration.ofSeconds(1));
        start(job);
        Instant asked = Instant.now();
        executor.assign(job.preempted());
        assertThat(executor.endOf(job).outcome()).isEqualTo(Outcome.PREEMPTED);
        assertThat(executor.endOf(job).at()).isAfter(asked.plusMillis(990));
        assertThat(saves(job)).isNull();
    }

    @Test
    void aJobThatDoesNotCooperateIsNotAsked() throws IOException {
        TestJob job = whenAsked("echo asked");
        assertThat(preempt(job).outcome()).isEqualTo(Outcome.PREEMPTED);
        assertThat(request(job)).doesNotExist();
    }

    @Test
    void aCancellationDoesNotWaitForTheSave() throws IOException {
        TestJob job = whenAsked(":").cooperative(null, LONG);
        start(job);
        executor.assign(job.preempted());
        assertThat(request(job)).exists();
        executor.assign(job.unwanted());
        assertThat(executor.endOf(job).outcome()).isEqualTo(Outcome.CANCELLED);
    }

    @Test
    void periodicSavesFollowTheLatestSet() throws IOException {
        TestJob job = whenAsked(ANSWER).cooperative(null, LONG).savingEvery(LONG);
        start(job);
        assertThat(saves(job)).isNull();
        executor.assign(job.savingEvery(Duration.ofMillis(200)).wanted());
        eventually(() -> saves(job) != null && saves(job).count() >= 3);
        assertThat(executor.work(job).orElseThrow().end()).isNull();
    }

    @Test
    void theSignalReachesTheWorkerThatCatchesItAndSparesItsLauncher() throws IOException {
        String worker = "save() { " + ANSWER + "; }; trap save USR1; echo $$; while :; do sleep 0.02; done";
        TestJob job = TestJob.command("job", "sh", "-c", "setsid sh -c \"$0\"; exit 1", worker)
                .cooperative("USR1", LONG);
        assertThat(preempt(job)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.PREEMPTED, 143);
        assertThat(saves(job).count()).isEqualTo(1);
    }

    @Test
    void aRequestOutlivesItsExecutorAndKeepsItsTrueTime() throws IOException {
        TestJob job = whenAsked("[ -e release ] && " + ANSWER).cooperative(null, LONG);
        start(job);
        executor.assign(job.preempted());
        executor.stop();
        executor.release(job);
        eventually(() -> Files.notExists(request(job)));
        Instant restart = Instant.now();
        executor.start();
        assertThat(executor.endOf(job).outcome()).isEqualTo(Outcome.PREEMPTED);
        assertThat(saves(job).count()).isEqualTo(1);
        assertThat(saves(job).lastAt()).isBefore(restart);
    }

    @Test
    void noHostStopsItsRanksWhileAnotherStillSaves() throws IOException {
        executor.stop();
        executor.pretendHosts(2).start();
        ManagedHost second = executor.hosts().named("host-2").orElseThrow();
        second.start(() -> {});
        second.caughtUp();
        TestJob here = whenAsked(ANSWER).across("host-1", "host-2").cooperative(null, LONG);
        TestJob there = whenAsked(":")
                .across("host-1", "host-2")
                .cooperative(null, LONG)
                .onGpus(List.of(second.gpus().get(0).uuid()));
        String journal = second.snapshot().journalId();
        second.offer(new AssignmentSet("host-2", journal, new SetVersion(1, 1), List.of(there.wanted())));
        long pid = start(here);
        eventually(() -> second.snapshot().attempts().stream().anyMatch(work -> work.startedAt() != null));

        second.offer(new AssignmentSet("host-2", journal, new SetVersion(1, 2), List.of(there.preempted())));
        executor.assign(here.preempted());
        Path slow = executor.data().request("host-2", there.id());
        eventually(() -> saves(here) != null && Files.exists(slow));
        await().during(Duration.ofSeconds(1)).until(() -> isAlive(pid));

        Files.delete(slow);
        assertThat(executor.endOf(here).outcome()).isEqualTo(Outcome.PREEMPTED);
    }

    private static TestJob whenAsked(String reaction) {
        return TestJob.shell(
                "job",
                "trap 'echo stopped; exit 0' TERM; echo $$; while :; do if [ -e \"$WEFT_CHECKPOINT_REQUEST\" ]; then "
                        + reaction + "; fi; sleep 0.02; done");
    }

    private long start(TestJob job) throws IOException {
        executor.assign(job.wanted());
        return executor.printedPid(job);
    }

    private End preempt(TestJob job) throws IOException {
        start(job);
        executor.assign(job.preempted());
        return executor.endOf(job);
    }

    private Saves saves(TestJob job) {
        return executor.work(job).orElseThrow().saves();
    }

    private Path request(TestJob job) {
        return executor.data().request("host-1", job.id());
    }
}
