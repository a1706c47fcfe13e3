package dev.weft.tables;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads dates as Slurm, databases and spreadsheets write them. */
public final class DateParser {
    private static final Pattern DATE = Pattern.compile(
            "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
                    + "(?<a>\\d{1,4}|[a-z]{3,9})(?<mark>[-/. ]) ?(?<b>\\d{1,2}|[a-z]{3,9})[-/., ] ?(?<c>\\d{1,4})"
                    + "(?:(?:T|,? {1,3})(?<hour>\\d{1,2}):(?<minute>\\d{2})(?::(?<second>\\d{2})(?:[.,]\\d{1,9})?)?"
                    + "(?: ?(?<half>[ap])m)? ?(?:(?<utc>Z|UTC|GMT)?(?<offset>[+-]\\d{2}(?::?\\d{2})?)?))?",
            Pattern.CASE_INSENSITIVE);

    private static final int MONTHS = 12;
    private static final int CENTURY = 2000;

    private final ZoneId zone;
    private boolean dayFirst;
    private boolean monthFirst;

    /** Learns whether 01/02 is in January or in February from the dates that can be read only one way. */
    public DateParser(List<Row> rows, List<? extends Column> columns, ZoneId zone) {
        this.zone = zone;
        for (Row row : rows) {
            for (Column column : columns) {
                Matcher date = DATE.matcher(row.cell(column));
                if (date.matches() && hasAmbiguousOrder(date)) {
                    dayFirst |= number(date, "a") > MONTHS && number(date, "b") <= MONTHS;
                    monthFirst |= number(date, "b") > MONTHS && number(date, "a") <= MONTHS;
                }
            }
        }
    }

    /** Empty if the cell is no date. In an hour that a clock change repeats, it is the first of the two. */
    public Optional<ZonedDateTime> read(Row row, Column column) {
        Matcher date = DATE.matcher(row.cell(column));
        try {
            return date.matches()
                    ? Optional.of(ZonedDateTime.of(day(date, row, column), time(date), zone(date)))
                    : Optional.empty();
        } catch (DateTimeException | NumberFormatException noSuchDate) {
            return Optional.empty();
        }
    }

    private LocalDate day(Matcher date, Row row, Column column) {
        if (date.group("a").length() == 4 && !isWord(date, "a")) {
            return LocalDate.of(number(date, "a"), month(date, "b"), number(date, "c"));
        }
        boolean startsWithMonth = isWord(date, "a");
        if (hasAmbiguousOrder(date)) {
            if (dayFirst == monthFirst && number(date, "a") != number(date, "b")) {
                throw row.ambiguous(column, "day first or month first; write the dates year first, as in 2025-09-01");
            }
            startsWithMonth = monthFirst;
        }
        int year = number(date, "c") + (date.group("c").length() <= 2 ? CENTURY : 0);
        return startsWithMonth
                ? LocalDate.of(year, month(date, "a"), number(date, "b"))
                : LocalDate.of(year, month(date, "b"), number(date, "a"));
    }

    /** Whether the date could have its day or its month first. With dots, the day always comes first. */
    private static boolean hasAmbiguousOrder(Matcher date) {
        return date.group("a").length() <= 2
                && !isWord(date, "b")
                && !date.group("mark").equals(".");
    }

    private static LocalTime time(Matcher date) {
        int hour = number(date, "hour");
        if (date.group("half") != null) {
            hour = hour % 12 + (date.group("half").equalsIgnoreCase("p") ? 12 : 0);
        }
        return LocalTime.of(hour, number(date, "minute"), number(date, "second"));
    }

    private ZoneId zone(Matcher date) {
        if (date.group("offset") != null) {
            return ZoneOffset.of(date.group("offset"));
        }
        return date.group("utc") == null ? zone : ZoneOffset.UTC;
    }

    private static Month month(Matcher date, String group) {
        if (!isWord(date, group)) {
            return Month.of(number(date, group));
        }
        String word = date.group(group).toUpperCase(Locale.ROOT);
        return Stream.of(Month.values())
                .filter(month -> month.name().startsWith(word))
                .findFirst()
                .orElseThrow(() -> new DateTimeException(word));
    }

    private static boolean isWord(Matcher date, String group) {
        return Character.isLetter(date.group(group).charAt(0));
    }

    private static int number(Matcher date, String group) {
        return date.group(group) == null ? 0 : Integer.parseInt(date.group(group));
    }
}
