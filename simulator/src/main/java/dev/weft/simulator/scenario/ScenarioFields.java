package dev.weft.simulator.scenario;

import dev.weft.contracts.input.BadInputException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Reads the fields of one JSON object of a scenario. Each error names the object, the field and the value. */
final class ScenarioFields {
    /** In characters. */
    private static final int MAX_TEXT = 200;

    /** How much of a wrong value a message quotes, in characters. */
    private static final int MAX_QUOTE = 40;

    private final JsonNode object;
    private final String subject;

    /** {@code subject} opens each complaint, as in {@code job 'sft'}. */
    ScenarioFields(JsonNode object, String subject) {
        this.object = object;
        this.subject = subject;
        if (!object.isObject()) {
            throw refusal("must be a JSON object, not " + quote(object));
        }
    }

    ScenarioFields about(String newSubject) {
        return new ScenarioFields(object, newSubject);
    }

    void allowOnly(String... known) {
        for (String name : object.propertyNames()) {
            if (!List.of(known).contains(name)) {
                throw refusal("unknown field '" + shorten(name) + "'; the fields are " + String.join(", ", known));
            }
        }
    }

    boolean has(String field) {
        return object.hasNonNull(field);
    }

    String text(String field) {
        JsonNode value = required(field);
        if (!value.isString()
                || value.stringValue().isBlank()
                || value.stringValue().length() > MAX_TEXT) {
            throw wrongValue(field, "text of 1 to " + MAX_TEXT + " characters", value);
        }
        return value.stringValue();
    }

    double number(String field, double min, double max) {
        JsonNode value = required(field);
        if (!isWithin(value, min, max)) {
            throw wrongValue(field, "a number from " + plain(min) + " to " + plain(max), value);
        }
        return value.doubleValue();
    }

    double positive(String field, double max) {
        JsonNode value = required(field);
        if (!isWithin(value, Double.MIN_VALUE, max)) {
            throw wrongValue(field, "a number above 0 and at most " + plain(max), value);
        }
        return value.doubleValue();
    }

    int integer(String field, int min, int max) {
        return integer(field, required(field), min, max);
    }

    List<Integer> integers(String field, int maxEntries, int min, int max) {
        List<Integer> numbers = new ArrayList<>();
        for (JsonNode entry : list(field, maxEntries)) {
            numbers.add(integer(field + "[" + numbers.size() + "]", entry, min, max));
        }
        return List.copyOf(numbers);
    }

    /** Empty if the field is absent. */
    List<ScenarioFields> objects(String field, int maxEntries) {
        List<ScenarioFields> objects = new ArrayList<>();
        if (has(field)) {
            list(field, maxEntries)
                    .forEach(entry -> objects.add(new ScenarioFields(entry, field + "[" + objects.size() + "]")));
        }
        return objects;
    }

    String subject() {
        return subject;
    }

    BadInputException refusal(String complaint) {
        return new BadInputException(subject + ": " + complaint);
    }

    private JsonNode list(String field, int maxEntries) {
        JsonNode value = required(field);
        if (!value.isArray()) {
            throw wrongValue(field, "a list", value);
        }
        if (value.size() > maxEntries) {
            throw refusal(field + " has " + value.size() + " entries, and the limit is " + maxEntries);
        }
        return value;
    }

    private int integer(String field, JsonNode value, int min, int max) {
        if (!isWithin(value, min, max) || value.doubleValue() % 1 != 0) {
            throw wrongValue(field, "a whole number from " + min + " to " + max, value);
        }
        return (int) value.doubleValue();
    }

    private JsonNode required(String field) {
        if (!has(field)) {
            throw refusal(field + " is missing");
        }
        return object.get(field);
    }

    private static boolean isWithin(JsonNode value, double min, double max) {
        double number = value.isNumber() ? value.numberValue().doubleValue() : Double.NaN;
        return min <= number && number <= max;
    }

    private BadInputException wrongValue(String field, String expected, JsonNode value) {
        return refusal(field + " must be " + expected + ", not " + quote(value));
    }

    private static String quote(JsonNode value) {
        return value.isMissingNode() ? "an empty file" : shorten(value.toString());
    }

    private static String shorten(String text) {
        return text.length() <= MAX_QUOTE ? text : text.substring(0, MAX_QUOTE) + "...";
    }

    private static String plain(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }
}
