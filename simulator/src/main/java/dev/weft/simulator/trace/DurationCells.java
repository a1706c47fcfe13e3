package dev.weft.simulator.trace;

import dev.weft.contracts.json.Durations;
import dev.weft.tables.Column;
import dev.weft.tables.Header;
import dev.weft.tables.NumberParser;
import dev.weft.tables.Row;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads one column of durations, in whole seconds. */
final class DurationCells {
    /** Over 300 years, so that seconds since 1970 pass and milliseconds do not. */
    private static final long MAX_SECONDS = 10_000_000_000L;

    /** Slurm's {@code [D-][HH:]MM:SS}, and Python's {@code 2 days, H:MM:SS}. */
    private static final Pattern SPAN =
            Pattern.compile("(?:(\\d{1,5})(?:-| days?,? ))?(?:(\\d{1,6}):)?(\\d{1,4}):([0-5]\\d(?:[.,]\\d{1,9})?)");

    private final JobColumn column;
    private final NumberParser numbers;
    private final double secondsPerUnit;

    DurationCells(Header header, JobColumn column, NumberParser numbers) {
        this.column = column;
        this.numbers = numbers;
        secondsPerUnit = secondsPerUnit(Column.normalize(header.heading(column)), TraceFormat.isSacct(header));
    }

    /** Slurm counts time limits in minutes, though its {@code ElapsedRaw} is in seconds. */
    private static double secondsPerUnit(String heading, boolean sacct) {
        if (heading.matches(".*(min|mins|minutes)|timelimitraw") || (sacct && heading.equals("timelimit"))) {
            return 60;
        }
        return heading.matches(".*(h|hours)") ? 3600 : heading.endsWith("ms") ? 0.001 : 1;
    }

    /** Whether a bare number is taken for seconds. */
    boolean countsSeconds() {
        return secondsPerUnit == 1;
    }

    long read(Row row) {
        OptionalDouble number = numbers.read(row, column);
        double seconds = number.isPresent()
                ? number.getAsDouble() * secondsPerUnit
                : span(row, column).orElseGet(() -> withUnits(row.cell(column)));
        return whole(seconds, row, column, countsSeconds() ? "seconds or H:MM:SS" : "a number or H:MM:SS");
    }

    /** Parses a duration such as {@code 1h 30m} or {@code 644 s}. Returns -1 for anything else. */
    static double withUnits(String text) {
        return Optional.of(text.replace(" ", ""))
                .filter(spelling -> spelling.matches("(?i).*[dhms]"))
                .flatMap(Durations::parse)
                .map(duration -> (double) duration.toSeconds())
                .orElse(-1.0);
    }

    static long whole(double seconds, Row row, JobColumn column, String expected) {
        if (seconds < 0 || seconds > MAX_SECONDS) {
            throw UnusableRowException.unreadable(
                    row, column, seconds < 0 ? expected : "under " + MAX_SECONDS + " seconds");
        }
        return Math.round(seconds);
    }

    static OptionalDouble span(Row row, JobColumn column) {
        Matcher span = SPAN.matcher(row.cell(column));
        if (!span.matches()) {
            return OptionalDouble.empty();
        }
        if (span.group(2) == null && !TraceFormat.isSacct(row.header())) {
            throw row.ambiguous(column, "hours or minutes; write it as H:MM:SS");
        }
        double seconds = (part(span, 1) * 24 + part(span, 2)) * 3600 + part(span, 3) * 60 + part(span, 4);
        return OptionalDouble.of(seconds);
    }

    private static double part(Matcher span, int group) {
        return span.group(group) == null
                ? 0
                : Double.parseDouble(span.group(group).replace(',', '.'));
    }
}
