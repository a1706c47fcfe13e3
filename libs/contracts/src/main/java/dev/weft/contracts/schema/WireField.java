package dev.weft.contracts.schema;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.weft.contracts.json.Json;
import java.lang.reflect.RecordComponent;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A record's component under the name that it has in JSON. */
public record WireField(String name, WireType type, RecordComponent component) {
    /** Reflection copies and parses annotations on every call, which would dominate the reading of a request. */
    private static final ClassValue<List<WireField>> COMPONENTS = new ClassValue<>() {
        @Override
        protected List<WireField> computeValue(Class<?> record) {
            return Stream.of(record.getRecordComponents()).map(WireField::of).toList();
        }
    };

    /** The fields of the record's JSON object. Those of an unwrapped component stand in its place. */
    public static List<WireField> allOf(Class<?> record) {
        return componentsOf(record).stream()
                .filter(field -> !field.isIgnored())
                .flatMap(field -> field.isUnwrapped() ? allOf(field.type.raw()).stream() : Stream.of(field))
                .toList();
    }

    /** The names of the record's fields that hold a point in time. */
    public static List<String> momentsOf(Class<?> record) {
        return allOf(record).stream()
                .filter(field -> field.type.raw() == Instant.class)
                .map(WireField::name)
                .toList();
    }

    static List<WireField> componentsOf(Class<?> record) {
        return COMPONENTS.get(record);
    }

    private static WireField of(RecordComponent component) {
        JsonProperty renamed = component.getAccessor().getAnnotation(JsonProperty.class);
        return new WireField(
                renamed == null ? component.getName() : renamed.value(),
                WireType.of(component.getAnnotatedType()),
                component);
    }

    /** Every field of a request has one. */
    public ApiField api() {
        return requireNonNull(component.getAnnotation(ApiField.class), () -> component + " needs @ApiField");
    }

    public Optional<JsonNode> defaultValue() {
        return Optional.of(api().orElse())
                .filter(text -> !text.isEmpty())
                .map(text -> type.isText() ? Json.MAPPER.stringNode(text) : Json.MAPPER.readTree(text));
    }

    /** For an enum, the values that a request may name. */
    public List<String> choices() {
        return type.choices().stream()
                .filter(choice -> !List.of(api().except()).contains(choice))
                .toList();
    }

    boolean isUnwrapped() {
        return component.getAccessor().isAnnotationPresent(JsonUnwrapped.class);
    }

    boolean isIgnored() {
        return component.getAccessor().isAnnotationPresent(JsonIgnore.class);
    }
}
