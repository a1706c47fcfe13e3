package dev.weft.executor.container.engine;

import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import tools.jackson.databind.JsonNode;

/** An engine's calls for running a command in a container, with the container's user, variables and workdir. */
public record EngineExecs(Engine engine) {
    /** Returns the exec's id. The variables, as NAME=VALUE, are added to the container's. */
    public String create(String container, List<String> command, List<String> variables, boolean terminal)
            throws EngineException, InterruptedException {
        Map<String, Object> exec = Map.of(
                "Cmd",
                command,
                "Env",
                variables,
                "Tty",
                terminal,
                "AttachStdin",
                true,
                "AttachStdout",
                true,
                "AttachStderr",
                true);
        return Json.MAPPER
                .readTree(engine.post("/containers/" + container + "/exec", exec))
                .path("Id")
                .asString();
    }

    public ExecStreams start(String id, boolean terminal) throws IOException {
        return new ExecStreams(engine.socket(), id, terminal);
    }

    public void resize(String id, int rows, int columns) throws EngineException, InterruptedException {
        engine.post("/exec/" + id + "/resize?h=" + rows + "&w=" + columns, Map.of());
    }

    /** Returns empty while the command is still running. */
    public OptionalInt exitCode(String id) throws EngineException, InterruptedException {
        JsonNode exec = engine.get("/exec/" + id + "/json");
        return exec.path("Running").asBoolean(false) || !exec.path("ExitCode").isInt()
                ? OptionalInt.empty()
                : OptionalInt.of(exec.path("ExitCode").asInt());
    }
}
