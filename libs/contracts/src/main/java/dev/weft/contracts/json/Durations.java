package dev.weft.contracts.json;

import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes a length of time. It is read in ISO-8601, with units, or in one of Slurm's spellings. */
public final class Durations {
    private static final Pattern UNITS = Pattern.compile(
            "(?:(\\d{1,9})d)? ?(?:(\\d{1,9})h)? ?(?:(\\d{1,9})m)? ?(?:(\\d{1,9})s)?", Pattern.CASE_INSENSITIVE);
    /** sbatch's days-hours, days-hours:minutes and days-hours:minutes:seconds. */
    private static final Pattern WITH_DAYS = Pattern.compile("(\\d{1,9})-(\\d{1,9})(?::(\\d{1,9}))?(?::(\\d{1,9}))?");
    /** sbatch's minutes, minutes:seconds and hours:minutes:seconds. The empty group stands for the days. */
    private static final Pattern WITHOUT_DAYS = Pattern.compile("()(?:(\\d{1,9}):(?=.*:))?(\\d{1,9})(?::(\\d{1,9}))?");

    private Durations() {}

    /** Returns nothing if the text is in none of the spellings. */
    public static Optional<Duration> parse(String text) {
        String trimmed = text.strip();
        if (trimmed.isEmpty()) {
            return Optional.empty();
        }
        for (Pattern spelling : List.of(UNITS, WITH_DAYS, WITHOUT_DAYS)) {
            Matcher parts = spelling.matcher(trimmed);
            if (parts.matches()) {
                return Optional.of(Duration.ofDays(number(parts, 1))
                        .plusHours(number(parts, 2))
                        .plusMinutes(number(parts, 3))
                        .plusSeconds(number(parts, 4)));
            }
        }
        try {
            return Optional.of(Duration.parse(trimmed));
        } catch (DateTimeParseException notIso) {
            return Optional.empty();
        }
    }

    /** For a message: in whole seconds, such as {@code 1h30m}, and so that it can be typed back. */
    public static String write(Duration length) {
        String text = part(length.toDays(), "d")
                + part(length.toHoursPart(), "h")
                + part(length.toMinutesPart(), "m")
                + part(length.toSecondsPart(), "s");
        return text.isEmpty() ? "0s" : text;
    }

    private static String part(long count, String unit) {
        return count > 0 ? count + unit : "";
    }

    private static long number(Matcher parts, int group) {
        String digits = parts.group(group);
        return digits == null || digits.isEmpty() ? 0 : Long.parseLong(digits);
    }
}
