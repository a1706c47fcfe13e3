package dev.weft.client.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.client.command.ScriptedStack;
import dev.weft.client.console.RootCommand;
import dev.weft.contracts.json.Json;
import java.time.ZoneId;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DrainCommandTest {
    private static final String EARLIER = "2030-01-01T00:00:00Z";
    private static final String LATER = "2030-01-02T00:00:00Z";

    @RegisterExtension
    final ScriptedStack stack = new ScriptedStack(() -> RootCommand.with(List.of(DrainCommand.class)));

    private static String order(String at) {
        return "{\"kind\":\"host_order\",\"pool\":\"p\",\"host\":\"h\",\"action\":\"drain\",\"at\":" + Json.write(at)
                + "}";
    }

    private static String host(String state, String drainAt, String... jobs) {
        return """
                {"name":"h","pool":"p","state":"%s","drainAt":%s,"drivers":[],"pretend":true,"gpus":[],"cpuJobs":%s}""".formatted(state, Json.write(drainAt), Json.write(jobs));
    }

    @Test
    void waitsThroughAnOutageAndSaysWhatIsLeft() {
        ScriptedStack.Run run = stack.replies(order(null))
                .replies(host("ready", null, "j1", "j2"))
                .replies(host("draining", EARLIER, "j1", "j2"))
                .refuses(503, "the allocator does not answer")
                .replies(host("draining", EARLIER, "j2"))
                .replies(host("drained", EARLIER))
                .weft("drain", "h", "--evict", "--wait");

        assertThat(stack.requests.get(0).body()).contains("\"evict\":true");
        assertThat(run.err()).containsSubsequence("it still has j1, j2\n", "it still has j2\n");
        assertThat(run.out()).isEqualTo("h is empty.\n");
        assertThat(run.exitCode()).isZero();
    }

    @Test
    void anEarlierDrainDoesNotCountForALaterOne() {
        ScriptedStack.Run run = stack.replies(order(LATER))
                .replies(host("drained", EARLIER))
                .replies(host("draining", LATER, "j1"))
                .weft("drain", "h", "--by", LATER, "--wait", "--timeout", "1");

        assertThat(run.exitCode()).isEqualTo(124);
        assertThat(run.err()).contains("timed out before h was drained");
        assertThat(run.out()).isEmpty();
    }

    @Test
    void failsIfTheHostIsResumed() {
        ScriptedStack.Run run = stack.replies(order(null))
                .replies(host("draining", EARLIER, "j1"))
                .replies(host("ready", null, "j1"))
                .weft("drain", "h", "--wait");

        assertThat(run.exitCode()).isOne();
        assertThat(run.err()).contains("h was put back in use");
    }

    @Test
    void aSilentHostIsNeverCalledEmpty() {
        ScriptedStack.Run run = stack.replies(order(null))
                .replies(host("unreachable", EARLIER))
                .replies(host("lost", EARLIER))
                .weft("drain", "h", "--wait");

        assertThat(run.exitCode()).isOne();
        assertThat(run.err()).containsSubsequence("it is unreachable", "h is lost");
    }

    @Test
    void aBadTimeoutDrainsNothing() {
        assertThat(stack.weft("drain", "h", "--timeout", "1m").err()).contains("--timeout needs --wait");
        assertThat(stack.weft("drain", "h", "--wait", "--timeout", "soon").exitCode())
                .isEqualTo(2);
        assertThat(stack.requests).isEmpty();
    }

    @Test
    void whatMayBeATimeOfDayOrMinutesDrainsNothing() {
        ScriptedStack.Run run = stack.weft("drain", "h", "--by", "22:00", "--evict");

        assertThat(run.err()).contains("ambiguous", "\"22:00 " + ZoneId.systemDefault() + "\"", "\"22m\"");
        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(stack.requests).isEmpty();
    }

    @Test
    void aDateAndTimeIsSentWithTheCallersZone() {
        stack.replies(order(LATER)).weft("drain", "h", "--by", "2030-01-02T07:00");

        assertThat(stack.requests.get(0).body()).contains("2030-01-02T07:00 " + ZoneId.systemDefault());
    }
}
