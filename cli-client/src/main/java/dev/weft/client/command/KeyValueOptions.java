package dev.weft.client.command;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.contracts.json.Json;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Lays options over the objects of a request that may have come from a file. */
public final class KeyValueOptions {
    /** As JSON writes one, and small enough to be finite. */
    private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d{0,19})(\\.\\d{1,20})?([eE][-+]?\\d{1,2})?");

    private KeyValueOptions() {}

    /** Adds each {@code KEY=VALUE} to the object in {@code field}. {@code usage} is the option as it should be typed. */
    public static void addTo(ObjectNode body, String field, List<String> pairs, String usage) {
        addTo(body, field, pairs, usage, Json.MAPPER::stringNode);
    }

    public static void addTo(
            ObjectNode body, String field, List<String> pairs, String usage, Function<String, JsonNode> value) {
        for (String pair : pairs) {
            int equals = pair.indexOf('=');
            if (equals < 0) {
                throw CommandException.badInput("\"" + Text.printable(pair) + "\" has no value: write " + usage);
            }
            objectIn(body, field).set(pair.substring(0, equals), value.apply(pair.substring(equals + 1)));
        }
    }

    public static JsonNode numberOrText(String value) {
        return NUMBER.matcher(value).matches() ? Json.MAPPER.readTree(value) : Json.MAPPER.stringNode(value);
    }

    public static ObjectNode objectIn(ObjectNode body, String field) {
        if (body.hasNonNull(field) && !body.path(field).isObject()) {
            throw CommandException.badInput(field + " in the file must be an object");
        }
        return body.withObjectProperty(field);
    }
}
