package dev.weft.executor.container.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.dockerjava.transport.DockerHttpClient;
import com.github.dockerjava.transport.DockerHttpClient.Request;
import com.github.dockerjava.transport.DockerHttpClient.Response;
import com.github.dockerjava.zerodep.ZerodepDockerHttpClient;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import tools.jackson.core.JacksonException;

/**
 * Sends requests to one engine's socket, using only docker-java's transport. Its command layer has no calls for
 * Podman's own API, treats a broken log stream as complete, and sends the host's saved credentials with every pull.
 */
final class EngineConnection implements AutoCloseable {
    /** Each running container holds one connection for its log. */
    private static final int MAX_CONNECTIONS = 4096;

    private static final int MAX_ERROR_BYTES = 4096;

    private final Path socket;
    private final DockerHttpClient http;
    private final ExecutorService calls;

    EngineConnection(Path socket) {
        this.socket = socket;
        this.http = new ZerodepDockerHttpClient.Builder()
                .dockerHost(URI.create("unix://" + socket.toUri().getRawPath()))
                .maxConnections(MAX_CONNECTIONS)
                .build();
        CustomizableThreadFactory threads = new CustomizableThreadFactory("weft-engine-");
        threads.setDaemon(true);
        this.calls = Executors.newCachedThreadPool(threads);
    }

    interface ReplyReader<T> {
        T read(Response reply) throws IOException, EngineException;
    }

    byte[] call(Request request, Duration limit) throws EngineException, InterruptedException {
        return call(request, limit, reply -> reply.getBody().readAllBytes());
    }

    /** A Unix socket has no read timeout, so the request runs on another thread, which is interrupted at the limit. */
    <T> T call(Request request, Duration limit, ReplyReader<T> reader) throws EngineException, InterruptedException {
        Future<T> reply = calls.submit(() -> stream(request, reader));
        try {
            return reply.get(limit.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException late) {
            throw noAnswer("no reply in " + limit.toSeconds() + " s");
        } catch (ExecutionException failure) {
            throw failure.getCause() instanceof EngineException known ? known : noAnswer(failure.toString());
        } finally {
            reply.cancel(true);
        }
    }

    /** Blocks for as long as the engine sends, or until the thread is interrupted. */
    <T> T stream(Request request, ReplyReader<T> reader) throws EngineException {
        try (Response response = http.execute(request)) {
            int status = response.getStatusCode();
            if (status >= HttpURLConnection.HTTP_BAD_REQUEST) {
                throw new EngineException(status, message(response.getBody()));
            }
            return reader.read(response);
        } catch (IOException | RuntimeException broken) {
            Throwable cause = broken.getCause() == null ? broken : broken.getCause();
            throw noAnswer(String.valueOf(cause.getMessage()));
        }
    }

    @Override
    public void close() throws IOException {
        calls.shutdownNow();
        http.close();
    }

    private EngineException noAnswer(String cause) {
        return EngineException.noAnswer("the container engine at " + socket + " does not answer (" + cause + ")");
    }

    private static String message(InputStream body) throws IOException {
        String text = new String(body.readNBytes(MAX_ERROR_BYTES), UTF_8).strip();
        try {
            return Json.MAPPER.readTree(text).path("message").asString(text);
        } catch (JacksonException plainText) {
            return text;
        }
    }
}
