package dev.weft.executor;

import static dev.weft.executor.TestExecutor.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.CheckpointFiles;
import dev.weft.contracts.bus.CheckpointFiles.Presence;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.disk.CheckpointStore;
import dev.weft.executor.disk.DiskJobFolders;
import dev.weft.executor.disk.ExecutorFolders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a host finds out about its checkpoint folder, and what it does when that is not as expected. */
@Tag("slow")
class CheckpointStorageTest extends OnOneHost {
    private static final Duration LONG = Duration.ofHours(1);
    private static final String SAVE = "echo 1 > \"$WEFT_CHECKPOINT_DIR/state\"";

    @Test
    void hostsThatRaceForOneFolderAgreeOnItsIdAndAnotherFolderHasAnother(@TempDir Path shared) {
        List<CompletableFuture<String>> ids = IntStream.range(0, 8)
                .mapToObj(host -> CompletableFuture.supplyAsync(() -> idOf(shared), task -> new Thread(task).start()))
                .toList();
        assertThat(ids.stream().map(CompletableFuture::join).distinct())
                .singleElement()
                .isNotEqualTo(storage());
        assertThat(shared.toFile().list()).containsExactly(".storage");
    }

    private static String idOf(Path checkpoints) {
        var data = new ExecutorFolders(checkpoints, checkpoints, checkpoints);
        var folders = new DiskJobFolders(data, new CheckpointStore(data), "host");
        eventually(() -> folders.storage().id() != null);
        return folders.storage().id();
    }

    @ParameterizedTest
    @CsvSource({"true, SOME", "false, NONE"})
    void anEndSaysWhetherTheJobSavedEvenUnasked(boolean saves, Presence found) {
        TestJob job = TestJob.shell("job", (saves ? SAVE : ":") + "; exit 1").cooperative(null, LONG);
        assertThat(executor.run(job).checkpoint()).isEqualTo(new CheckpointFiles(storage(), found));
    }

    @Test
    void storageThatGoesAwayUnderAJobIsNotTakenForEmpty() throws IOException {
        TestJob job = TestJob.held("job", 1).cooperative(null, LONG);
        executor.assign(job.wanted());
        executor.printedPid(job);
        String before = storage();
        Files.move(root(), root().resolveSibling("unmounted"));
        eventually(() -> !Objects.equals(executor.host().storage().id(), before));
        executor.release(job);
        assertThat(executor.endOf(job).checkpoint()).isEqualTo(new CheckpointFiles(before, Presence.UNKNOWN));
    }

    @ParameterizedTest
    @CsvSource({"true, checkpoint is gone", "false, is its storage mounted?"})
    void aJobIsNotLaunchedWithoutItsCheckpoint(boolean sameStorage, String cause) {
        TestJob job = TestJob.command("job", "true").cooperative(null, LONG);
        executor.assign(job.resuming(new CheckpointFiles(sameStorage ? storage() : "other", Presence.SOME)));
        assertThat(executor.endOf(job).outcome()).isEqualTo(Outcome.LAUNCH_FAILED);
        assertThat(executor.endOf(job).detail()).contains(cause);
    }

    /** Reading a named pipe blocks as a dead mount does. */
    @Test
    void whileTheFolderHangsJobsStillEndAndNewOnesWaitWithTheCause() throws Exception {
        TestJob ending = TestJob.held("ending", 0).on(0);
        TestJob cancelled = TestJob.held("cancelled", 0).on(1).cooperative(null, LONG);
        TestJob late = TestJob.command("late", "true").on(2);
        executor.assign(ending.wanted(), cancelled.wanted());
        executor.printedPid(ending);
        executor.printedPid(cancelled);
        String storage = storage();
        Path id = root().resolve(".storage/id");
        Path kept = Files.copy(id, id.resolveSibling("kept"));
        Path pipe = id.resolveSibling("pipe");
        assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor())
                .isZero();
        Files.move(Files.createLink(id.resolveSibling("link"), pipe), id, StandardCopyOption.ATOMIC_MOVE);

        executor.assign(ending.wanted(), cancelled.unwanted(), late.wanted());
        executor.release(ending);
        assertThat(executor.endOf(ending).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(executor.endOf(cancelled))
                .extracting(End::outcome, End::checkpoint)
                .containsExactly(Outcome.CANCELLED, new CheckpointFiles(storage, Presence.UNKNOWN));
        assertThat(executor.work(late).orElseThrow().progress()).contains("checkpoint folder");
        eventually(() -> executor.host().storage().hangs());

        Files.move(kept, id, StandardCopyOption.ATOMIC_MOVE);
        Files.writeString(pipe, storage);
        assertThat(executor.endOf(late).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(executor.host().storage().hangs()).isFalse();
        assertThat(root().resolve("ending/succeeded.1.1.0")).exists();
    }

    @Test
    void aJobThatExitsWithZeroOnTheSignalIsResumed() throws IOException {
        TestJob job = TestJob.shell("job", "trap '" + SAVE + "; exit 0' USR1; echo $$; while :; do sleep 0.02; done")
                .cooperative("USR1", LONG);
        executor.assign(job.wanted());
        executor.printedPid(job);
        executor.assign(job.preempted());
        assertResumes(job);
    }

    @Test
    void aJobThatExitsWithZeroAfterItsLastSaveIsResumed() throws IOException {
        TestJob job = TestJob.shell(
                        "job",
                        "echo $$; until [ -e release ]; do sleep 0.02; done; " + SAVE
                                + "; rm \"$WEFT_CHECKPOINT_REQUEST\"")
                .cooperative(null, LONG);
        executor.assign(job.wanted());
        long pid = executor.printedPid(job);
        executor.assign(job.preempted());
        // With no executor, no SIGTERM can come before the exit.
        executor.stop();
        executor.release(job);
        eventually(() -> !TestExecutor.isAlive(pid)
                && executor.folder(job).resolve("end").toFile().length() > 1);
        executor.start();
        assertResumes(job);
    }

    private void assertResumes(TestJob job) {
        assertThat(executor.endOf(job))
                .extracting(End::outcome, End::exitCode, End::detail)
                .containsExactly(Outcome.PREEMPTED, 0, "the job exited after it was asked to save");
        assertThat(root().resolve("job/succeeded.1.1.0")).doesNotExist();
    }

    private Path root() {
        return executor.data().checkpointRoot();
    }

    private String storage() {
        eventually(() -> executor.host().storage().id() != null);
        return executor.host().storage().id();
    }
}
