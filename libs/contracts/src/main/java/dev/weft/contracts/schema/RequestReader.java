package dev.weft.contracts.schema;

import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.input.InputJson;
import dev.weft.contracts.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Reads a request into a record, checking each field against its annotations and filling in the defaults.
 *
 * <p>Bean Validation checks an object only after Jackson has built it, so it cannot name the bounds in the refusal of a value
 * of the wrong type, nor find an unknown field beside unwrapped ones. It would also slow the start of every client command.
 */
public final class RequestReader {
    public static final int MAX_BODY_KIB = 256;

    private final Map<String, Object> callersDefaults;

    private RequestReader(Map<String, Object> callersDefaults) {
        this.callersDefaults = callersDefaults;
    }

    /** Parses a body that is to be read as {@code type}. */
    public static JsonNode parse(byte[] body, Class<?> type) {
        if (body.length > MAX_BODY_KIB * 1024) {
            throw new InvalidRequestException(
                    "body_too_large", "the body is larger than " + MAX_BODY_KIB + " KiB", null);
        }
        try {
            JsonNode json = InputJson.parse(body);
            if (!json.isObject()) {
                throw new BadInputException("the body must be a JSON object, such as "
                        + type.getAnnotation(ApiObject.class).example());
            }
            return json;
        } catch (BadInputException broken) {
            throw new InvalidRequestException("malformed_json", String.valueOf(broken.getMessage()), null);
        }
    }

    public static <T extends Record> T read(JsonNode body, Class<T> type) {
        return read(body, type, Map.of());
    }

    /** {@code callersDefaults} holds, by path, the defaults that an annotation cannot state since they differ by caller. */
    public static <T extends Record> T read(JsonNode body, Class<T> type, Map<String, Object> callersDefaults) {
        return type.cast(new RequestReader(callersDefaults).object(new JsonField("", body), type));
    }

    private Object object(JsonField given, Class<?> record) {
        given.allowOnly(WireField.allOf(record).stream().map(WireField::name).toList());
        return record(given, record);
    }

    private Object record(JsonField given, Class<?> record) {
        Object made = construct(record, field -> {
            if (field.isUnwrapped()) {
                return record(given, field.type().raw());
            }
            JsonField child = given.child(field.name());
            return child.isPresent() ? value(child, field.type(), field) : absent(child, field);
        });
        return made instanceof CrossChecked rules ? rules.crossCheck(given) : made;
    }

    private @Nullable Object absent(JsonField child, WireField field) {
        if (!field.isIgnored() && field.api().required()) {
            throw child.invalid("is required");
        } else if (callersDefaults.containsKey(child.path())) {
            return callersDefaults.get(child.path());
        }
        Optional<JsonNode> stated = field.isIgnored() ? Optional.empty() : field.defaultValue();
        WireType type = field.type();
        if (stated.isPresent()) {
            return value(new JsonField(child.path(), stated.get()), type, field);
        } else if (type.isNullable()) {
            return null;
        }
        return Map.of(List.class, List.of(), Map.class, Map.of(), Boolean.class, false)
                .get(type.raw());
    }

    /** {@code type} is that of the field itself, or of its elements. */
    private Object value(JsonField given, WireType type, WireField field) {
        Class<?> raw = type.raw();
        if (raw == String.class) {
            return type.rule(Format.class).value().read(given);
        } else if (raw == Integer.class) {
            return given.integer(
                    type.rule(Bounds.class).min(), type.rule(Bounds.class).max());
        } else if (raw == Double.class) {
            Bounds bounds = type.rule(Bounds.class);
            double number = given.number(expected(field, "a number"), bounds.min(), bounds.aboveMin(), bounds.max());
            if (bounds.belowMax() && number == bounds.max()) {
                throw given.mustBe("below " + bounds.max());
            }
            return number;
        } else if (raw == Boolean.class) {
            return given.json().booleanValueOpt().orElseThrow(() -> given.mustBe("true or false"));
        } else if (raw == Duration.class) {
            return given.duration(type.rule(DurationBounds.class));
        } else if (raw == Instant.class) {
            return given.moment(Instant.now());
        } else if (raw == ZoneId.class) {
            return given.timeZone();
        } else if (raw.isEnum()) {
            return raw.getEnumConstants()[type.choices().indexOf(given.oneOf(field.choices(), ""))];
        } else if (raw == List.class) {
            return list(given, type, field);
        } else if (raw == Map.class) {
            return map(given, type, field);
        } else if (raw == Object.class) {
            // Its record's cross-check knows what it may be.
            return given.json();
        } else if (type.acceptsNumber() && !given.json().isObject()) {
            double plain = given.json().doubleValue(0);
            if (plain > 0 && plain < 1) {
                throw given.invalid("must be a whole number, not " + given.json()
                        + raw.getAnnotation(ApiObject.class).hintForFraction());
            }
            int number = given.integer(
                    type.rule(Bounds.class).min(), type.rule(Bounds.class).max());
            return construct(raw, part -> number);
        }
        return object(given, raw);
    }

    private List<Object> list(JsonField given, WireType type, WireField field) {
        if (!given.json().isArray()) {
            throw given.mustBe(expected(field, "an array"));
        }
        return IntStream.range(0, given.size(type.maxEntries()))
                .mapToObj(index -> value(given.item(index), type.element(), field))
                .toList();
    }

    /** Sorted by key, so that two bodies that differ only in their order make the same record. */
    private Map<String, Object> map(JsonField given, WireType type, WireField field) {
        if (!given.json().isObject()) {
            throw given.mustBe("an object");
        }
        var unused = given.size(type.maxEntries());
        TextFormat keys = type.arguments().get(0).rule(Format.class).value();
        Map<String, Object> entries = new TreeMap<>();
        for (String key : given.json().propertyNames()) {
            // A key becomes part of a refusal's path only once it is known to be one short line.
            JsonNode keyJson = Json.MAPPER.stringNode(key);
            JsonField entry = given.child(new JsonField(given.path() + " key", keyJson).line(keys.maxChars()));
            entries.put(keys.read(new JsonField(entry.path(), keyJson)), value(entry, type.element(), field));
        }
        return entries;
    }

    private static String expected(WireField field, String otherwise) {
        return field.api().expected().isEmpty() ? otherwise : field.api().expected();
    }

    private static Object construct(Class<?> record, Function<WireField, @Nullable Object> valueOf) {
        List<WireField> fields = WireField.componentsOf(record);
        try {
            return record.getConstructor(fields.stream()
                            .map(field -> field.component().getType())
                            .toArray(Class<?>[]::new))
                    .newInstance(fields.stream().map(valueOf).toArray());
        } catch (ReflectiveOperationException wronglyAnnotated) {
            throw new LinkageError("cannot build a " + record.getSimpleName(), wronglyAnnotated);
        }
    }
}
