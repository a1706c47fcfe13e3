package dev.weft.gateway.description;

import dev.weft.contracts.jobs.JobUpdate;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.WireField;
import dev.weft.contracts.schema.WireType;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/** Derives the schema of a request from the annotations by which {@link RequestReader} checks it. */
final class RequestSchemas {
    private RequestSchemas() {}

    static ObjectNode of(Class<?> record) {
        ObjectNode schema = object(record);
        ApiObject body = record.getAnnotation(ApiObject.class);
        if (!body.description().isEmpty()) {
            schema.put("description", body.description());
        }
        schema.putArray("examples").add(Json.MAPPER.readTree(body.example()));
        return schema;
    }

    private static ObjectNode object(Class<?> record) {
        ObjectNode object = ReplySchemas.typed("object").put("additionalProperties", false);
        for (WireField field : WireField.allOf(record)) {
            ObjectNode plain = value(field.type(), field);
            boolean removable = record == JobUpdate.class && JobUpdate.REMOVABLE.contains(field.name());
            ObjectNode schema = (removable ? ReplySchemas.orNull(plain) : plain)
                    .put("description", field.api().value());
            field.defaultValue().ifPresent(value -> schema.set("default", value));
            object.withObjectProperty("properties").set(field.name(), schema);
            if (field.api().required()) {
                object.withArrayProperty("required").add(field.name());
            }
        }
        return object;
    }

    private static ObjectNode value(WireType type, WireField field) {
        ObjectNode schema;
        if (type.acceptsNumber()) {
            schema = ReplySchemas.oneOf(
                    bounded(ReplySchemas.typed("integer"), type.rule(Bounds.class)), object(type.raw()));
        } else if (type.raw().isRecord()) {
            schema = object(type.raw());
        } else {
            schema = ReplySchemas.plain(type, element -> value(element, field));
            addBounds(schema, type, field);
        }
        return type.isNullable() ? ReplySchemas.orNull(schema) : schema;
    }

    /** A duration or a point in time gets no format, since it may be spelled in other ways than ISO 8601. */
    private static void addBounds(ObjectNode schema, WireType type, WireField field) {
        Class<?> raw = type.raw();
        if (raw == String.class) {
            schema.put("maxLength", type.rule(Format.class).value().maxChars());
        } else if (raw == Integer.class || raw == Double.class) {
            bounded(schema, type.rule(Bounds.class));
        } else if (raw == List.class || raw == Map.class) {
            schema.put(raw == List.class ? "maxItems" : "maxProperties", type.maxEntries());
        } else if (raw == Instant.class) {
            schema.remove("format");
        } else if (raw.isEnum()) {
            field.choices().forEach(schema.putArray("enum")::add);
        }
    }

    private static ObjectNode bounded(ObjectNode schema, Bounds bounds) {
        return schema.put(bounds.aboveMin() ? "exclusiveMinimum" : "minimum", bounds.min())
                .put(bounds.belowMax() ? "exclusiveMaximum" : "maximum", bounds.max());
    }
}
