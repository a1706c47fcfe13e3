package dev.weft.executor.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.executor.OnOneHost;
import dev.weft.executor.TestExecutor;
import dev.weft.executor.TestJob;
import dev.weft.executor.process.ProcessSettings;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.work.SecretSource;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class KeptLogsTest extends OnOneHost {
    private static final int LIMIT = 1 << 20;
    private static final ProcessSettings SMALL_LOGS = new ProcessSettings(true, TestExecutor.GRACE, LIMIT);

    private final AtomicLong nextOffset = new AtomicLong();

    @Test
    void aLongLogKeepsItsHeadAndTailWhileNoExecutorRunsAndOffsetsHold() throws Exception {
        executor.stop();
        executor.processes(SMALL_LOGS).start();
        TestJob job = TestJob.shell("job", "echo $$; until [ -e release ]; do sleep 0.02; done; seq 4000000");
        executor.assign(job.wanted());
        executor.printedPid(job);
        String pid = executor.log(job).strip();
        executor.stop();
        executor.release(job);
        TestExecutor.eventually(
                () -> executor.folder(job).resolve("end").toFile().length() > 1);
        assertThat(bytesOnDisk(log(job))).isLessThan(2L * LIMIT);
        executor.start();

        assertThat(read(job, 0))
                .startsWith(pid + "\n1\n2\n")
                .containsOnlyOnce((Files.size(log(job)) - LIMIT) + " bytes were dropped")
                .endsWith("\n4000000\n")
                .doesNotContain("\0");
        long next = nextOffset.get();
        assertThat(read(job, next - 8)).isEqualTo("4000000\n");
        assertThat(read(job, next / 2)).startsWith("\n[weft: ").endsWith("\n4000000\n");
    }

    @Test
    void aLogThatNoSupervisorWritesIsTrimmedToo() throws Exception {
        TestJob job = TestJob.command("job");
        Files.createDirectories(executor.folder(job));
        Files.writeString(log(job), "x".repeat(4 * LIMIT));
        sweepIn(Duration.ZERO);
        assertThat(bytesOnDisk(log(job))).isLessThan(2L * LIMIT);
        assertThat(read(job, 0)).contains(3 * LIMIT + " bytes were dropped");
    }

    @Test
    void secretsAreMaskedFromAnyOffsetAndWhileHalfWritten() throws IOException {
        executor.secrets(new SecretSource.Values(Map.of("A", "hf_tökén", "KEY", "first line\r\nsecond line\n"), null));
        TestJob job = TestJob.shell(
                        "job",
                        "printf 'a=%s\\n%shf_t' \"$A\" \"$KEY\"; until [ -e release ]; do sleep 0.02; done; echo ökén.")
                .secret("A")
                .secret("KEY");
        executor.assign(job.wanted());
        TestExecutor.eventually(() -> executor.log(job).endsWith("hf_t"));
        String lines = "a=**********\n**********\r\n***********\n";
        assertThat(read(job, 0)).isEqualTo(lines);
        executor.release(job);
        executor.endOf(job);
        executor.assign();
        String all = lines + "**********.\n";
        for (int offset = 0; offset <= all.length(); offset++) {
            assertThat(read(job, offset)).isEqualTo(all.substring(offset));
        }
    }

    @Test
    void oldAttemptsGoAndSaySoAndCheckpointsThatCanBeResumedFromGoLast() throws IOException {
        TestJob succeeded = TestJob.command("succeeded", "echo", "ran");
        TestJob failed = TestJob.command("failed", "false");
        TestJob halfDone = TestJob.command("half-done", "true").across("host-1", "host-2");
        TestJob running = TestJob.held("running", 0);
        executor.run(succeeded);
        executor.run(failed);
        executor.run(halfDone);
        executor.assign(running.wanted());
        executor.printedPid(running);
        String pid = executor.log(running).strip();

        sweepIn(Duration.ofDays(13));
        assertThat(read(succeeded, 0)).isEqualTo("ran\n");
        sweepIn(Duration.ofDays(15));
        assertThat(read(succeeded, 0)).contains("has deleted this log");
        assertThat(executor.folder(succeeded)).doesNotExist();
        assertThat(executor.data().scratch("host-1", succeeded.id())).doesNotExist();
        assertThat(executor.data().checkpoints("succeeded")).exists();
        sweepIn(Duration.ofDays(31));
        assertThat(executor.data().checkpointRoot().toFile().list())
                .containsExactlyInAnyOrder(".storage", "failed", "half-done", "running");
        assertThat(read(running, 0)).isEqualTo(pid + "\n");

        Files.createDirectory(executor.data().checkpointRoot().resolve("not-wefts"));
        AssignmentSet set = executor.nextSet(running.wanted());
        executor.host()
                .offer(new AssignmentSet(
                        set.host(), set.journalId(), set.version(), set.attempts(), List.of("failed"), null));
        sweepIn(Duration.ofDays(181));
        assertThat(executor.data().checkpointRoot().toFile().list())
                .containsExactlyInAnyOrder(".storage", "failed", "running", "not-wefts");
        assertThat(executor.data().tombstones("host-1")).isNotEmptyDirectory();
        sweepIn(Duration.ofDays(366));
        assertThat(executor.data().tombstones("host-1")).isEmptyDirectory();
    }

    private void sweepIn(Duration time) throws IOException {
        var retention = new DiskCleaner.Retention(Duration.ofDays(14), Duration.ofDays(30), Duration.ofDays(180));
        var supervisor = new Supervisor(executor.data(), SMALL_LOGS, Map.of());
        try (DiskCleaner upkeep = new DiskCleaner(executor.data(), executor.hosts(), supervisor, retention)) {
            upkeep.sweep(Instant.now().plus(time));
            upkeep.sweepCheckpoints(Instant.now().plus(time));
        }
    }

    private Path log(TestJob job) {
        return executor.data().log("host-1", job.id());
    }

    private String read(TestJob job, long offset) throws IOException {
        var reply = new ByteArrayOutputStream();
        new LogRoute(executor.data(), executor.hosts()).copy("host-1", job.id(), offset, nextOffset::set, reply);
        return reply.toString(UTF_8);
    }

    private static long bytesOnDisk(Path file) throws IOException {
        Process du = new ProcessBuilder("du", "-B1", file.toString()).start();
        return Long.parseLong(new String(du.getInputStream().readAllBytes(), UTF_8).split("\t", -1)[0]);
    }
}
