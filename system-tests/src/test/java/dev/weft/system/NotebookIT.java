package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** A real JupyterLab, started and reached as docs/notebooks.md says. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class NotebookIT {

    private final HttpClient browser = HttpClient.newHttpClient();

    @Test
    void jupyterLabLoadsItsPageAndRunsACellThroughTheTunnel(LocalStack stack, @TempDir Path home) throws Exception {
        Optional<Path> jupyter = Stream.of(System.getenv("PATH").split(":", -1))
                .map(folder -> Path.of(folder, "jupyter-lab"))
                .filter(Files::isExecutable)
                .findFirst();
        assumeTrue(jupyter.isPresent(), "needs JupyterLab");
        Caller owner = stack.admin();
        // It is an admin's job, since another user may not be able to read the tests' JupyterLab.
        Jvm submit = stack.weft(
                "submit",
                "--ports",
                "8888",
                "--env",
                "HOME=" + home,
                jupyter.get().toString(),
                "--no-browser",
                "--allow-root");
        String id = Python.succeed(submit)
                .lines()
                .filter(line -> line.matches("\\S+"))
                .findFirst()
                .orElseThrow();

        try (var forward = ForwardedPort.start(home, owner, id, "8888")) {
            owner.awaitRunning(id);
            Matcher token = patiently()
                    .until(
                            () -> Pattern.compile("\\?token=\\w+")
                                    .matcher(owner.get("/v1/jobs/" + id + "/logs")
                                            .body()),
                            Matcher::find);
            String query = token.group();
            String server = "127.0.0.1:" + forward.number();

            String page = call("GET", "http://" + server + "/lab" + query);
            Matcher script = Pattern.compile("src=\"(/static/lab/main[^\"]+)\"").matcher(page);
            assertThat(script.find()).as(page).isTrue();
            assertThat(call("GET", "http://" + server + script.group(1))).contains("jupyterlab");

            String kernel = Json.MAPPER
                    .readTree(call("POST", "http://" + server + "/api/kernels" + query))
                    .path("id")
                    .asString();
            var printed = new CompletableFuture<String>();
            WebSocket channels = browser.newWebSocketBuilder()
                    .buildAsync(
                            URI.create("ws://" + server + "/api/kernels/" + kernel + "/channels" + query),
                            new FirstPrint(printed))
                    .get();
            channels.sendText(execute("import os; print(6 * 7, os.environ['WEFT_JOB_ID'], end='')"), true)
                    .get();
            assertThat(printed).succeedsWithin(Jvm.PATIENCE).isEqualTo("42 " + id);

            owner.client().cancel(id);
            assertThat(forward.command().awaitExit())
                    .as(forward.command().said())
                    .isZero();
        }
    }

    private String call(String method, String url) throws IOException, InterruptedException {
        HttpResponse<String> reply = browser.send(
                HttpRequest.newBuilder(URI.create(url))
                        .version(HttpClient.Version.HTTP_1_1)
                        .timeout(Jvm.PATIENCE)
                        .method(method, HttpRequest.BodyPublishers.noBody())
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        assertThat(reply.statusCode()).as(reply.body()).isBetween(200, 201);
        return reply.body();
    }

    private static String execute(String code) {
        return """
                {"channel": "shell", "parent_header": {}, "metadata": {}, "content": {"code": %s, "silent": false},
                 "header": {"msg_id": "1", "msg_type": "execute_request", "session": "s", "username": "", "version": "5.3"}}""".formatted(Json.write(code));
    }

    private static final class FirstPrint implements WebSocket.Listener {

        private final CompletableFuture<String> printed;
        private final StringBuilder message = new StringBuilder();

        FirstPrint(CompletableFuture<String> printed) {
            this.printed = printed;
        }

        @Override
        public CompletionStage<?> onText(WebSocket socket, CharSequence part, boolean last) {
            message.append(part);
            if (last) {
                JsonNode whole = Json.MAPPER.readTree(message.toString());
                message.setLength(0);
                if (whole.path("msg_type").asString("").equals("stream")) {
                    printed.complete(whole.at("/content/text").asString());
                }
            }
            socket.request(1);
            return CompletableFuture.completedFuture(null);
        }
    }
}
