package dev.weft.system;

import static dev.weft.system.Python.succeed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The Python package's callbacks, on the real libraries of Hugging Face and Lightning. */
@Tag("slow")
class TrainerCallbacksIT {
    private static final Path PYTHON = Path.of(
            System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache"),
            "weft-tools/trainers/bin/python");

    private static final Map<String, String> ENVIRONMENT = Map.of(
            "PYTHONPATH", Jvm.ROOT.resolve("clients/python/src").toString(),
            "PYTHONDONTWRITEBYTECODE", "1",
            "HF_HUB_OFFLINE", "1",
            "OMP_NUM_THREADS", "1");

    private static final Pattern WEIGHTS = Pattern.compile("weights \\w{64}");

    /** One process runs both examples, since importing the libraries takes longer than the training. */
    private static final String RUN_EACH = """
            import runpy, sys
            examples, sys.argv[1:] = sys.argv[1:], []
            for example in examples:
                runpy.run_path(example)
            """;

    @TempDir
    Path folder;

    @BeforeAll
    static void needsTheLibraries() {
        assumeTrue(Files.isExecutable(PYTHON), "needs the environment that .ci/run makes in weft-tools/trainers");
    }

    @Test
    void stoppedTrainingsResumeExactlyWithEveryKindOfLoaderAndWithTwoRanks() throws IOException {
        Jvm tests = python(Jvm.ROOT
                .resolve("clients/python/tests/trainers/test_callbacks.py")
                .toString());
        try {
            Caller.patiently()
                    .atMost(Duration.ofMinutes(10))
                    .until(() -> !tests.process().isAlive());
            assertThat(succeed(tests)).containsPattern("Ran [1-9]\\d* tests");
        } finally {
            tests.kill();
        }
    }

    /** Nested, so that the shared stack is not held while the test above runs. */
    @Nested
    @ExtendWith(SharedStack.class)
    class OnAStack {
        @Test
        void preemptedExamplesEndWithTheWeightsOfUnbrokenOnes(Caller admin) {
            String huggingFace =
                    Jvm.ROOT.resolve("examples/pytorch/train_huggingface.py").toString();
            String lightning =
                    Jvm.ROOT.resolve("examples/pytorch/train_lightning.py").toString();
            // A job too, since a variable of this process such as OPENBLAS_CORETYPE would change the last bits.
            List<String> command = List.of(PYTHON.toString(), "-c", RUN_EACH, huggingFace, lightning);
            String reference = admin.client()
                    .submit(Map.of("command", command, "gpus", 8, "env", ENVIRONMENT))
                    .id();
            admin.awaitEnd(reference);
            List<String> unbroken = weights(admin.client().logs(reference));
            assertThat(unbroken).as(admin.client().logs(reference)).hasSize(2);

            List<String> jobs = List.of(submitSpot(admin, huggingFace), submitSpot(admin, lightning));
            for (String id : jobs) {
                admin.awaitJob(
                        id,
                        job -> job.state().hasEnded()
                                || hasTrained(admin.client().logs(id)));
            }
            admin.submit("true", "gpus", 16, "priority", 10);

            for (int i = 0; i < jobs.size(); i++) {
                List<Attempt> attempts = admin.awaitEnd(jobs.get(i)).attempts();
                String log = admin.client().logs(jobs.get(i));
                assertThat(attempts)
                        .as(log)
                        .extracting(Attempt::outcome)
                        .containsExactly(Outcome.PREEMPTED, Outcome.SUCCEEDED);
                assertThat(log).containsPattern("weft: resuming at step [1-9]").doesNotContain("weft: warning");
                assertThat(weights(log)).as(log).containsExactly(unbroken.get(i));
            }
        }
    }

    /** Only the first attempt is slow, so that it is still training when the urgent job comes. */
    private static String submitSpot(Caller admin, String example) {
        return admin.submit(
                "exec '%s' '%s' --pause=$((WEFT_ATTEMPT == 1))".formatted(PYTHON, example),
                "gpus",
                8,
                "env",
                ENVIRONMENT,
                "priority",
                1,
                "class",
                "spot",
                "checkpoint",
                Map.of("mode", "cooperative"));
    }

    private static boolean hasTrained(String log) {
        return log.contains("'loss':") || log.contains("step 5: loss");
    }

    private static List<String> weights(String output) {
        return WEIGHTS.matcher(output).results().map(MatchResult::group).toList();
    }

    private Jvm python(String... arguments) throws IOException {
        var command = new ArrayList<>(List.of(PYTHON.toString()));
        command.addAll(List.of(arguments));
        return Jvm.run(command, folder, ENVIRONMENT);
    }
}
