package dev.weft.system;

import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.client.console.Text;
import dev.weft.contracts.jobs.JobState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The manual's examples, and the commands that depend on signals and terminals, as a shell runs them. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class CommandsIT {
    @TempDir
    Path folder;

    private final LocalStack stack;
    private final Caller admin;

    CommandsIT(LocalStack stack) {
        this.stack = stack;
        this.admin = stack.admin();
    }

    /** The shared stack is itself started by {@code up} and stopped by {@code down}, so here they do nothing. */
    @BeforeEach
    void makeACheckout() throws IOException {
        String jvm = Jvm.command(LocalStack.JAR).stream().map(Text::shellWord).collect(Collectors.joining(" "));
        Path weft = Files.writeString(
                folder.resolve("weft"), "#!/bin/sh\ncase $1 in up | down) exit ;; esac\nexec " + jvm + " \"$@\"\n");
        Files.setPosixFilePermissions(weft, PosixFilePermissions.fromString("rwx------"));
        Files.createSymbolicLink(folder.resolve("examples"), Jvm.ROOT.resolve("examples"));
    }

    @Test
    void theReadmesExamplesRun() throws IOException {
        assertThat(runExamplesOf("README.md")).contains("running on 0,1\n");
    }

    @Test
    void theExamplesOfTheCommandsPageRun() throws Exception {
        assertThat(runExamplesOf("docs/commands.md"))
                .contains("done\n", "trained on 2 GPUs\n", "\nexit code 3\n", "1 GPU for sleep");

        List<String> applied = admin.client().list().stream()
                .filter(job -> job.spec().queue().equals("research"))
                .map(job -> job.id())
                .toList();
        assertThat(applied).hasSize(2).allMatch(id -> admin.awaitEnd(id).state() == JobState.SUCCEEDED);
        assertThat(admin.client().logs(applied.get(0))).isEqualTo("evaluating version 3.10 for NO\n");
        assertThat(admin.send("DELETE", "/v1/queues/research", "").statusCode()).isEqualTo(204);
    }

    @Test
    void theExamplesOfReplayRun() throws IOException {
        assertThat(runExamplesOf("docs/replay.md")).contains("meanDelayHours", "SHORTFALL");
        assertThat(folder.resolve("report.html")).content().contains("<svg");
        assertThat(folder.resolve("schedule.csv")).content().startsWith("owner,start_s,end_s,gpus");
    }

    @Test
    void interruptingRunCancelsItsJob() throws Exception {
        Jvm run = stack.weft("run", "sh", "-c", "echo begun; " + until(folder.resolve("never")));
        String id = run.awaitOutput("Submitted (\\S+)\\.");
        run.awaitOutput("begun\n");

        // A test that runs in the background has SIGINT ignored, and the JVM treats the two alike.
        run.signal("TERM");

        assertThat(run.awaitExit()).isEqualTo(143);
        assertThat(run.said()).contains("Cancelled " + id);
        assertThat(admin.awaitEnd(id).state()).isEqualTo(JobState.CANCELLED);
    }

    @Test
    void execGivesATerminalToOneWhoHasOneAndPutsItBack() throws IOException {
        String id = admin.submit(until(folder.resolve("never")));
        Files.writeString(folder.resolve("visit"), """
                stty rows 30 cols 100
                before=$(stty -g)
                ./weft exec %s -- sh -c 'stty size; echo "$WEFT_JOB_ID"; exit 5'
                echo "code $?"
                [ "$(stty -g)" = "$before" ] && echo restored
                """.formatted(id));

        assertThat(shell("script -qec 'sh visit' /dev/null")).contains("30 100\r\n" + id + "\r\ncode 5\r\nrestored");
    }

    /** A block that needs any other program, or names an address, is only parsed, by {@link ManualTest}. */
    private String runExamplesOf(String page) throws IOException {
        return shell(Manual.blocks(Jvm.ROOT.resolve(page)).stream()
                .filter(block ->
                        block.lines().allMatch(line -> line.matches("(\\w+=\\$\\(|source <\\()?\\./weft (?!.*://).*")))
                .collect(Collectors.joining()));
    }

    private String shell(String script) throws IOException {
        Jvm bash = Jvm.run(
                List.of("bash", "-ec", script),
                folder,
                Map.of("WEFT_DATA", stack.folder().resolve("data").toString()));
        assertThat(bash.awaitExit()).as(bash::said).isZero();
        return bash.said();
    }
}
