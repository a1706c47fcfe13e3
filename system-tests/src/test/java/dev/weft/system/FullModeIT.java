package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.jobs.JobState;
import dev.weft.optimizer.FullPlanner;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Full mode, on a stack that runs it more often than by default. */
@Tag("slow")
class FullModeIT {
    @Test
    void itPlansForAPoolThatKeepsChanging(@TempDir Path folder) throws Exception {
        assumeTrue(FullPlanner.unavailable().isEmpty());
        try (var stack = new LocalStack(folder)) {
            stack.environment.put(
                    "JDK_JAVA_OPTIONS", "-Dweft.allocator.full-every=1s -Dweft.allocator.full-time-limit=1s");
            Caller admin = stack.up("--listen", "127.0.0.1");
            Path gate = folder.resolve("gate");
            admin.awaitRunning(admin.submit(until(gate), "gpus", 16, "gpuHours", 16));
            List<String> waiting = IntStream.rangeClosed(1, 6)
                    .mapToObj(job -> admin.submit("true", "gpus", Map.of("min", 2, "max", 8), "gpuHours", 7 * job))
                    .toList();

            var changes = new AtomicInteger();
            patiently().until(() -> {
                admin.send(
                        "PUT",
                        "/v1/jobs/" + waiting.get(0) + "/priority",
                        "{\"priority\": " + (1 + changes.incrementAndGet() % 10) + "}");
                return logged(folder, "Full mode suggested a plan for pool default") >= 2;
            });
            Files.createFile(gate);

            assertThat(waiting).allMatch(id -> admin.awaitEnd(id).state() == JobState.SUCCEEDED);
            assertThat(logged(folder, "Full mode failed") + logged(folder, "is not acted on"))
                    .isZero();
        }
    }

    private static long logged(Path folder, String words) throws Exception {
        return Files.readAllLines(folder.resolve("data/logs/weft.log")).stream()
                .filter(line -> line.contains(words))
                .count();
    }
}
