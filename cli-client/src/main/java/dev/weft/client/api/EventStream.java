package dev.weft.client.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.json.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** One connection to {@code /v1/events}. */
public final class EventStream implements AutoCloseable {
    /** A connection is taken as dead after it has missed three of the server's heartbeats. */
    public static final Duration LONGEST_SILENCE = Duration.ofSeconds(30);

    private final BufferedReader lines;
    private final Runnable disconnect;
    private @Nullable String lastId;

    public EventStream(InputStream reply, Runnable disconnect) {
        lines = new BufferedReader(new InputStreamReader(reply, UTF_8));
        this.disconnect = disconnect;
    }

    /**
     * Returns the next event. Empty if the stream has ended or broken, or if too little of {@code budget} is left to
     * wait for another heartbeat.
     */
    public Optional<JsonNode> next(WaitBudget budget) {
        String id = lastId;
        JsonNode data = null;
        try {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.startsWith("id: ")) {
                    id = line.substring("id: ".length());
                } else if (line.startsWith("data: ")) {
                    data = Json.MAPPER.readTree(line.substring("data: ".length()));
                } else if (line.isEmpty()) {
                    boolean isOpening = lastId == null;
                    lastId = id;
                    if (data != null || (!isOpening && budget.left().compareTo(LONGEST_SILENCE) < 0)) {
                        return Optional.ofNullable(data);
                    }
                }
            }
            return Optional.empty();
        } catch (IOException | JacksonException broken) {
            return Optional.empty();
        }
    }

    /** The id after which the next connection should resume. Empty until the server has sent one. */
    public Optional<String> lastId() {
        return Optional.ofNullable(lastId);
    }

    @Override
    public void close() {
        disconnect.run();
    }
}
