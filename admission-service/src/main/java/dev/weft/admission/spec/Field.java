package dev.weft.admission.spec;

import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.input.InputJson;
import dev.weft.contracts.json.Durations;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.json.WireName;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.springframework.http.HttpStatus;
import tools.jackson.databind.JsonNode;

/** One value of a request with its path, read strictly: nothing is coerced, and every complaint names the path. */
record Field(String path, JsonNode json) {
    static final int MAX_NAME_CHARS = 128;
    static final int MAX_LABEL_CHARS = 1024;
    static final int MAX_PATH_CHARS = 4096;

    private static final int MAX_ENTRIES = 1024;
    private static final int MAX_SHOWN_CHARS = 60;

    /** A request's whole body, which must be an object such as {@code example}. */
    static Field ofBody(InputStream body, String example) throws IOException {
        return ofBody(Bodies.read(body, Bodies.MAX_KIB), example);
    }

    static Field ofBody(byte[] bytes, String example) {
        try {
            JsonNode json = InputJson.parse(bytes);
            if (!json.isObject()) {
                throw malformed("the body must be a JSON object, such as " + example);
            }
            return new Field("", json);
        } catch (BadInputException broken) {
            throw malformed(String.valueOf(broken.getMessage()));
        }
    }

    private static ApiException malformed(String detail) {
        return new ApiException(HttpStatus.BAD_REQUEST, "malformed_json", detail);
    }

    /** Absent and null are the same. */
    Optional<Field> get(String name) {
        JsonNode value = json.get(name);
        return value == null || value.isNull() ? Optional.empty() : Optional.of(new Field(childPath(name), value));
    }

    Field require(String name) {
        return get(name).orElseThrow(() -> ApiException.invalid(childPath(name), "is required"));
    }

    void allowOnly(Collection<String> names) {
        if (!json.isObject()) {
            throw mustBe("an object");
        }
        for (String name : json.propertyNames()) {
            if (!names.contains(name)) {
                String hint = names.stream()
                        .filter(known -> known.equalsIgnoreCase(name.replaceAll("[-_]", "")))
                        .map(known -> "; did you mean " + known + "?")
                        .findFirst()
                        .orElse("");
                throw new ApiException(
                        HttpStatus.BAD_REQUEST,
                        "unknown_field",
                        "unknown field " + childPath(name) + hint,
                        childPath(name));
            }
        }
    }

    String text(int maxChars) {
        if (!json.isString()) {
            throw mustBe("a string");
        }
        return checked(json.stringValue(), maxChars);
    }

    /** Text that is shown in lists, so it has to be one visible line. */
    String label(int maxChars) {
        String text = text(maxChars);
        if (text.isBlank() || text.chars().anyMatch(Character::isISOControl)) {
            throw invalid("must not be blank or contain control characters");
        }
        return text;
    }

    int integer(int least, int most) {
        if (!json.isNumber() || !json.canConvertToInt() || json.intValue() < least || json.intValue() > most) {
            throw mustBe("a whole number from " + least + " to " + most);
        }
        return json.intValue();
    }

    double positive(long most) {
        double value = json.isNumber() ? json.numberValue().doubleValue() : Double.NaN;
        if (!(value > 0 && value <= most)) {
            throw mustBe("a number above 0 and at most " + most);
        }
        return value;
    }

    /** {@code kind} is what the complaint calls the value, as in "a number". */
    double fromZeroTo(long most, String kind) {
        double value = json.isNumber() ? json.numberValue().doubleValue() : Double.NaN;
        if (!(value >= 0 && value <= most)) {
            throw mustBe(kind + " from 0 to " + most);
        }
        return value;
    }

    boolean flag() {
        if (!json.isBoolean()) {
            throw mustBe("true or false");
        }
        return json.booleanValue();
    }

    Duration duration(Duration most) {
        String limit = most.toDays() > 0 ? most.toDays() + " days" : most.toMinutes() + " minutes";
        return json.stringValueOpt()
                .flatMap(Durations::parse)
                .filter(time -> time.compareTo(Duration.ofSeconds(1)) >= 0 && time.compareTo(most) <= 0)
                .orElseThrow(() ->
                        mustBe("a duration from 1 second to " + limit + ", such as \"30m\", \"PT45S\" or \"0:20:00\""));
    }

    <E extends WireName> E choice(Class<E> type) {
        return WireName.parse(type, json.isString() ? json.stringValue() : "")
                .orElseThrow(() -> mustBe("one of " + WireName.choices(type)));
    }

    List<Field> items(String description) {
        if (!json.isArray()) {
            throw mustBe(description);
        }
        checkSize();
        return IntStream.range(0, json.size())
                .mapToObj(i -> new Field(path + "[" + i + "]", json.get(i)))
                .toList();
    }

    /** Sorted by key, so that two bodies that differ only in their order make the same spec. */
    <V> Map<String, V> entries(int maxKeyChars, Function<Field, V> reader) {
        if (!json.isObject()) {
            throw mustBe("an object");
        }
        checkSize();
        Map<String, V> entries = new TreeMap<>();
        for (Map.Entry<String, JsonNode> entry : json.properties()) {
            String key = new Field(path + " key", Json.MAPPER.stringNode(entry.getKey())).label(maxKeyChars);
            entries.put(key, reader.apply(new Field(childPath(key), entry.getValue())));
        }
        return entries;
    }

    ApiException mustBe(String expected) {
        String shown = json.toString();
        return invalid("must be " + expected + ", not "
                + (shown.length() > MAX_SHOWN_CHARS ? shown.substring(0, MAX_SHOWN_CHARS) + "..." : shown));
    }

    ApiException invalid(String complaint) {
        return ApiException.invalid(path, complaint);
    }

    /** Neither PostgreSQL nor a process's arguments can carry a NUL or half a surrogate pair. */
    private String checked(String text, int maxChars) {
        if (text.length() > maxChars) {
            throw invalid("has " + text.length() + " characters, and may have at most " + maxChars);
        }
        if (text.codePoints().anyMatch(point -> point == 0 || Character.getType(point) == Character.SURROGATE)) {
            throw invalid("must be Unicode text without a NUL character");
        }
        return text;
    }

    private void checkSize() {
        if (json.size() > MAX_ENTRIES) {
            throw invalid("has " + json.size() + " entries, and may have at most " + MAX_ENTRIES);
        }
    }

    private String childPath(String name) {
        return path.isEmpty() ? name : path + "." + name;
    }
}
