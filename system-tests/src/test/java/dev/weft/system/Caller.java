package dev.weft.system;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.weft.client.command.WeftClient;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import tools.jackson.databind.JsonNode;

/** A user of the API. */
record Caller(URI url, String token) {
    private static final HttpClient HTTP = HttpClient.newHttpClient();

    static ConditionFactory patiently() {
        return await().atMost(Jvm.PATIENCE).pollDelay(Duration.ZERO);
    }

    WeftClient client() {
        return new WeftClient(url, token);
    }

    /** Submits a shell script, with more fields given as names and values in turn. */
    String submit(String script, Object... fields) {
        Map<String, Object> job = new HashMap<>(Map.of("command", List.of("sh", "-c", script)));
        for (int i = 0; i < fields.length; i += 2) {
            job.put((String) fields[i], fields[i + 1]);
        }
        return client().submit(job).id();
    }

    /** A script that waits until the test creates the file, or deletes its folder. */
    static String until(Path gate) {
        // A user's job may run as another account.
        gate.getParent().toFile().setExecutable(true, false);
        return "while [ ! -e '%s' ] && [ -d '%s' ]; do sleep 0.1; done; ".formatted(gate, gate.getParent());
    }

    JobView awaitJob(String id, Predicate<JobView> condition) {
        JobView job = patiently().until(() -> client().get(id), now -> condition.test(now) || lacksSandbox(now));
        assumeFalse(lacksSandbox(job), "a user's job needs namespaces");
        return job;
    }

    /** Only a host that a test has joined to a pool of its own is without them on purpose. */
    private static boolean lacksSandbox(JobView job) {
        return job.pool().equals("default")
                && job.reason() != null
                && job.reason().message().contains("without a sandbox");
    }

    JobView awaitRunning(String id) {
        return awaitJob(id, job -> job.state() == JobState.RUNNING);
    }

    JobView awaitEnd(String id) {
        return awaitJob(id, job -> job.state().hasEnded());
    }

    /** Waits until the health has this HTTP status and holds the words, and returns it. */
    String awaitHealth(int status, String words) {
        return patiently()
                .until(
                        () -> get("/actuator/health"),
                        health -> health.statusCode() == status && health.body().contains(words))
                .body();
    }

    HttpResponse<String> get(String path) throws IOException, InterruptedException {
        return HTTP.send(request(path).build(), HttpResponse.BodyHandlers.ofString());
    }

    HttpResponse<String> post(String path, String body, String... headers) throws IOException, InterruptedException {
        HttpRequest.Builder request = request(path)
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .header("Content-Type", "application/json");
        for (int i = 0; i < headers.length; i += 2) {
            request.setHeader(headers[i], headers[i + 1]);
        }
        return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    /** With the content type that {@code curl -d} gives any body. */
    HttpResponse<String> send(String method, String path, String body) throws IOException, InterruptedException {
        return HTTP.send(
                request(path)
                        .header("Content-Type", "application/x-www-form-urlencoded")
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    HttpResponse<Stream<String>> lines(String path, String... headers) throws IOException, InterruptedException {
        HttpRequest.Builder request =
                headers.length == 0 ? request(path) : request(path).headers(headers);
        return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofLines());
    }

    static JsonNode json(HttpResponse<String> reply) {
        return Json.MAPPER.readTree(reply.body());
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(url.resolve(path))
                .timeout(Jvm.PATIENCE)
                .header("Authorization", "Bearer " + token);
    }
}
