package dev.weft.gateway.description;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.WireField;
import dev.weft.contracts.schema.WireType;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.node.ObjectNode;

/** Derives the schema of a reply from its record. It states no bounds, since a stored value may date from before one. */
final class ReplySchemas {
    private static final Map<Class<?>, String> JSON_TYPES = Map.of(
            Integer.class, "integer",
            Long.class, "integer",
            Double.class, "number",
            Boolean.class, "boolean",
            List.class, "array",
            Map.class, "object");

    private final ObjectNode components;

    ReplySchemas(ObjectNode components) {
        this.components = components;
    }

    void define(Class<?> record) {
        components.set(nameOf(record), object(record));
    }

    void definePage(String name, Class<?> item) {
        define(item);
        ObjectNode page = typed("object");
        page.putObject("properties")
                .set("items", typed("array").set("items", reference(item)))
                .set("next", orNull(typed("string")).put("description", "The next page's cursor, if any."));
        page.putArray("required").add("items").add("next");
        components.set(name, page);
    }

    ObjectNode object(Class<?> record) {
        ObjectNode object = typed("object");
        boolean omitsNulls = record.isAnnotationPresent(JsonInclude.class);
        for (WireField field : WireField.allOf(record)) {
            object.withObjectProperty("properties").set(field.name(), of(field.type()));
            if (!(omitsNulls && field.type().isNullable())) {
                object.withArrayProperty("required").add(field.name());
            }
        }
        return object;
    }

    private ObjectNode of(WireType type) {
        ObjectNode schema;
        if (type.acceptsNumber()) {
            schema = oneOf(typed("integer"), object(type.raw()));
        } else if (type.raw().isRecord()) {
            define(type.raw());
            schema = reference(type.raw());
        } else {
            schema = plain(type, this::of);
        }
        if (type.raw() == Duration.class) {
            schema.put("format", "duration");
        }
        return type.isNullable() ? orNull(schema) : schema;
    }

    /** The schema of anything but a record. {@code elements} gives that of a list's or a map's values. */
    static ObjectNode plain(WireType type, Function<WireType, ObjectNode> elements) {
        Class<?> raw = type.raw();
        if (raw == Object.class) {
            return oneOf(typed("number"), typed("string"), typed("boolean"));
        } else if (raw == Instant.class) {
            return typed("string").put("format", "date-time");
        }
        ObjectNode schema = typed(type.isText() ? "string" : requireNonNull(JSON_TYPES.get(raw), raw::getName));
        if (raw.isEnum()) {
            type.choices().forEach(schema.putArray("enum")::add);
        } else if (raw == List.class || raw == Map.class) {
            schema.set(raw == List.class ? "items" : "additionalProperties", elements.apply(type.element()));
        }
        return schema;
    }

    static ObjectNode typed(String type) {
        return Json.MAPPER.createObjectNode().put("type", type);
    }

    static ObjectNode reference(Class<?> record) {
        return Json.MAPPER.createObjectNode().put("$ref", "#/components/schemas/" + nameOf(record));
    }

    static ObjectNode orNull(ObjectNode schema) {
        if (!schema.has("type") || schema.has("enum") || schema.has("properties")) {
            return oneOf(schema, typed("null"));
        }
        return schema.set("type", schema.arrayNode().add(schema.get("type")).add("null"));
    }

    static ObjectNode oneOf(ObjectNode... forms) {
        return Json.MAPPER.valueToTree(Map.of("oneOf", forms));
    }

    /** GridView.Job is named GridViewJob. */
    private static String nameOf(Class<?> record) {
        return ClassUtils.getShortName(record).replace(".", "");
    }
}
