package dev.weft.executor.container.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.dockerjava.transport.DockerHttpClient.Request;
import com.github.dockerjava.transport.DockerHttpClient.Request.Method;
import dev.weft.contracts.json.Json;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A thread-safe client of one container engine on this machine. Paths have no API version, so the engine uses its own:
 * no single version is served by both the oldest supported Podman and the latest Docker.
 */
public final class Engine implements AutoCloseable {
    static final String LIBPOD = "/v4.0.0/libpod";

    private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(10);

    /** Some storage drivers copy or delete a whole image for each container. */
    private static final Duration CHANGE_TIMEOUT = Duration.ofMinutes(10);

    private final Path socket;
    private final EngineConnection connection;

    public Engine(Path socket) {
        this.socket = socket;
        this.connection = new EngineConnection(socket);
    }

    /** One entry in a list of containers. */
    public record Listed(String id, Map<String, String> labels) {}

    public Path socket() {
        return socket;
    }

    /**
     * Checks that the engine answers, and tells Docker from Podman by a header, because Podman's version call takes
     * seconds.
     */
    public Dialect ping() throws EngineException, InterruptedException {
        return connection.call(
                request(Method.GET, "/_ping").build(),
                QUERY_TIMEOUT,
                reply -> reply.getHeader("Libpod-Api-Version") == null ? Dialect.DOCKER : Dialect.PODMAN);
    }

    public Optional<Image> image(ImageName name) throws EngineException, InterruptedException {
        return getIfPresent("/images/" + name + "/json").map(Image::of);
    }

    /**
     * Returns the image's names as {@code REPOSITORY@DIGEST}, or none if the engine knows that it was built locally.
     */
    public List<ImageName> origins(Dialect dialect, Image image) throws EngineException, InterruptedException {
        return ImageOrigins.of(get((dialect == Dialect.PODMAN ? LIBPOD : "") + "/images/" + image.id() + "/json"));
    }

