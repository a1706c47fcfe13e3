package dev.weft.client.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.weft.client.access.AuditCommand;
import dev.weft.client.access.SecretCommand;
import dev.weft.client.apply.ApplyCommand;
import dev.weft.client.console.RootCommand;
import dev.weft.client.fleet.GridCommand;
import dev.weft.client.fleet.HostsCommand;
import dev.weft.client.jobs.CancelCommand;
import dev.weft.client.jobs.EventsCommand;
import dev.weft.client.jobs.JobsCommand;
import dev.weft.client.jobs.LogsCommand;
import dev.weft.client.jobs.RunCommand;
import dev.weft.client.jobs.ShowCommand;
import dev.weft.client.jobs.SubmitCommand;
import dev.weft.client.jobs.WaitCommand;
import dev.weft.client.services.ServiceCommand;
import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.json.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import picocli.CommandLine;

/** An HTTP server that gives its scripted replies in turn, repeating the last, and the commands aimed at it. */
public final class ScriptedStack implements AfterEachCallback {
    public record Request(String line, String authorization, String key, String body) {}

    public record Run(int exitCode, String out, String err) {}

    public final List<Request> requests = new CopyOnWriteArrayList<>();
    public final List<String> logPositions = new CopyOnWriteArrayList<>();
    public final Map<String, String> environment = new HashMap<>();

    private final Queue<HttpHandler> script = new ConcurrentLinkedQueue<>();
    private final Queue<String> streams = new ConcurrentLinkedQueue<>();
    private final HttpServer server;
    private final Supplier<CommandLine> commandLine;

    /** With the client's own commands. */
    public ScriptedStack() {
        this(() -> RootCommand.with(List.of(
                SubmitCommand.class,
                RunCommand.class,
                ApplyCommand.class,
                JobsCommand.class,
                ShowCommand.class,
                LogsCommand.class,
                WaitCommand.class,
                CancelCommand.class,
                EventsCommand.class,
                HostsCommand.class,
                GridCommand.class,
                ServiceCommand.class,
                SecretCommand.class,
                AuditCommand.class)));
    }

    public ScriptedStack(Supplier<CommandLine> commandLine) {
        this.commandLine = commandLine;
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        server.createContext("/", this::answer);
        server.createContext("/v1/events", this::stream);
        server.start();
        environment.putAll(Map.of("WEFT_URL", url() + "/", "WEFT_TOKEN", "t0ken"));
    }

    public static String job(String id, String state) {
        return job(id, state, null);
    }

    public static String job(String id, String state, String reason) {
        return """
                {"id":"%s","name":"sft\\u001B[2J","type":"training","queue":"default","labels":{},\
                "command":["sh","-c","echo it's"],"workdir":null,"env":{},"gpus":{"min":2,"max":8},"gpuIds":"uuid",\
                "priority":5,"class":"on_demand","gpuHours":null,"timeLimit":"PT1H30M","features":{},"user":"admin",\
                "secretEnv":{},"mounts":[],"after":[],"isolation":"shared","retries":0,\
                "pool":"default","submittedAt":"2026-01-01T00:00:00Z","state":"%s","reason":%s,"expectedStart":null,\
                "estimate":{"p50GpuHours":8.0,"p90GpuHours":16.0,"basis":"type_default"},"attempts":[],"newer":1}""".formatted(id, state, reason == null ? null : Json.write(Map.of("code", "why", "message", reason)));
    }

    public static String page(String next, String... items) {
        return "{\"items\":[" + String.join(",", items) + "],\"next\":" + Json.write(next) + "}";
    }

    public URI url() {
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    }

    public ScriptedStack replies(String json) {
        return replies(200, json.getBytes(UTF_8));
    }

    public ScriptedStack replies(int status, byte[] body) {
        script.add(exchange -> {
            exchange.sendResponseHeaders(status, 0);
            exchange.getResponseBody().write(body);
        });
        return this;
    }

    /** A log in the pieces of {@link LogProtocol}. */
    public ScriptedStack sendsPieces(String pieces) {
        script.add(exchange -> {
            logPositions.add(exchange.getRequestHeaders().getFirst(LogProtocol.FROM_HEADER));
            exchange.getResponseHeaders().set("Content-Type", LogProtocol.CONTENT_TYPE);
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(pieces.getBytes(UTF_8));
        });
        return this;
    }

    public ScriptedStack refuses(int status, String detail) {
        return replies(status, Json.MAPPER.writeValueAsBytes(Map.of("status", status, "detail", detail)));
    }

    public ScriptedStack throttles(String code) {
        return replies(429, Json.MAPPER.writeValueAsBytes(Map.of("code", code, "detail", "too many")));
    }

    /** The whole of the next stream of events. Without one, the route is at its limit. */
    public ScriptedStack streams(String events) {
        streams.add(events);
        return this;
    }

    private void stream(HttpExchange exchange) throws IOException {
        String events = streams.poll();
        exchange.sendResponseHeaders(events == null ? 429 : 200, 0);
        if (events != null) {
            requests.add(new Request("GET " + exchange.getRequestURI(), null, null, ""));
            exchange.getResponseBody().write(events.getBytes(UTF_8));
        }
        exchange.close();
    }

    public ScriptedStack hangsUp() {
        script.add(exchange -> {
            throw new IOException("hanging up");
        });
        return this;
    }

    public Run weft(String... args) {
        var out = new StringWriter();
        var err = new StringWriter();
        CommandLine weft = commandLine.get().setOut(new PrintWriter(out)).setErr(new PrintWriter(err));
        var raw = new ByteArrayOutputStream();
        aim(weft, new PrintStream(raw));
        int exitCode = weft.execute(args);
        return new Run(exitCode, out + raw.toString(UTF_8), err.toString());
    }

    private void aim(CommandLine command, PrintStream raw) {
        if (command.getCommand() instanceof ClientCommand client) {
            client.useEnvironment(environment);
            client.rawOut = raw;
            client.rawIn = InputStream.nullInputStream();
        }
        command.getSubcommands().values().forEach(child -> aim(child, raw));
    }

    public void stop() {
        server.stop(0);
    }

    @Override
    public void afterEach(ExtensionContext test) {
        stop();
    }

    private void answer(HttpExchange exchange) throws IOException {
        requests.add(new Request(
                exchange.getRequestMethod() + " " + exchange.getRequestURI(),
                exchange.getRequestHeaders().getFirst("Authorization"),
                exchange.getRequestHeaders().getFirst(Names.IDEMPOTENCY_HEADER),
                new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
        (script.size() > 1 ? script.remove() : script.element()).handle(exchange);
        exchange.close();
    }
}
