package dev.weft.executor;

import static dev.weft.executor.TestExecutor.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.disk.ExecutorFolders;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An executor in a JVM of its own, started as a background job under nohup would be, and then killed. */
class KilledExecutorTest {
    private static final int BURST = 7;
    private static final TestJob SURVIVOR = TestJob.command(
                    "survivor",
                    "sh",
                    "-c",
                    "echo \"$0 $WORD\"; grep SigIgn /proc/$$/status; until [ -e release ]; do sleep 0.02; done; exit 9",
                    "模型")
            .env("WORD", "é");

    @TempDir
    Path data;

    @Test
    void everyJobRunsExactlyOnceWhenTheExecutorsWholeGroupIsKilledAmidLaunches() throws Exception {
        ProcessBuilder builder = new ProcessBuilder(
                "setsid",
                "sh",
                "-c",
                "trap '' HUP INT QUIT; exec \"$@\"",
                "sh",
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                System.getProperty("java.class.path"),
                Doomed.class.getName(),
                data.toString());
        builder.environment().put("LC_ALL", "POSIX");
        Process doomed = builder.redirectError(Redirect.INHERIT).start();
        try {
            eventually(() -> Files.exists(new ExecutorFolders(data).attempt("host-1", quick(2).id())));
        } finally {
            new ProcessBuilder("bash", "-c", "kill -KILL -- -" + doomed.pid())
                    .start()
                    .waitFor();
            doomed.waitFor();
        }

        try (TestExecutor successor = new TestExecutor(data)) {
            for (int number = 1; number <= BURST; number++) {
                assertThat(successor.endOf(quick(number)).outcome()).isEqualTo(Outcome.SUCCEEDED);
                assertThat(successor.log(quick(number))).isEqualTo("ran\n");
            }
            successor.release(SURVIVOR);
            assertThat(successor.endOf(SURVIVOR).exitCode()).isEqualTo(9);
            assertThat(successor.log(SURVIVOR)).matches("模型 é\nSigIgn:.*0000000\n");
        }
    }

    private static TestJob quick(int number) {
        return TestJob.command("quick-" + number, "echo", "ran").on(number);
    }

    /** Returns at once, but the hosts' threads keep the JVM running until it is killed. */
    static final class Doomed {
        private Doomed() {}

        public static void main(String[] args) throws IOException {
            Stream<TestJob> jobs = Stream.concat(
                    Stream.of(SURVIVOR), IntStream.rangeClosed(1, BURST).mapToObj(KilledExecutorTest::quick));
            new TestExecutor(Path.of(args[0])).assign(jobs.map(TestJob::wanted).toArray(Assignment[]::new));
        }
    }
}
