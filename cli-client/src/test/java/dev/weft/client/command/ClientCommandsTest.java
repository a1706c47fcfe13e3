package dev.weft.client.command;

import static dev.weft.client.command.ScriptedStack.job;
import static dev.weft.client.command.ScriptedStack.page;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.client.command.ScriptedStack.Request;
import dev.weft.client.command.ScriptedStack.Run;
import dev.weft.client.console.CommandException;
import dev.weft.client.local.PrivateFiles;
import dev.weft.client.local.ProcessId;
import dev.weft.client.local.StackDataFolder;
import dev.weft.contracts.jobs.JobView;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClientCommandsTest {
    @RegisterExtension
    final ScriptedStack stack = new ScriptedStack();

    @Test
    void jobsFollowsPagesAndSaysWhenItCutTheList() {
        Run run = stack.replies(page("a&b", job("j3", "queued", "all hosts are full")))
                .replies(page("c", job("j2", "running")))
                .weft("jobs", "--state", "queued", "--state", "running", "--user", "a b", "--limit", "2");

        assertThat(stack.requests)
                .extracting(Request::line)
                .containsExactly(
                        "GET /v1/jobs?state=queued%2Crunning&user=a+b&limit=2",
                        "GET /v1/jobs?state=queued%2Crunning&user=a+b&limit=1&cursor=a%26b");
        assertThat(run.out())
                .hasLineCount(3)
                .containsPattern("j3 +sft\\?\\[2J +admin +queued +2-8 .* all hosts are full");
        assertThat(run.err()).contains("older jobs than the 2 shown");
    }

    @Test
    void jsonIsTheApisOwnWithFieldsThatThisVersionDoesNotKnow() {
        String jobs = page(null, job("j1", "queued"));
        stack.replies(jobs).replies(job("j1", "queued"));

        assertThat(stack.weft("jobs", "--json")).isEqualTo(new Run(0, jobs + "\n", ""));
        assertThat(stack.weft("show", "j1", "--json").out()).isEqualTo(job("j1", "queued") + "\n");
    }

    @Test
    void showSpellsOutTheJobAndItsAttempts() {
        String attempt = """
                "attempts":[{"number":1,"hosts":["h1"],"gpus":["GPU-a","GPU-b"],"exitCode":3,"outcome":"failed","telemetry":[]}]""";
        Run run = stack.replies(job("j1", "failed", "exited with 3").replace("\"attempts\":[]", attempt))
                .weft("show", "j1");

        assertThat(run.out().replaceAll(" +", " "))
                .contains(
                        "Name sft?[2J",
                        "Reason exited with 3",
                        "Command sh -c 'echo it'\\''s'",
                        "Time limit 1h30m",
                        "Estimate 8 GPU-hours, p90 16 (type_default)",
                        "Attempt 1 on h1",
                        "GPUs GPU-a GPU-b",
                        "Exit code 3");
    }

    @Test
    void logsAreCopiedByteForByte() {
        byte[] notText = {'a', (byte) 0xFF, 0, '\r'};
        var printed = new ByteArrayOutputStream();
        PrintStream terminal = System.out;
        System.setOut(new PrintStream(printed));
        try {
            stack.replies(job("j1", "running"))
                    .replies(200, notText)
                    .weft("logs", "j1", "-f", "--attempt", "2", "--host", "h1");
        } finally {
            System.setOut(terminal);
        }

        assertThat(printed.toByteArray()).isEqualTo(notText);
        assertThat(stack.requests.get(1).line()).isEqualTo("GET /v1/jobs/j1/logs?attempt=2&host=h1&follow=true");
    }

    @Test
    void logsSaysWhyAQueuedJobHasNoneAndNothingOfAJobThatRuns() {
        String queued = job("j1", "queued", "all hosts are full")
                .replace("\"expectedStart\":null", "\"expectedStart\":\"2026-06-15T12:00:00Z\"");
        stack.replies(queued).replies("").replies(job("j1", "running")).replies("");

        assertThat(stack.weft("logs", "-f", "j1").err())
                .startsWith("j1 (sft?[2J) queued: all hosts are full\nIt should start at 2026-06-1");
        assertThat(stack.weft("logs", "-f", "j1")).isEqualTo(new Run(0, "", ""));
    }

    @Test
    void aQueuedJobsLatestStartIsShownBesideItsExpectedOne() {
        Instant latest = Instant.parse("2026-06-15T14:00:00Z");
        String starts = "\"expectedStart\":\"2026-06-15T12:00:00Z\",\"latestStart\":\"" + latest + "\"";
        stack.replies(job("j1", "queued", "all hosts are full").replace("\"expectedStart\":null", starts));
        String likely = "90% likely by " + DisplayFormat.moment(latest);

        assertThat(stack.weft("show", "j1").out()).contains("Expected start", "Latest start", likely);
        assertThat(stack.weft("submit", "--dry-run", "true").out()).contains("latest start", likely);
        assertThat(stack.weft("logs", "j1").err()).contains("(" + likely + ").");
    }

    @Test
    void aServiceIsPutWithStrictOnlyIfThatWasGiven() {
        stack.replies("{\"revision\": 1}");

        stack.weft("service", "put", "chat", "--shortfall-budget", "0.5", "--", "serve");
        stack.weft("service", "put", "chat", "--strict", "--", "serve");
        stack.weft("service", "put", "chat", "--no-strict", "--", "serve");

        assertThat(stack.requests.get(0).body())
                .contains("\"shortfallBudget\":0.5")
                .doesNotContain("strict");
        assertThat(stack.requests.get(1).body()).contains("\"strict\":true").doesNotContain("shortfallBudget");
        assertThat(stack.requests.get(2).body()).contains("\"strict\":false");
    }

    @Test
    void aLocalStackThatDoesNotListenYetIsSaidToBeStarting(@TempDir Path data) throws IOException {
        var folder = new StackDataFolder(data);
        stack.stop();
        folder.recordRunning(new StackDataFolder.Running(stack.url(), ProcessId.current()));
        PrivateFiles.secret(folder.tokenFile());
        Run run = stack.weft("jobs", "--data", data.toString());

        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.err()).contains(data + " is starting").doesNotContain("WEFT_URL");
    }

    @Test
    void cancelGoesOnPastAMistypedId() {
        Run run = stack.refuses(404, "there is no job j9")
                .replies(job("j1", "stopping"))
                .weft("cancel", "j9", "../hosts", "j1");

        assertThat(run)
                .isEqualTo(new Run(
                        2,
                        "j1 (sft?[2J) stopping\n",
                        "weft: there is no job j9\nweft: \"../hosts\" is not a job's id\n"));
        assertThat(stack.requests)
                .extracting(Request::line)
                .containsExactly("POST /v1/jobs/j9/cancel", "POST /v1/jobs/j1/cancel");
    }

    @Test
    void hostsCountsHeldGpusAndShowsAnUnknownReadingAsUnknown() {
        stack.replies(page(null, """
                {"name":"h1","pool":"default","state":"ready","pretend":false,"gpus":[
                  {"index":0,"uuid":"GPU-a","model":"H100","healthy":true,"job":"j1","utilizationPercent":97},
                  {"index":1,"uuid":"GPU-b","model":"H100","healthy":false}]}"""));

        assertThat(stack.weft("hosts").out().replaceAll(" +", " ")).contains("h1 default ready H100 2 1 1 - - - j1");
        assertThat(stack.weft("hosts", "--gpus").out().replaceAll(" +", " "))
                .contains("h1 0 GPU-a H100 yes 97 - - - - j1", "h1 1 GPU-b H100 no - - - - -");
    }

    @Test
    void gridDrawsAPlannedReplicaAsItsService() {
        String grid = """
        {"pool":"a100","start":"2026-01-01T00:00:00Z","stepMinutes":60,"queued":0,"jobs":[],"claims":[],
         "hosts":[{"name":"h1","gpus":2,"state":"ready"}],"grid":[["chat.1-1",null],["chat.1-1","%s"]],
         "services":[{"name":"chat","gpusPerReplica":1,"strict":false,"demand":[1,2],"reserved":[1,2],
                      "replicas":[{"id":"chat.1-1","state":"ready","gpus":[0]}],
                      "planned":[{"id":"chat.0-1","gpus":[1],"start":"2026-01-01T01:00:00Z"}]}]}""";

        Run planned = stack.replies(grid.formatted("chat.0-1")).weft("grid");

        assertThat(planned.exitCode()).isZero();
        assertThat(planned.out())
                .isEqualTo(
                        stack.replies(grid.formatted("chat.1-1")).weft("grid").out());
    }

    @Test
    void gridNamesItsJobsClaimsAndSilentHosts() {
        Run run = stack.replies("""
                {"pool":"a100","start":"2026-01-01T00:00:00Z","stepMinutes":60,"queued":3,
                 "hosts":[{"name":"h1","gpus":2,"state":"ready"},{"name":"h2","gpus":1,"state":"unreachable"}],
                 "grid":[["j1",null,null],["j2","j2",null]],
                 "jobs":[{"id":"j1","name":"sft","priority":5,"running":true,"gpus":[0],
                          "start":"2026-01-01T00:00:00Z","end":"2026-01-01T01:00:00Z"},
                         {"id":"j2","name":"eval","priority":5,"running":false,"gpus":[0,1],
                          "start":"2026-01-01T01:00:00Z","end":"2026-01-01T02:00:00Z"}],
                 "services":[],"claims":[{"job":"j2","gpus":[0,1],"expectedStart":"2026-01-01T01:00:00Z"}]}""").weft("grid", "--pool", "a100");

        assertThat(stack.requests.get(0).line()).isEqualTo("GET /v1/grid?pool=a100");
        assertThat(run.out())
                .contains(
                        "Pool a100",
                        "j1 sft",
                        "j2 eval (planned)",
                        "Host h2 is unreachable.",
                        "Job j2 claims 2 of the GPUs",
                        "3 jobs are queued.");
    }

    @ParameterizedTest
    @ValueSource(strings = {"submit true", "jobs", "show j1", "logs j1", "wait j1", "cancel j1", "hosts", "grid"})
    void anUnreachableStackExitsOneWithAHint(String line) {
        stack.stop();
        Run run = stack.weft(line.split(" "));

        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.err()).hasLineCount(1).contains("cannot reach Weft at " + stack.url(), "weft up");
    }

    @ParameterizedTest
    @CsvSource({"200, <html>, 1", "200, {}, 1", "404, <html>, 2", "302, '', 2"})
    void aServerThatIsNotWeftGetsOneLine(int status, String body, int exitCode) {
        Run run = stack.replies(status, body.getBytes(UTF_8)).weft("jobs");

        assertThat(run.exitCode()).isEqualTo(exitCode);
        assertThat(run.err()).hasLineCount(1).contains("Weft's");
    }

    @ParameterizedTest
    @CsvSource({"WEFT_URL, localhost:1", "WEFT_URL, http://", "WEFT_URL, file:///tmp", "WEFT_TOKEN, ''"})
    void aBadVariableIsNamed(String name, String value) {
        stack.environment.put(name, value);
        Run run = stack.weft("jobs");

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.err()).contains(name + " must");
    }

    @Test
    void aNamedDataFolderWinsOverTheEnvironment(@TempDir Path idle) {
        assertThat(stack.weft("jobs", "--data", idle.toString()).err()).contains("no stack is running on " + idle);
        assertThat(stack.requests).isEmpty();
    }

    @Test
    void theJavaClientReadsRecordsAndSaysWhyACallFailed() {
        stack.replies(job("j2", "queued"))
                .replies(page("c", job("j2", "queued")))
                .replies(page(null, job("j1", "failed")))
                .refuses(401, "the token is not valid here");
        var client = new WeftClient(stack.url(), "t0ken");

        assertThat(client.submit(Map.of("command", List.of("true"))).id()).isEqualTo("j2");
        assertThat(client.list()).extracting(JobView::id).containsExactly("j2", "j1");
        assertThatThrownBy(() -> client.cancel("j1"))
                .isInstanceOf(CommandException.class)
                .hasMessage("the token is not valid here");
    }

    @Test
    void showPointsOutIdleGpusAndLeavesOutUnknownReadings() {
        String attempts = """
                "attempts":[{"number":1,"hosts":["h1"],"gpus":["GPU-a","GPU-b"],"checkpointInterval":"PT20M",
                 "saves":{"count":2,"lastAt":"2026-01-01T00:00:00Z","lastTook":"PT1.5S"},
                 "telemetry":[{"host":"h1","utilizationPercent":49,"peakMemoryMib":900,"idleGpus":["GPU-b"],"sharedWith":["j2"]}]}]""";

        Run run = stack.replies(job("j1", "running").replace("\"attempts\":[]", attempts))
                .weft("show", "j1");

        assertThat(run.out().replaceAll(" +", " "))
                .contains(
                        "Saves every 20m0s",
                        "Saves 2; the last took 1.5 s",
                        "Use on h1 49% busy now, at most 900 MiB\n",
                        "Idle on h1 GPU-b: held",
                        "Also on h1 j2");
    }

    @ParameterizedTest
    @CsvSource({
        "sumbit, there is no command 'sumbit'",
        "jbos, Did you mean 'weft jobs'?",
        "service lsit, Did you mean 'weft service list'?",
        "service put s python3 -m x, put -- before the program's name",
        "--json jobs, options go after its name",
        "show a b, is one argument too many"
    })
    void aMisplacedWordIsNamed(String words, String complaint) {
        Run run = stack.weft(words.split(" "));

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.err()).contains(complaint);
    }
}
