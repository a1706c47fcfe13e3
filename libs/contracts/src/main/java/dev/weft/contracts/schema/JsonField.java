package dev.weft.contracts.schema;

import dev.weft.contracts.json.Durations;
import dev.weft.contracts.json.Moments;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** One value of a request with its path, read strictly: nothing is coerced, and every refusal names the path. */
public record JsonField(String path, JsonNode json) {
    /** The most elements of a list or a map. */
    public static final int MAX_ENTRIES = 1024;

    private static final int MAX_SHOWN_CHARS = 60;

    /** Keeps the time between any two moments within a long of nanoseconds. */
    private static final Instant END_OF_TIMES = Instant.parse("2200-01-01T00:00:00Z");

    /** The refusal of an unknown field lists the known ones, if there are no more than this. */
    private static final int MAX_LISTED_FIELDS = 8;

    /** The field of this name, which need not be there. */
    public JsonField child(String name) {
        return new JsonField(path.isEmpty() ? name : path + "." + name, json.path(name));
    }

    public JsonField item(int index) {
        return new JsonField(path + "[" + index + "]", json.path(index));
    }

    /** A field that is null counts as absent. */
    public boolean isPresent() {
        return !json.isMissingNode() && !json.isNull();
    }

    public void allowOnly(List<String> names) {
        if (!json.isObject()) {
            throw mustBe("an object");
        }
        for (String name : json.propertyNames()) {
            if (!names.contains(name)) {
                String hint = names.stream()
                        .filter(known -> Stream.of("", "s")
                                .anyMatch(plural -> known.equalsIgnoreCase(name.replaceAll("[-_]", "") + plural)))
                        .map(known -> "; did you mean " + known + "?")
                        .findFirst()
                        .orElse(names.size() > MAX_LISTED_FIELDS ? "" : "; the fields are " + String.join(", ", names));
                String unknown = child(name).path();
                throw new InvalidRequestException(
                        InvalidRequestException.UNKNOWN_FIELD, "unknown field " + unknown + hint, unknown);
            }
        }
    }

    /** Neither PostgreSQL nor a process's arguments can carry a NUL or half a surrogate pair. */
    String text(int maxChars) {
        String text = json.stringValueOpt().orElseThrow(() -> mustBe("a string"));
        if (text.length() > maxChars) {
            throw invalid("has " + text.length() + " characters, and may have at most " + maxChars);
        }
        if (text.codePoints().anyMatch(point -> point == 0 || Character.getType(point) == Character.SURROGATE)) {
            throw invalid("must be Unicode text without a NUL character");
        }
        return text;
    }

    /** Text that is shown in lists, so it has to be one visible line. */
    String line(int maxChars) {
        String text = text(maxChars);
        if (text.isBlank() || text.chars().anyMatch(Character::isISOControl)) {
            throw invalid("must not be blank or contain control characters");
        }
        return text;
    }

    public int integer(long min, long max) {
        if (!json.isNumber() || !json.canConvertToInt() || json.intValue() < min || json.intValue() > max) {
            throw outOfRange(min, max);
        }
        return json.intValue();
    }

    /** {@code kind} is what a refusal calls the value, as in "a number". */
    public double number(String kind, long min, boolean aboveMin, long max) {
        double value = json.isNumber() ? json.numberValue().doubleValue() : Double.NaN;
        if (!((aboveMin ? value > min : value >= min) && value <= max)) {
            throw mustBe(kind + (aboveMin ? " above " + min + " and at most " : " from " + min + " to ") + max);
        }
        return value;
    }

    Duration duration(DurationBounds bounds) {
        if (json.stringValue("").strip().startsWith("+")) {
            throw mustBe("the total length, such as \"2h\", and no amount to add");
        }
        Duration min = Duration.ofSeconds(bounds.fromZero() ? 0 : 1);
        Duration max = Durations.parse(bounds.max()).orElseThrow();
        return json.stringValueOpt()
                .flatMap(Durations::parse)
                .filter(time -> time.compareTo(min) >= 0 && time.compareTo(max) <= 0)
                .orElseThrow(() -> mustBe("a duration from %s to %s, such as \"30m\", \"PT45S\" or \"0:20:00\""
                        .formatted(
                                bounds.fromZero() ? "0" : "1 second",
                                max.toDays() > 0 ? max.toDays() + " days" : max.toMinutes() + " minutes")));
    }

    /** Whether it may lie in the past is for its reader to say, since a repeated request must still be read. */
    Instant moment(Instant now) {
        String text = json.stringValue("");
        if (Moments.lacksZone(text)) {
            throw invalid("needs an offset or a zone, since the API cannot know your time zone: send such as "
                    + Moments.EXAMPLES);
        }
        Instant moment = Moments.parse(text, now).orElseThrow(() -> mustBe(Moments.EXPECTED));
        if (moment.isBefore(Instant.EPOCH) || !moment.isBefore(END_OF_TIMES)) {
            throw mustBe("after 1969 and before the year 2200");
        }
        return moment;
    }

    ZoneId timeZone() {
        try {
            return ZoneId.of(TextFormat.TEXT.read(this));
        } catch (DateTimeException unknown) {
            throw mustBe("a time zone, such as \"Europe/London\" or \"UTC\"");
        }
    }

    /** {@code context} follows the choices in a refusal. */
    public String oneOf(List<String> choices, String context) {
        return json.stringValueOpt()
                .filter(choices::contains)
                .orElseThrow(() -> mustBe("one of " + String.join(", ", choices) + context));
    }

    /** The number of elements of a list or a map. */
    int size(long max) {
        if (json.size() > max) {
            throw invalid("has " + json.size() + " entries, and may have at most " + max);
        }
        return json.size();
    }

    public InvalidRequestException outOfRange(long min, long max) {
        return mustBe("a whole number from " + min + " to " + max);
    }

    /** This refusal quotes the value, so it is not for one that may be a secret. */
    public InvalidRequestException mustBe(String expected) {
        String shown = json.toString();
        return invalid("must be " + expected + ", not "
                + (shown.length() > MAX_SHOWN_CHARS ? shown.substring(0, MAX_SHOWN_CHARS) + "..." : shown));
    }

    public InvalidRequestException invalid(String complaint) {
        return new InvalidRequestException("invalid_field", path + " " + complaint, path);
    }
}
