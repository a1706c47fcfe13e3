package dev.weft.simulator.trace;

import dev.weft.tables.Column;
import dev.weft.tables.DateParser;
import dev.weft.tables.Header;
import dev.weft.tables.NumberParser;
import dev.weft.tables.Row;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Optional;

/** Reads a trace's points in time, such as submissions and starts, in whole seconds. */
final class TimeCells {
    /** September 2001. No trace is this long, so a larger count of seconds is counted from 1970. */
    private static final long MIN_UNIX_SECONDS = 1_000_000_000L;

    /** The years 2009 to 2064, as a spreadsheet counts days. */
    private static final int MIN_SHEET_DAY = 40_000;

    private static final int MAX_SHEET_DAY = 60_000;

    private final NumberParser numbers;
    private final DateParser dates;
    private final boolean headedSeconds;

    TimeCells(Header header, List<Row> rows, NumberParser numbers, ZoneId zone) {
        this.numbers = numbers;
        dates = new DateParser(
                rows, List.of(JobColumn.SUBMIT, JobColumn.ELIGIBLE, JobColumn.START, JobColumn.END), zone);
        headedSeconds = Column.normalize(header.heading(JobColumn.SUBMIT)).equals("submits");
        if (!headedSeconds
                && rows.stream().allMatch(this::couldBeSheetDay)
                && rows.stream().anyMatch(row -> !row.cell(JobColumn.SUBMIT).matches("\\d*"))) {
            throw rows.get(0)
                    .ambiguous(
                            JobColumn.SUBMIT,
                            "seconds or a spreadsheet's days; format the column as dates, or name it submit_s");
        }
    }

    private boolean couldBeSheetDay(Row row) {
        double number = numbers.read(row, JobColumn.SUBMIT).orElse(0);
        return number >= MIN_SHEET_DAY && number <= MAX_SHEET_DAY;
    }

    /** Whether the row's submission is a date or a time since 1970, and not seconds from the start of the trace. */
    boolean isDated(Row row) {
        return seconds(row, JobColumn.SUBMIT, 0) >= MIN_UNIX_SECONDS
                || (headedSeconds && dates.read(row, JobColumn.SUBMIT).isPresent());
    }

    /**
     * Where a change of the clocks repeats an hour, the first reading that is not before {@code notBefore} is taken.
     */
    long seconds(Row row, JobColumn column, long notBefore) {
        Optional<ZonedDateTime> date = dates.read(row, column);
        if (date.isPresent() && date.get().toEpochSecond() >= 0) {
            long first = date.get().toEpochSecond();
            return first >= notBefore
                    ? first
                    : date.get().withLaterOffsetAtOverlap().toEpochSecond();
        }
        double seconds = numbers.read(row, column)
                .orElseGet(() ->
                        DurationCells.span(row, column).orElseGet(() -> DurationCells.withUnits(row.cell(column))));
        if (seconds >= 1000.0 * MIN_UNIX_SECONDS) {
            seconds /= 1000;
        }
        return DurationCells.whole(seconds, row, column, "seconds or a date");
    }
}
