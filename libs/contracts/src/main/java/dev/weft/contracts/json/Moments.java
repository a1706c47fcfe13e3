package dev.weft.contracts.json;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a point in time: a date and time or a time of day, with an offset or a zone, or a duration from now.
 *
 * <p>A client only adds its zone, and the API works out the instant. The API thus knows that a repeated {@code 07:00} or
 * {@code +8h} is the same request, although it now stands for another instant.
 */
public final class Moments {
    public static final String EXAMPLES =
            "\"2027-03-01T07:00:00+01:00\", \"07:00 Europe/Oslo\" for the next 07:00 there, or \"+8h\"";

    /** For a refusal, which most people read through a client. */
    public static final String EXPECTED =
            "a time such as \"07:00\" (weft and the Python client add your time zone), " + EXAMPLES;

    private static final Pattern ON_A_CLOCK = Pattern.compile("(?:(?<date>\\d{4}-\\d\\d-\\d\\d)[Tt ])?"
            + "(?<time>\\d\\d?:\\d\\d(?::\\d\\d(?:\\.\\d{1,9})?)?) ?(?<zone>[-+A-Za-z]\\S{0,63})?");

    private Moments() {}

    /** Returns nothing if the text is in none of the spellings, or lacks a zone. */
    public static Optional<Instant> parse(String text, Instant now) {
        String trimmed = text.strip();
        try {
            if (trimmed.startsWith("+")) {
                return Durations.parse(trimmed.substring(1)).map(now.truncatedTo(ChronoUnit.MILLIS)::plus);
            }
            Matcher parts = ON_A_CLOCK.matcher(trimmed);
            return parts.matches() && parts.group("zone") != null
                    ? Optional.of(onAClock(parts, now))
                    : Optional.empty();
        } catch (DateTimeException | ArithmeticException noSuchTime) {
            return Optional.empty();
        }
    }

    /** A time that the clocks skip is moved on by the length of the gap. */
    private static Instant onAClock(Matcher parts, Instant now) {
        String zoneName = parts.group("zone");
        ZoneId zone = ZoneId.of(zoneName.length() <= 3 ? zoneName.toUpperCase(Locale.ROOT) : zoneName);
        LocalTime time = LocalTime.parse(parts.group("time").replaceFirst("^\\d:", "0$0"));
        if (parts.group("date") != null) {
            return ZonedDateTime.of(LocalDate.parse(parts.group("date")), time, zone)
                    .toInstant();
        }
        return Stream.iterate(LocalDate.ofInstant(now, zone), day -> day.plusDays(1))
                .map(day -> ZonedDateTime.of(day, time, zone).toInstant())
                .filter(now::isBefore)
                .findFirst()
                .orElseThrow();
    }

    /** Whether the text is a time on a clock that does not say whose. What no clock shows, such as 24:00, is not. */
    public static boolean lacksZone(String text) {
        Matcher parts = ON_A_CLOCK.matcher(text.strip());
        return parts.matches()
                && parts.group("zone") == null
                && parse(text.strip() + "Z", Instant.EPOCH).isPresent();
    }

    /** Whether the instant that the text stands for depends on when it is read. */
    public static boolean isRelative(String text) {
        Matcher parts = ON_A_CLOCK.matcher(text.strip());
        return text.strip().startsWith("+") || (parts.matches() && parts.group("date") == null);
    }

    /** What a client sends for a user's text. Anything but a time without a zone is left for the API to read or refuse. */
    public static @Nullable String inLocalZone(@Nullable String text) {
        return text != null && lacksZone(text) ? text.strip() + " " + ZoneId.systemDefault() : text;
    }
}