    /** Blocks until the image is there, or the thread is interrupted. */
    public void pull(ImageName name, @Nullable Credentials credentials, Consumer<String> onProgress)
            throws EngineException {
        Request.Builder request = request(
                Method.POST,
                "/images/create?fromImage=" + encode(name.repository()) + "&tag=" + encode(name.version()));
        if (credentials != null) {
            request.putHeader("X-Registry-Auth", credentials.header());
        }
        PullProgress progress = new PullProgress(name);
        onProgress.accept(progress.toString());
        connection.stream(request.build(), reply -> {
            BufferedReader lines = new BufferedReader(new InputStreamReader(reply.getBody(), UTF_8));
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                JsonNode event = Json.MAPPER.readTree(line);
                // A failed pull still has status 200, because the status was sent before the pull began.
                if (event.has("error") || event.has("errorDetail")) {
                    String message = event.at("/errorDetail/message")
                            .asString(event.path("error").asString(""));
                    throw new EngineException(HttpURLConnection.HTTP_INTERNAL_ERROR, message);
                }
                progress.add(event);
                onProgress.accept(progress.toString());
            }
            return progress;
        });
    }

    /** Returns the container's id. */
    public String create(Dialect dialect, ContainerPlan plan) throws EngineException, InterruptedException {
        return Json.MAPPER
                .readTree(post(dialect.createPath(plan), dialect.createBody(plan)))
                .path("Id")
                .asString();
    }

    /** Podman only: sets up the container's mounts and devices, and holds it before its first instruction. */
    public void prepare(String id) throws EngineException, InterruptedException {
        connection.call(
                request(Method.POST, LIBPOD + "/containers/" + id + "/init").build(), CHANGE_TIMEOUT);
    }

    /** How many of the container's mounts have a subpath. Docker before 26 ignores that field. */
    public long subpathCount(String id) throws EngineException, InterruptedException {
        return get("/containers/" + id + "/json")
                .at("/HostConfig/Mounts")
                .valueStream()
                .filter(mount ->
                        !mount.at("/VolumeOptions/Subpath").asString("").isEmpty())
                .count();
    }

    public void start(String id) throws EngineException, InterruptedException {
        connection.call(request(Method.POST, "/containers/" + id + "/start").build(), CHANGE_TIMEOUT);
    }

    /** Empty only if the engine answers that it has no such container. */
    public Optional<ContainerState> inspect(String id) throws EngineException, InterruptedException {
        return getIfPresent("/containers/" + id + "/json").map(ContainerState::of);
    }

    /** Sends a signal, named without {@code SIG}. */
    public void signal(String id, String signal) throws EngineException, InterruptedException {
        String path = "/containers/" + id + "/kill?signal=SIG" + encode(signal);
        connection.call(request(Method.POST, path).build(), QUERY_TIMEOUT);
    }

    /** Kills the container if it runs, and removes it with the volumes that its image declared. */
    public void remove(String idOrName) throws EngineException, InterruptedException {
        try {
            String path = "/containers/" + idOrName + "?force=true&v=true";
            connection.call(request(Method.DELETE, path).build(), CHANGE_TIMEOUT);
        } catch (EngineException failure) {
            if (!failure.isNotFound()) {
                throw failure;
            }
        }
    }

    public List<Listed> labelled(String label, String value) throws EngineException, InterruptedException {
        String filters = Json.write(Map.of("label", List.of(label + "=" + value)));
        List<Listed> found = new ArrayList<>();
        for (JsonNode container : get("/containers/json?all=true&filters=" + encode(filters))) {
            found.add(new Listed(container.path("Id").asString(), Image.strings(container.path("Labels"))));
        }
        return found;
    }

    /**
     * Passes the container's output from that second on to the sink. With {@code follow} it blocks until the container
     * ends.
     */
    public void logs(String id, long sinceEpochSecond, boolean follow, LogFrames.Sink sink) throws EngineException {
        String path = "/containers/" + id + "/logs?stdout=true&stderr=true&timestamps=true&follow=" + follow + "&since="
                + sinceEpochSecond;
        connection.stream(request(Method.GET, path).build(), reply -> {
            LogFrames.read(reply.getBody(), sink);
            return sink;
        });
    }

    /** Attaches to the container, and passes on how many bytes have come since, beginning with 0, until it ends. */
    public void countOutput(String id, LongConsumer onCount) throws EngineException {
        String path = "/containers/" + id + "/attach?stream=true&stdout=true&stderr=true";
        connection.stream(request(Method.POST, path).build(), reply -> {
            InputStream output = reply.getBody();
            byte[] piece = new byte[8192];
            long count = 0;
            for (int read = 0; read >= 0; read = output.read(piece)) {
                count += read;
                onCount.accept(count);
            }
            return count;
        });
    }

    @Override
    public void close() throws IOException {
        connection.close();
    }

    byte[] post(String path, Object body) throws EngineException, InterruptedException {
        Request request = request(Method.POST, path)
                .putHeader("Content-Type", "application/json")
                .body(new ByteArrayInputStream(Json.MAPPER.writeValueAsBytes(body)))
                .build();
        return connection.call(request, CHANGE_TIMEOUT);
    }

    JsonNode get(String path) throws EngineException, InterruptedException {
        return Json.MAPPER.readTree(connection.call(request(Method.GET, path).build(), QUERY_TIMEOUT));
    }

    private Optional<JsonNode> getIfPresent(String path) throws EngineException, InterruptedException {
        try {
            return Optional.of(get(path));
        } catch (EngineException failure) {
            if (failure.isNotFound()) {
                return Optional.empty();
            }
            throw failure;
        }
    }

    /** Connections are not reused, because one that an engine's restart has broken would fail the next request. */
    private static Request.Builder request(Method method, String path) {
        return Request.builder().method(method).path(path).putHeader("Connection", "close");
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8);
    }
}
