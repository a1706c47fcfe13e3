package dev.weft.executor.logs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.OnOneHost;
import dev.weft.executor.TestExecutor;
import dev.weft.executor.process.ProcessSettings;
import dev.weft.executor.process.Supervisor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HomeRetentionTest extends OnOneHost {
    @Test
    void aHomeGoesWithTheLastAttemptThatUsedIt() throws IOException {
        Files.createDirectories(executor.data().home("ann").resolve("cache"));
        Path bobs = Files.createDirectories(executor.data().home("bob"));
        Path attempt = Files.createDirectories(executor.data().attempt("host-1", new AttemptId("long", 1)));
        Files.createSymbolicLink(attempt.resolve("home"), bobs);
        Files.setLastModifiedTime(attempt, FileTime.from(Instant.now().plus(Duration.ofDays(10))));

        assertThat(homesAfterDays(13)).containsExactlyInAnyOrder("ann", "bob");
        assertThat(homesAfterDays(15)).containsExactly("bob");
        assertThat(homesAfterDays(25)).isEmpty();
    }

    private String[] homesAfterDays(int days) throws IOException {
        var retention = new DiskCleaner.Retention(Duration.ofDays(14), Duration.ofDays(30), Duration.ofDays(180));
        var supervisor =
                new Supervisor(executor.data(), new ProcessSettings(true, TestExecutor.GRACE, 1 << 20), Map.of());
        try (DiskCleaner upkeep = new DiskCleaner(executor.data(), executor.hosts(), supervisor, retention)) {
            upkeep.sweep(Instant.now().plus(Duration.ofDays(days)));
        }
        return executor.data().homes().toFile().list();
    }
}
