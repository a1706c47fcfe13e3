package dev.weft.executor.container.engine;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * The parts of an image's configuration that affect its containers.
 *
 * @param variables the names of the variables that it sets
 * @param volumes the paths at which it declares volumes
 */
public record Image(String id, String workdir, List<String> variables, List<String> volumes) {
    static Image of(JsonNode inspected) {
        JsonNode config = inspected.path("Config");
        return new Image(
                inspected.path("Id").asString(),
                config.path("WorkingDir").asString(""),
                config.path("Env")
                        .valueStream()
                        .map(entry -> entry.asString().split("=", 2)[0])
                        .toList(),
                List.copyOf(config.path("Volumes").propertyNames()));
    }

    static Map<String, String> strings(JsonNode object) {
        Map<String, String> values = new LinkedHashMap<>();
        object.forEachEntry((name, value) -> values.put(name, value.asString("")));
        return values;
    }
}
