package dev.weft.gateway;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Finds what a client that was written to one OpenAPI document would miss in another. The openapi-diff library is not
 * used because it overlooks a changed type in OpenAPI 3.1.
 */
record BreakingChanges(JsonNode released, JsonNode current) {
    private static final List<String> CEILINGS = List.of("maximum", "maxLength", "maxItems", "maxProperties");
    private static final List<String> FLOORS = List.of("minimum", "minLength", "minItems");
    private static final int MAX_DEPTH = 12;

    private enum Way {
        REQUEST,
        REPLY
    }

    List<String> find() {
        List<String> found = new ArrayList<>();
        released.path("paths")
                .forEachEntry((path, methods) -> methods.forEachEntry((method, operation) -> operation(
                        method + " " + path,
                        operation,
                        current.path("paths").path(path).path(method),
                        found)));
        return found;
    }

    private void operation(String at, JsonNode was, JsonNode is, List<String> found) {
        if (is.isMissingNode()) {
            found.add(at + " is gone");
            return;
        }
        Map<String, JsonNode> before = parameters(released, was);
        Map<String, JsonNode> after = parameters(current, is);
        before.forEach((name, parameter) -> schema(
                at + " " + name,
                parameter.path("schema"),
                after.getOrDefault(name, is.path(name)).path("schema"),
                Way.REQUEST,
                0,
                found));
        before.put("body", was.path("requestBody"));
        after.put("body", is.path("requestBody"));
        after.forEach((name, input) -> {
            if (isRequired(input) && !(before.containsKey(name) && isRequired(before.get(name)))) {
                found.add(at + " " + name + " is newly required");
            }
        });
        content(at + " body", was.path("requestBody"), is.path("requestBody"), Way.REQUEST, found);
        was.path("responses")
                .forEachEntry((status, reply) ->
                        content(at + " " + status, reply, is.path("responses").path(status), Way.REPLY, found));
    }

    private void content(String at, JsonNode was, JsonNode is, Way way, List<String> found) {
        if (!was.isMissingNode() && is.isMissingNode()) {
            found.add(at + " is gone");
            return;
        }
        resolved(released, was)
                .path("content")
                .forEachEntry((type, media) -> schema(
                        at,
                        media.path("schema"),
                        resolved(current, is).path("content").path(type).path("schema"),
                        way,
                        0,
                        found));
    }

    private void schema(String at, JsonNode old, JsonNode now, Way way, int depth, List<String> found) {
        JsonNode was = resolved(released, old);
        JsonNode is = resolved(current, now);
        if (was.isMissingNode() || depth > MAX_DEPTH) {
            return;
        }
        if (is.isMissingNode()) {
            found.add(at + " is gone");
        } else if (forms(was).size() > 1 || forms(is).size() > 1) {
            boolean kept = way == Way.REQUEST
                    ? forms(was).stream()
                            .allMatch(sent -> forms(is).stream().anyMatch(taken -> fits(sent, taken, way, depth)))
                    : forms(is).stream()
                            .allMatch(sent -> forms(was).stream().anyMatch(taken -> fits(taken, sent, way, depth)));
            if (!kept) {
                found.add(at + " has changed one of its forms");
            }
        } else {
            values(at, was, is, way, found);
            was.path("properties")
                    .forEachEntry((name, field) ->
                            schema(at + "." + name, field, is.path("properties").path(name), way, depth + 1, found));
            for (String part : List.of("items", "additionalProperties")) {
                schema(at + "." + part, was.path(part), is.path(part), way, depth + 1, found);
            }
        }
    }

    private boolean fits(JsonNode was, JsonNode is, Way way, int depth) {
        List<String> found = new ArrayList<>();
        schema("", was, is, way, depth + 1, found);
        return found.isEmpty();
    }

    /** Whoever reads must take all that the other side may write. A reply may gain values of an enum, though. */
    private static void values(String at, JsonNode was, JsonNode is, Way way, List<String> found) {
        JsonNode writer = way == Way.REQUEST ? was : is;
        JsonNode reader = way == Way.REQUEST ? is : was;
        if ((reader.has("type") && !(writer.has("type") && words(reader, "type").containsAll(words(writer, "type"))))
                || !was.path("format").equals(is.path("format"))) {
            found.add(at + " has changed its type");
        }
        if (!words(writer, "required").containsAll(words(reader, "required"))) {
            found.add(at + " has changed its required fields");
        }
        if (is.has("enum")
                && (was.has("enum") ? !words(is, "enum").containsAll(words(was, "enum")) : way == Way.REQUEST)) {
            found.add(at + " has lost values");
        }
        if (way == Way.REQUEST
                && (CEILINGS.stream()
                                .anyMatch(limit -> is.path(limit).asDouble(Double.MAX_VALUE)
                                        < was.path(limit).asDouble(Double.MAX_VALUE))
                        || FLOORS.stream()
                                .anyMatch(limit -> is.path(limit).asDouble(-Double.MAX_VALUE)
                                        > was.path(limit).asDouble(-Double.MAX_VALUE))
                        // A default that is no longer stated still works when it is sent.
                        || (was.has("default")
                                && is.has("default")
                                && !was.get("default").equals(is.get("default"))))) {
            found.add(at + " has a tighter limit or another default");
        }
    }

    private static List<JsonNode> forms(JsonNode schema) {
        JsonNode forms = schema.has("oneOf") ? schema.get("oneOf") : schema.path("anyOf");
        return forms.isEmpty() ? List.of(schema) : forms.valueStream().toList();
    }

    private static List<String> words(JsonNode schema, String key) {
        JsonNode value = schema.path(key);
        return (value.isString() ? Stream.of(value) : value.valueStream())
                .map(JsonNode::toString)
                .toList();
    }

    private static boolean isRequired(JsonNode input) {
        return input.path("required").asBoolean(false);
    }

    private static Map<String, JsonNode> parameters(JsonNode document, JsonNode operation) {
        Map<String, JsonNode> byName = new TreeMap<>();
        operation
                .path("parameters")
                .valueStream()
                .map(parameter -> resolved(document, parameter))
                .forEach(parameter -> byName.put(
                        parameter.get("in").asString() + " "
                                + parameter.get("name").asString(),
                        parameter));
        return byName;
    }

    private static JsonNode resolved(JsonNode document, JsonNode node) {
        return node.has("$ref") ? document.at(node.get("$ref").asString().substring(1)) : node;
    }
}
