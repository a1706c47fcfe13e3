package dev.weft.client.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.json.Json;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ExportedVariablesTest {

    @RegisterExtension
    final ScriptedStack stack = new ScriptedStack().replies(ScriptedStack.job("j1", "queued"));

    @BeforeEach
    void activateAVenv() {
        stack.environment.putAll(Map.of(
                "PATH", "/nfs/venv/bin",
                "SEED", "1",
                "HOME", "/home/ann",
                "SSH_AUTH_SOCK", "/tmp/agent",
                "CUDA_VISIBLE_DEVICES", "0",
                "MASTER_PORT", "1",
                "BASH_FUNC_module%%", "() { :; }"));
    }

    @Test
    void allLeavesOutTheTokenAndWhatWouldBeWrongOnAHost() {
        assertThat(sent("--export", "ALL")).isEqualTo("{\"PATH\":\"/nfs/venv/bin\",\"SEED\":\"1\"}");
        assertThat(sent("--export", "ALL", "--image", "i")).isEqualTo("{\"SEED\":\"1\"}");
    }

    @Test
    void allLeavesOutAWeftTokenUnderAnyName() {
        String own = "a1".repeat(32);
        String pin = ".pin-" + "b2".repeat(32);
        var environment = Map.of(
                "WEFT_TOKEN", own + pin,
                "AUTH", "Bearer " + own,
                "AIRFLOW_CONN_WEFT", "https://:weft_" + "c3".repeat(32) + "@gateway",
                "OTHER_STACKS_ADMIN", "d4".repeat(32) + pin,
                "DATA_SHA256", "e5".repeat(32));

        assertThat(ExportedVariables.select("ALL", environment)).containsOnlyKeys("DATA_SHA256");
        assertThat(ExportedVariables.select("ALL,AUTH", environment)).containsOnlyKeys("DATA_SHA256", "AUTH");
    }

    @Test
    void aNameWinsOverAllAndTheJobsOwnOptionsWinOverBoth() {
        assertThat(sent("--export", "HOME,ALL", "--env", "SEED=2", "--secret-env", "PATH=s"))
                .isEqualTo("{\"SEED\":\"2\",\"HOME\":\"/home/ann\"}");
        assertThat(sent("--export", "PATH", "--image", "i")).isEqualTo("{\"PATH\":\"/nfs/venv/bin\"}");
    }

    @Test
    void aNameThatIsUnsetOrReservedIsRefused() {
        assertThat(stack.weft("submit", "--export", "SEDE", "true").err()).contains("SEDE is not set");
        assertThat(stack.weft("submit", "--export", "WEFT_TOKEN", "true").err()).contains("is set by Weft");
        assertThat(stack.requests).isEmpty();
    }

    private String sent(String... options) {
        var unused = stack.weft(Stream.of(Stream.of("submit"), Stream.of(options), Stream.of("true"))
                .flatMap(words -> words)
                .toArray(String[]::new));
        return Json.MAPPER.readTree(stack.requests.remove(0).body()).path("env").toString();
    }
}
