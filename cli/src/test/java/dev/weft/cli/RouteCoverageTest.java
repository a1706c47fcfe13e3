package dev.weft.cli;

import static dev.weft.client.command.ScriptedStack.job;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.ScriptedStack;
import dev.weft.gateway.description.ApiDocument;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.util.AntPathMatcher;

/** Every operation of the OpenAPI document is called by some command. */
class RouteCoverageTest {
    private static final List<String> COMMANDS = List.of(
            "submit true",
            "jobs",
            "jobs --arrays",
            "show j1",
            "logs j1",
            "cancel j1",
            "cancel --label a=b",
            "priority j1 7",
            "update j1 --priority 7",
            "exec j1 --no-terminal",
            "bundle list",
            "bundle delete " + "0".repeat(64),
            "hosts",
            "hosts h",
            "drain h",
            "resume h",
            "confirm-restore",
            "forget h",
            "grid",
            "forecasts",
            "usage",
            "audit",
            "service put s true",
            "service list",
            "service show s",
            "service logs s",
            "service rollback s",
            "service delete s",
            "traffic s --requests 1 --span 1s",
            "queue put q",
            "queue show q",
            "queue delete q",
            "queue webhook-secret q",
            "queue webhook-secret q --rotate",
            "pool put p",
            "pool show p",
            "pool delete p",
            "token create u",
            "token list",
            "token revoke t",
            "secret put s --file FILE",
            "secret list",
            "secret delete s");

    /** It passes for a job, an empty page, a session, a session's last output, a new bundle and a file. */
    private static final String ANY_REPLY = job("j1", "running")
            .replace(
                    "\"newer\":1",
                    "\"items\":[],\"host\":\"h\",\"stdout\":\"\",\"stderr\":\"\",\"exitCode\":0,\"next\":1,"
                            + "\"size\":1,\"received\":0,\"attempt\":1,"
                            + "\"file\":{\"type\":\"file\",\"size\":1,\"executable\":false}");

    @RegisterExtension
    final ScriptedStack stack = new ScriptedStack(Weft::commandLine);

    @Test
    void everyRouteHasACommand(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("secret"), "value");
        stack.replies(ANY_REPLY);
        COMMANDS.forEach(
                command -> stack.weft(command.replace("FILE", file.toString()).split(" ")));

        stack.weft("upload", folder.toString());
        stack.weft("cp", "j1:a", folder.toString());
        // It opens one tunnel after another until the job has ended, which every reply but the next one says.
        stack.replies(ANY_REPLY.replace("running", "succeeded")).weft("port-forward", "j1", "0:8888");
        // It listens again when this stream ends, and is then refused.
        stack.streams("").weft("events");

        List<String> routes = routes();
        assertThat(routes).contains("POST /v1/jobs", "DELETE /v1/secrets/{name}");
        // Exec's input is sent on a thread that may outlive the command.
        var budget = new WaitBudget(Duration.ofSeconds(30));
        while (!routes.stream().allMatch(this::wasCalled) && !budget.isSpent()) {
            budget.pause();
        }
        assertThat(routes).allMatch(this::wasCalled, "called by a command");
    }

    private boolean wasCalled(String route) {
        return stack.requests.stream()
                .anyMatch(request ->
                        new AntPathMatcher().match(route, request.line().replaceFirst("\\?.*", "")));
    }

    /** The proxy is left out: it is a service's own API, for that service's clients. */
    private static List<String> routes() {
        return ApiDocument.routes().stream()
                .map(route -> route.method() + " " + route.path())
                .filter(route -> !route.contains("/proxy/"))
                .toList();
    }
}
