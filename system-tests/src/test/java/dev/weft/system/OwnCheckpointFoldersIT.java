package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.Outcome;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two joined executors on default settings, so that each has a checkpoint folder of its own. */
@Tag("slow")
class OwnCheckpointFoldersIT {
    private static final List<String> HOSTS = List.of("a", "b");

    /** Saves when asked, and ends at once if it finds what it saved. */
    static final String RESUMES = """
        cat "$WEFT_CHECKPOINT_DIR/state" 2>/dev/null && exit
        while sleep 0.1; do
          if [ -e "$WEFT_CHECKPOINT_REQUEST" ]; then echo resumed > "$WEFT_CHECKPOINT_DIR/state"; rm "$WEFT_CHECKPOINT_REQUEST"; fi
        done""";

    @Test
    void aStoppedJobWaitsForTheHostThatHasItsCheckpointWhileOtherJobsRun(@TempDir Path folder) throws Exception {
        List<Jvm> executors = new ArrayList<>();
        try (var stack = new LocalStack(folder)) {
            Caller admin = stack.upWith("--no-hosts", "--listen", "127.0.0.1", "--port", "0");
            try {
                for (String host : HOSTS) {
                    String join =
                            "executor --join %s --token-file data/admin.token --allow-processes --gpus 1 --name %s --data %s";
                    executors.add(
                            stack.run(join.formatted(admin.url(), host, host).split(" ", -1)));
                }
                executors.forEach(executor -> executor.awaitOutput("Joined"));
                patiently().until(() -> admin.client().hosts().size() == HOSTS.size());
                stopAndResume(admin);
            } finally {
                for (String host : HOSTS) {
                    stack.run("down", "--data", host).awaitExit();
                }
                executors.forEach(Jvm::kill);
            }
        }
    }

    private static void stopAndResume(Caller admin) throws Exception {
        String id = admin.submit(RESUMES, "class", "spot", "checkpoint", Map.of("mode", "cooperative"));
        String home = admin.awaitRunning(id).attempts().get(0).hosts().get(0);
        admin.send("POST", "/v1/hosts/" + home + "/drain", "{}");

        JobView waiting = admin.awaitJob(
                id,
                job -> job.attempts().size() > 1
                        || (job.reason() != null && job.reason().code().equals("checkpoint_hosts")));
        assertThat(waiting.attempts()).hasSize(1);
        assertThat(waiting.reason().message()).contains("only on " + home, "is drained");
        assertThat(admin.awaitEnd(admin.submit("true")).attempts())
                .extracting(Attempt::outcome)
                .containsExactly(Outcome.SUCCEEDED);

        admin.send("POST", "/v1/hosts/" + home + "/resume", "");
        assertThat(admin.awaitEnd(id).attempts())
                .allSatisfy(attempt -> assertThat(attempt.hosts()).containsExactly(home))
                .extracting(Attempt::outcome)
                .containsExactly(Outcome.PREEMPTED, Outcome.SUCCEEDED);
        assertThat(admin.client().logs(id)).isEqualTo("resumed\n");
    }
}
