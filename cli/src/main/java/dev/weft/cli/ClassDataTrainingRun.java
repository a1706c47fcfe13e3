package dev.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.weft.client.command.ClientCommand;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine;

/**
 * Runs the common short commands against a fake gateway. The launcher runs this once and has the JVM save the classes
 * that it loaded (class data sharing), which makes every later command start much faster.
 */
public final class ClassDataTrainingRun {
    private static final String JOB = """
            {"id": "job-1", "name": "rehearsal", "type": "training", "queue": "default", "labels": {"a": "b"},
             "command": ["true"], "env": {}, "secretEnv": {}, "mounts": [], "gpus": {"min": 1, "max": 2},
             "gpuIds": "uuid", "priority": 5, "class": "on_demand", "isolation": "shared", "timeLimit": "PT1H",
             "retries": 0, "features": {}, "after": [], "user": "admin", "pool": "default",
             "submittedAt": "2026-01-01T00:00:00Z",
             "state": "succeeded", "reason": {"code": "exited", "message": "it exited"},
             "estimate": {"p50GpuHours": 1.5, "p90GpuHours": 3, "basis": "type_default"},
             "attempts": [{"number": 1, "hosts": ["host-1"], "gpus": ["GPU-1"], "startedAt": "2026-01-01T00:00:01Z",
                           "endedAt": "2026-01-01T00:01:00Z", "exitCode": 0, "outcome": "succeeded", "telemetry": []}]}
            """;

    private ClassDataTrainingRun() {}

    /** The one argument is a scenario file to plan. */
    public static void main(String[] args) throws IOException {
        List<String> failed = runCommands(args[0]);
        failed.forEach(command -> System.err.println("failed: weft " + command));
        // The classes of a command that failed halfway are still worth saving.
        System.exit(0);
    }

    /** Returns the commands that failed. */
    static List<String> runCommands(String scenario) throws IOException {
        HttpServer gateway = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        gateway.createContext("/", ClassDataTrainingRun::answer);
        gateway.start();
        try {
            Map<String, String> environment = Map.of(
                    "WEFT_URL", "http://localhost:" + gateway.getAddress().getPort(), "WEFT_TOKEN", "rehearsal");
            return Stream.of(
                            List.of("submit", "--gpus", "2", "--time-limit", "1h", "true"),
                            List.of("jobs"),
                            List.of("jobs", "--json"),
                            List.of("show", "job-1"),
                            List.of("wait", "job-1"),
                            List.of("submit", "--help"),
                            List.of("plan", "--json", scenario))
                    .filter(command -> run(command, environment) != 0)
                    .map(command -> String.join(" ", command))
                    .toList();
        } finally {
            gateway.stop(0);
        }
    }

    private static int run(List<String> command, Map<String, String> environment) {
        CommandLine weft = Weft.commandLine().setOut(new PrintWriter(Writer.nullWriter()));
        if (requireNonNull(weft.getSubcommands().get(command.get(0))).getCommand() instanceof ClientCommand client) {
            client.useEnvironment(environment);
        }
        return weft.execute(command.toArray(String[]::new));
    }

    private static void answer(HttpExchange exchange) throws IOException {
        boolean list = exchange.getRequestMethod().equals("GET")
                && exchange.getRequestURI().getPath().equals("/v1/jobs");
        byte[] reply = (list ? "{\"items\": [" + JOB + "]}" : JOB).getBytes(UTF_8);
        try (exchange) {
            exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, reply.length);
            exchange.getResponseBody().write(reply);
        }
    }
}
