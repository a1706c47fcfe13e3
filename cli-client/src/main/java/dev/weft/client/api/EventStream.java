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
    /** Three of the server's heartbeats. */
    public static final Duration LONGEST_SILENCE = Duration.ofSeconds(30);

    private final BufferedReader lines;
    private final Runnable hangUp;
    private @Nullable String lastId;

    public EventStream(InputStream reply, Runnable hangUp) {
        lines = new BufferedReader(new InputStreamReader(reply, UTF_8));
        this.hangUp = hangUp;
    }

    /** Empty once the stream has ended or broken, or when a further silence could outlast {@code patience}. */
    public Optional<JsonNode> next(WaitBudget patience) {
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
                    if (data != null || (!isOpening && patience.left().compareTo(LONGEST_SILENCE) < 0)) {
                        return Optional.ofNullable(data);
                    }
                }
            }
            return Optional.empty();
        } catch (IOException | JacksonException broken) {
            return Optional.empty();
        }
    }

    /** Where the next connection should resume, once the server has said. */
    public Optional<String> lastId() {
        return Optional.ofNullable(lastId);
    }

    @Override
    public void close() {
        hangUp.run();
    }
}
