package dev.weft.client.jobs;

import static dev.weft.client.command.ScriptedStack.job;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.ScriptedStack;
import dev.weft.client.command.ScriptedStack.Run;
import dev.weft.contracts.json.Json;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

class WaitCommandTest {
    @RegisterExtension
    final ScriptedStack stack = new ScriptedStack();

    @Test
    void itWaitsThroughARestartUntilTheJobSucceeds() {
        Run run = stack.replies(job("j1", "queued"))
                .hangsUp()
                .hangsUp()
                .refuses(503, "starting")
                .replies(job("j1", "running"))
                .replies(job("j1", "succeeded"))
                .weft("wait", "j1", "--json");

        assertThat(run.exitCode()).isZero();
        assertThat(run.out()).isEqualTo(job("j1", "succeeded") + "\n");
        assertThat(run.err()).containsOnlyOnce("does not answer");
    }

    @Test
    void itReadsTheJobOnceTheStreamIsOpenAndAgainAfterItsEndEvent() {
        String running = job("j1", "running");
        Run run = stack.replies(running)
                .replies(running)
                .replies(running)
                .replies(job("j1", "succeeded"))
                .streams("id: 4\n\nid: 6\n\nid: 7\nevent: job\ndata: {}\n\n")
                .weft("wait", "j1");

        assertThat(run.exitCode()).isZero();
        assertThat(stack.requests.subList(2, 5))
                .extracting(ScriptedStack.Request::line)
                .containsExactly(
                        "GET /v1/events?job=j1&state=succeeded%2Cfailed%2Ccancelled",
                        "GET /v1/jobs/j1", "GET /v1/jobs/j1");
    }

    @Test
    void jsonHoldsWarningsOnlyIfTheyAreAskedFor() {
        String events = """
                id: 5
                event: warning
                data: {"id":5,"warning":{"code":"deadline_at_risk"}}

                id: 6
                event: job
                data: {"id":6,"warning":null}

                """;

        assertThat(stack.streams(events)
                        .weft("events", "--limit", "1", "--json")
                        .out())
                .startsWith("{\"id\":6");
        assertThat(stack.streams(events)
                        .weft("events", "--limit", "1", "--json", "--warnings")
                        .out())
                .startsWith("{\"id\":5");
    }

    @Test
    void eventsResumeAfterTheLastWholeOne() {
        Run run = stack.streams("id: 4\n\nid: 5\nevent: job\ndata: {\"id\":5}\n\nid: 6\nevent: job\ndata: {\"i")
                .streams("id: 5\n\nid: 6\nevent: job\ndata: {\"id\":6}\n\n")
                .weft("events", "--label", "a=b", "--limit", "2", "--json");

        assertThat(run).isEqualTo(new Run(0, "{\"id\":5}\n{\"id\":6}\n", ""));
        assertThat(stack.requests.get(1).line()).isEqualTo("GET /v1/events?label=a%3Db&after=5");
    }

    @Test
    void oneFailureAmongSeveralJobsExitsOneAndSaysWhy() {
        Run run = stack.replies(job("j1", "failed", "exited with 3"))
                .replies(job("j2", "running"))
                .replies(job("j2", "succeeded"))
                .weft("wait", "j1", "j2");

        assertThat(run)
                .isEqualTo(new Run(
                        1,
                        "j1 (sft?[2J) failed: exited with 3\nj2 (sft?[2J) succeeded\n",
                        "weft: 1 of 2 jobs did not succeed\n"));
    }

    @Test
    @Timeout(50)
    void aBareTimeoutIsInSecondsAndHasItsOwnExitCode() {
        Run run = stack.replies(job("j1", "queued", "all hosts are full")).weft("wait", "j1", "--timeout", "1");

        assertThat(run.exitCode()).isEqualTo(124);
        assertThat(run.out()).contains("queued: all hosts are full");
    }

    @Test
    void aMistypedIdIsRefusedBeforeAnyJobIsAwaited() {
        Run run = stack.replies(job("j1", "running"))
                .refuses(404, "there is no job j9")
                .weft("wait", "j1", "j9");

        assertThat(run).isEqualTo(new Run(2, "", "weft: there is no job j9\n"));
    }

    @Test
    void anOutageIsNotWaitedOutForever() {
        stack.refuses(503, "admission is down");
        var watch = new JobEndWaiter(
                Endpoint.find(null, stack.environment), Duration.ofMillis(100), new PrintWriter(new StringWriter()));

        assertThatThrownBy(() -> watch.awaitEnd(
                        "j1", Json.MAPPER.readTree(job("j1", "running")), new WaitBudget(Duration.ofDays(1))))
                .hasMessage("admission is down");
    }
}
