package dev.weft.executor;

import static dev.weft.executor.TestExecutor.eventually;
import static dev.weft.executor.TestExecutor.isAlive;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.disk.ExecutorLock;
import dev.weft.executor.disk.JournalFile;
import dev.weft.executor.work.Journal;
import dev.weft.executor.work.Journal.Contents;
import dev.weft.executor.work.Journal.Entry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecoveryTest extends OnOneHost {
    @Test
    void aSecondExecutorAdoptsRunningWork() throws IOException {
        TestJob finishing = TestJob.held("finishing", 42);
        TestJob cancelled = TestJob.held("cancelled", 0).on(1);
        executor.assign(finishing.wanted(), cancelled.wanted());
        executor.printedPid(finishing);
        executor.printedPid(cancelled);
        executor.stop();
        executor.start();
        assertThat(executor.work(finishing).orElseThrow().end()).isNull();
        executor.assign(finishing.wanted(), cancelled.unwanted());
        executor.release(finishing);
        assertThat(executor.endOf(finishing).exitCode()).isEqualTo(42);
        assertThat(executor.endOf(cancelled).outcome()).isEqualTo(Outcome.CANCELLED);
        assertThat(executor.log(finishing)).hasLineCount(1);
    }

    @Test
    void aJobThatEndedMeanwhileKeepsItsOwnOutcomeAndTime() throws IOException {
        TestJob job = TestJob.held("job", 0);
        executor.assign(job.wanted());
        executor.printedPid(job);
        executor.stop();
        executor.release(job);
        eventually(() -> LocalWork.running(executor.data().root()).isEmpty());
        Instant restart = Instant.now();
        executor.start();
        executor.assign(job.unwanted());
        assertThat(executor.endOf(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(executor.endOf(job).at()).isBefore(restart);
    }

    @Test
    void workThatWasJournalledButNotLaunchedRunsAfterARestart() throws IOException {
        TestJob job = TestJob.command("job", "echo", "ran");
        journalWithoutLaunching(job);
        executor.start();
        assertThat(executor.endOf(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(executor.log(job)).isEqualTo("ran\n");
    }

    @Test
    void ofSeveralSupervisorsOnlyOneRunsTheJob() throws Exception {
        executor.stop();
        executor.variable("PATH", SandboxTest.pathWithoutNamespaces(folder)).start();
        TestJob job = TestJob.command("job", "echo", "ran");
        executor.run(job);
        for (String record : List.of("claim", "started", "end", "output.log")) {
            Files.delete(executor.folder(job).resolve(record));
        }
        ProcessBuilder supervisor = new ProcessBuilder(
                        "bash",
                        executor.data().supervisorScript().toString(),
                        "run",
                        "MARKER=" + UUID.randomUUID(),
                        "1000000")
                .directory(executor.folder(job).toFile());
        List<Process> rivals = List.of(supervisor.start(), supervisor.start(), supervisor.start(), supervisor.start());
        assertThat(rivals.stream().map(rival -> rival.onExit().join().exitValue()))
                .containsExactlyInAnyOrder(0, 1, 1, 1);
        assertThat(executor.log(job)).isEqualTo("ran\n");
    }

    @Test
    void anAttemptThatReturnsToTheSetNeitherRunsAgainNorTakesTheOldResult() throws IOException {
        TestJob job = TestJob.command("job", "echo", "ran");
        executor.run(job);
        executor.assign();
        assertThat(new JournalFile(executor.data(), "host-1").read().entries()).isEmpty();
        End end = executor.run(job);
        assertThat(end).isEqualTo(End.undoneByRestore(end.at()));
        assertThat(executor.log(job)).isEqualTo("ran\n");
    }

    @Test
    void aJobWhoseSupervisorIsKilledIsRemovedAndLost() throws IOException {
        TestJob job = TestJob.command("job", "env", "-i", "/bin/sh", "-c", "echo $$; /bin/sleep 600");
        executor.assign(job.wanted());
        long pid = executor.printedPid(job);
        executor.supervisorOf(job).destroyForcibly();
        assertThat(executor.endOf(job)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.LOST, null);
        assertThat(isAlive(pid)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anUnrelatedProcessWithTheSamePidIsNeitherAdoptedNorKilled(boolean rebooted) throws IOException {
        Process stranger = new ProcessBuilder("setsid", "sleep", "600").start();
        try {
            String ticks = Files.readString(Path.of("/proc/" + stranger.pid() + "/stat"))
                    .split(" ", -1)[21];
            String boot =
                    Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
            String identity = stranger.pid() + (rebooted ? " " + ticks + " earlier-boot" : " 1 " + boot);
            TestJob job = TestJob.command("job", "echo", "ran");
            journalWithoutLaunching(job);
            Files.createSymbolicLink(
                    Files.createDirectories(executor.folder(job)).resolve("claim"), Path.of(identity));
            Files.writeString(executor.folder(job).resolve("started"), "1\0" + identity + "\0");
            executor.start();
            assertThat(executor.endOf(job).outcome()).isEqualTo(Outcome.LOST);
            assertThat(isAlive(stranger.pid())).isTrue();
            assertThat(executor.log(job)).isEmpty();
        } finally {
            stranger.destroyForcibly();
        }
    }

    @Test
    void aDamagedJournalIsNotTakenForAnEmptyOne() throws IOException {
        Path journal = executor.data().journal("host-1");
        executor.stop();
        String intact = Files.readString(journal);
        Files.writeString(journal, "{");
        assertThatThrownBy(executor::start).hasMessageContaining(journal.toString());
        Files.writeString(journal, intact);
    }

    @Test
    void aDataFolderIsPrivateAndTakesOneExecutor() throws IOException {
        ExecutorLock first = ExecutorLock.take(executor.data());
        assertThatThrownBy(() -> ExecutorLock.take(executor.data())).hasMessageContaining("another executor");
        assertThat(PosixFilePermissions.toString(
                        Files.getPosixFilePermissions(executor.data().root().resolve("hosts"))))
                .isEqualTo("rwx------");
        first.close();
        ExecutorLock.take(executor.data()).close();
    }

    private void journalWithoutLaunching(TestJob job) {
        executor.stop();
        Journal journal = new JournalFile(executor.data(), "host-1");
        journal.write(
                new Contents(journal.read().journalId(), new SetVersion(1, 1), List.of(Entry.of(job.wanted(), null))));
    }
}
