package dev.weft.executor.space;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.disk.ExecutorFolders;
import java.nio.file.Path;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Blocking in {@code join} imitates a call to a hard NFS mount, since neither can be interrupted. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class HungStorageTest {
    private final CompletableFuture<Boolean> storage = new CompletableFuture<>();

    @AfterEach
    void answer() {
        storage.complete(true);
    }

    @Test
    void aQuestionThatHangsIsGivenUpAndLaterOnesDoNotWait() {
        try (var thread = new StorageThread()) {
            assertThat(thread.ask(storage::join).join()).isFalse();
            assertThat(thread.ask(() -> true).join()).isFalse();
            assertThat(thread.ask(() -> true)).isCompletedWithValue(false);
        }
    }

    @Test
    void theGuardStartsAndConcludesAttemptsWhileTheCheckpointFolderHangs(@TempDir Path folder) {
        var data = new ExecutorFolders(folder);
        var end = new End(Instant.now(), Outcome.SUCCEEDED, 0, null);
        try (var guard = new DiskGuard(data, root -> {
            if (root.equals(data.checkpointRoot())) {
                storage.join();
            }
            return Volume.of(root);
        })) {
            WatchedAttempt attempt = guard.adopt(new AttemptId("job", 2), "host-1", () -> {});

            assertThat(guard.conclude(attempt, "host-1", end).join()).isEqualTo(end);
        }
    }
}
