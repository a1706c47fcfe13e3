package dev.weft.executor.container.engine;

import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A container's state, as its engine reports it.
 *
 * @param pid the host's pid of its init process
 * @param requestedGpus the GPUs in the device requests that the engine has stored
 */
public record ContainerState(
        Phase phase,
        long pid,
        int exitCode,
        boolean outOfMemory,
        @Nullable Instant startedAt,
        @Nullable Instant finishedAt,
        List<String> requestedGpus,
        boolean hostNetwork) {
    public enum Phase {
        CREATED,
        /** Running, paused, stopping, or any other state that is not known to be final. */
        ALIVE,
        EXITED
    }

    static ContainerState of(JsonNode inspected) {
        JsonNode state = inspected.path("State");
        Phase phase = switch (state.path("Status").asString("")) {
            case "created", "configured", "initialized" -> Phase.CREATED;
            case "exited", "stopped", "dead" -> Phase.EXITED;
            default -> Phase.ALIVE;
        };
        return new ContainerState(
                phase,
                state.path("Pid").asLong(0),
                state.path("ExitCode").asInt(-1),
                state.path("OOMKilled").asBoolean(false),
                time(state.path("StartedAt")),
                time(state.path("FinishedAt")),
                inspected
                        .at("/HostConfig/DeviceRequests")
                        .valueStream()
                        .flatMap(request -> request.path("DeviceIDs").valueStream())
                        .map(JsonNode::asString)
                        .toList(),
                inspected.at("/HostConfig/NetworkMode").asString("").equals("host"));
    }

    /** Engines give the year 1 for an event that has not happened yet. */
    private static @Nullable Instant time(JsonNode field) {
        String text = field.asString("");
        return text.isEmpty() || text.startsWith("0001-")
                ? null
                : OffsetDateTime.parse(text).toInstant();
    }
}
