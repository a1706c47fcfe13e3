package dev.weft.client.jobs;

import static dev.weft.client.command.ScriptedStack.job;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.client.command.ScriptedStack;
import dev.weft.client.command.ScriptedStack.Request;
import dev.weft.client.command.ScriptedStack.Run;
import dev.weft.contracts.api.LogProtocol;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunCommandTest {
    @RegisterExtension
    final ScriptedStack stack = new ScriptedStack();

    @ParameterizedTest
    @CsvSource({"succeeded, 0, 0", "failed, 3, 3", "cancelled, 0, 1", "failed, null, 1"})
    void theExitCodeIsTheJobsOwnAndZeroOnlyForSuccess(String state, String jobsCode, int expected) {
        String ended = with(state, attempt(1, state, jobsCode));

        Run run = stack.replies(job("j1", "queued"))
                .replies(ended)
                .replies("hello\n")
                .replies(ended)
                .weft("run", "--gpus", "2", "python", "--gpus");

        assertThat(run.exitCode()).isEqualTo(expected);
        assertThat(run.out()).isEqualTo("hello\n");
        assertThat(stack.requests.get(0).body()).isEqualTo("{\"gpus\":2,\"command\":[\"python\",\"--gpus\"]}");
    }

    @Test
    void aRestartLosesNothingAndRepeatsNothing() {
        String running = with("running", attempt(1, null, "null"));
        String ended = with("succeeded", attempt(1, "failed", "1") + "," + attempt(2, "succeeded", "0"));
        stack.replies(job("j1", "queued")).replies(job("j1", "queued", "8 GPUs are busy"));
        stack.replies(running)
                .sendsPieces("6 1,6\none\ntw2 1,8\no")
                .refuses(503, "stopping")
                .refuses(503, "starting");
        stack.replies(ended)
                .sendsPieces("2 1,8\no\nend\n")
                .replies(ended)
                .replies(ended)
                .sendsPieces("6 2,6\nagain\nend\n")
                .replies(ended);

        Run run = stack.weft("run", "true");

        assertThat(run.out()).isEqualTo("one\ntwo\nagain\n");
        assertThat(stack.logPositions).containsExactly("start", "1,6", "start");
        assertThat(run.err()).containsOnlyOnce("8 GPUs are busy").containsOnlyOnce("Waiting up to 2m");
        assertThat(stack.requests).extracting(Request::line).contains("GET /v1/jobs/j1/logs?attempt=2&follow=true");
        assertThat(run.exitCode()).isZero();
    }

    @Test
    void aHostThatWasLostIsNotWaitedFor() {
        String ended = with("failed", attempt(1, "lost", "null"));

        Run run = stack.replies(job("j1", "queued"))
                .replies(ended)
                .refuses(503, "no answer")
                .replies(ended)
                .weft("run", "true");

        assertThat(run.err()).contains("lost with its host");
        assertThat(run.exitCode()).isEqualTo(1);
    }

    @Test
    void aUserWithTooManyLogsOpenWaitsForAPlaceEvenIfTheHostWasLost() {
        String ended = with("failed", attempt(1, "lost", "null"));
        stack.replies(job("j1", "queued")).replies(ended).throttles(LogProtocol.TOO_MANY_FOLLOWERS);
        stack.replies(ended).sendsPieces("3 1,3\nhi\nend\n").replies(ended);

        Run run = stack.weft("run", "true");

        assertThat(run.out()).isEqualTo("hi\n");
        assertThat(run.err()).containsOnlyOnce("too many logs");
    }

    private static String with(String state, String attempts) {
        return job("j1", state).replace("\"attempts\":[]", "\"attempts\":[" + attempts + "]");
    }

    private static String attempt(int number, String outcome, String exitCode) {
        return "{\"number\":%d,\"hosts\":[\"a\"],\"gpus\":[],\"telemetry\":[],\"exitCode\":%s%s}"
                .formatted(
                        number,
                        exitCode,
                        outcome == null ? "" : ",\"endedAt\":\"2026-01-01T00:00:00Z\",\"outcome\":\"" + outcome + "\"");
    }
}
