package dev.weft.tables.traffic;

import static dev.weft.tables.traffic.TrafficColumn.CONCURRENCY;
import static dev.weft.tables.traffic.TrafficColumn.TIME;
import static java.util.Objects.requireNonNull;

import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.input.InputFile;
import dev.weft.tables.Column;
import dev.weft.tables.DateParser;
import dev.weft.tables.Header;
import dev.weft.tables.NumberParser;
import dev.weft.tables.Row;
import dev.weft.tables.RowReader;
import dev.weft.tables.TableText;
import dev.weft.tables.traffic.Samples.Sample;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a table of a service's traffic, with rows at any regular step. Rows may be missing, repeated or out of order. */
public final class TrafficReader {
    /** Large enough for minutes since 1970, and too small for seconds since then. */
    private static final double MAX_MINUTE = 1e8;

    private static final double MAX_COUNT = 1e12;

    /** Seconds, milliseconds, microseconds or nanoseconds since 1970. No count of minutes has so many digits. */
    private static final Pattern SINCE_1970 = Pattern.compile("([1-9]\\d{9})(?:\\d{3}){0,3}(?:[.,]\\d+)?");

    private static final Pattern TOTAL = Pattern.compile("(?i)(grand )?total:?|sum");

    private record ParsedRow(Row row, Sample sample) {}

    private final Header header;
    private final TrafficColumn valueColumn;
    private final List<Row> rows;
    private final NumberParser numbers;
    private final DateParser dates;
    private final boolean dated;
    private final NavigableMap<Instant, ParsedRow> byTime = new TreeMap<>();

    private TrafficReader(Header header, TrafficColumn valueColumn, List<Row> rows, ZoneId zone) {
        this.header = header;
        this.valueColumn = valueColumn;
        this.rows = rows;
        numbers = new NumberParser(
                        header, rows.stream().map(this::withoutUnit).toList(), List.of(TIME, valueColumn, CONCURRENCY))
                .decimalPointIfUnsure(header.separator().equals(",") && !hasWholeCounts());
        dates = new DateParser(rows, List.of(TIME), zone);
        dated = date(rows.get(0)).isPresent();
    }

    /** Beside a count of 950, one of 1.250 may well be in thousands. */
    private boolean hasWholeCounts() {
        return valueColumn == TrafficColumn.REQUESTS
                && rows.stream().anyMatch(row -> row.cell(valueColumn).matches("[1-9]\\d{0,2}"));
    }

    public static TrafficHistory read(Path file, ZoneId zone, @Nullable TrafficValues values) {
        return read(InputFile.read(file, TableText.MAX_MEBIBYTES), zone, values);
    }

    /**
     * Reads a file that is already in memory.
     *
     * @param zone of the dates that name none
     * @param values what the user says that the values are, which overrules their heading
     */
    public static TrafficHistory read(byte[] bytes, ZoneId zone, @Nullable TrafficValues values) {
        String text = TableText.decode(bytes);
        Header header = findHeader(text);
        TrafficColumn valueColumn = valueColumn(header).orElseThrow();
        header.checkDistinct(List.of(TIME, valueColumn, CONCURRENCY));
        List<Row> rows = new ArrayList<>();
        RowReader.quoted(text, header, rows::add);
        rows.removeIf(
                row -> !row.has(valueColumn) || TOTAL.matcher(row.cell(TIME)).matches());
        if (rows.isEmpty()) {
            throw new InvalidTrafficException("history", "there are no counts below the header");
        }
        return new TrafficReader(header, valueColumn, rows, zone).history(values);
    }

    private static Header findHeader(String text) {
        Header header = Header.closest(text, List.of(TrafficColumn.values()), TrafficReader::distanceFromComplete);
        if (isOneUnnamedSeries(header)) {
            return header.withColumnAt(
                    TrafficColumn.VALUE, header.unknownColumns().get(0));
        }
        if (distanceFromComplete(header) > 0) {
            String lacking =
                    header.has(TIME) ? "requests" : valueColumn(header).isPresent() ? "time" : "time, requests";
            throw new BadInputException("the header must name the columns time (or minute) and requests; it lacks "
                    + lacking
                    + (header.has(TIME) && header.unknownColumns().size() > 1
                            ? ". Of several series, export their sum, or name one of them value"
                            : ""));
        }
        return header;
    }

    /** A header that names both columns beats an unnamed series, which a title line could be mistaken for. */
    private static int distanceFromComplete(Header header) {
        if (isOneUnnamedSeries(header)) {
            return 1;
        }
        return (header.has(TIME) ? 0 : 2) + (valueColumn(header).isPresent() ? 0 : 2);
    }

    /** Grafana heads a series with its query or its legend. No monitoring tool calls its time column minute. */
    private static boolean isOneUnnamedSeries(Header header) {
        return header.has(TIME)
                && !isHeadedMinute(header)
                && valueColumn(header).isEmpty()
                && header.unknownColumns().size() == 1;
    }

    private static boolean isHeadedMinute(Header header) {
        return Column.normalize(header.heading(TIME)).startsWith("min");
    }

    private static Optional<TrafficColumn> valueColumn(Header header) {
        return TrafficColumn.OF_REQUESTS.stream().filter(header::has).findFirst();
    }

    private TrafficHistory history(@Nullable TrafficValues given) {
        oldestFirst().forEach(this::add);
        var samples =
                new Samples(byTime.values().stream().map(ParsedRow::sample).toList());
        checkStep(samples);
        TrafficValues values = statedValues(given);
        if (values != null) {
            return new TrafficHistory(samples.toRows(values), dated, true);
        }
        if (samples.lookCumulative()) {
            throw new InvalidTrafficException(
                    "values",
                    "the values keep rising, so they could be a running total; say what they are with --values"
                            + " (?values= in the API): cumulative, counts, per-second or per-minute");
        }
        // Either choice gives the same curve. This one keeps a small rate from being rounded away.
        TrafficValues assumed = samples.areWholeNumbers() ? TrafficValues.COUNTS : TrafficValues.PER_SECOND;
        return new TrafficHistory(samples.toRows(assumed), dated, false);
    }

    /** By the unit in the cells, else the user's option, else the heading. Null if none of them says. */
    private @Nullable TrafficValues statedValues(@Nullable TrafficValues given) {
        if (rows.stream()
                .anyMatch(row -> FormattedValue.of(row.cell(valueColumn)).isRate())) {
            return TrafficValues.PER_SECOND;
        }
        if (given != null) {
            return given;
        }
        return switch (valueColumn) {
            case REQUESTS -> TrafficValues.COUNTS;
            case PER_SECOND -> TrafficValues.PER_SECOND;
            case PER_MINUTE -> TrafficValues.PER_MINUTE;
            default -> null;
        };
    }

    /** The order matters where the clocks go back, since an hour's times then come twice. */
    private List<Row> oldestFirst() {
        List<Row> ordered = new ArrayList<>(rows);
        if (dated
                && date(rows.get(rows.size() - 1))
                        .filter(date(rows.get(0)).orElseThrow()::isAfter)
                        .isPresent()) {
            Collections.reverse(ordered);
        }
        return ordered;
    }

    private void add(Row row) {
        if (row.isTooLong()) {
            throw new BadInputException("line " + row.line() + ": " + row.widthMismatch());
        }
        var sample = new Sample(
                time(row),
                number(row, valueColumn, MAX_COUNT),
                row.has(CONCURRENCY) ? number(row, CONCURRENCY, MAX_COUNT) : null);
        ParsedRow earlier = byTime.putIfAbsent(sample.time(), new ParsedRow(row, sample));
        if (earlier != null && !earlier.sample().equals(sample)) {
            throw refusal(row, TIME, "which an earlier row has too, with another count");
        }
    }

    private void checkStep(Samples samples) {
        // A small number under "time" could as well be seconds, or a spreadsheet's days.
        if (!dated && !isHeadedMinute(header) && !samples.areTenMinutesApart()) {
            throw refusal(
                    rows.get(rows.size() - 1),
                    TIME,
                    "but a number counts minutes only at steps of 10; give dates, or name the column minute");
        }
        Instant offStep = samples.firstOffStep();
        if (offStep != null) {
            long step = samples.step().toSeconds();
            throw refusal(
                    requireNonNull(byTime.get(offStep)).row(),
                    TIME,
                    "but rows must be at a regular step, and most are "
                            + (step % 60 == 0 ? step / 60 + " min" : step + " s") + " apart");
        }
    }

    private Instant time(Row row) {
        if (!dated) {
            return Instant.ofEpochSecond(Math.round(60 * number(row, TIME, MAX_MINUTE)));
        }
        ZonedDateTime date = date(row).orElseThrow(() -> refusal(row, TIME, "not a date as in the first row"));
        // A time that has come before is in the second of the two hours that a change of the clocks repeats.
        return (byTime.containsKey(date.toInstant()) ? date.withLaterOffsetAtOverlap() : date).toInstant();
    }

    private Optional<ZonedDateTime> date(Row row) {
        Matcher since1970 = SINCE_1970.matcher(row.cell(TIME));
        return since1970.matches()
                ? Optional.of(Instant.ofEpochSecond(Long.parseLong(since1970.group(1)))
                        .atZone(ZoneOffset.UTC))
                : dates.read(row, TIME);
    }

    private double number(Row row, TrafficColumn column, double max) {
        double number = column == valueColumn
                ? numbers.read(withoutUnit(row), column).orElse(-1)
                        * FormattedValue.of(row.cell(column)).factor()
                : numbers.read(row, column).orElse(-1);
        if (number < 0 || number > max) {
            throw refusal(row, column, "not a number from 0 to " + (long) max);
        }
        return number;
    }

    private Row withoutUnit(Row row) {
        return row.withCell(
                valueColumn, FormattedValue.of(row.cell(valueColumn)).number());
    }

    private InvalidTrafficException refusal(Row row, TrafficColumn column, String complaint) {
        String field = switch (column) {
            case TIME -> isHeadedMinute(header) ? "minute" : "time";
            case CONCURRENCY -> "concurrency";
            default -> "requests";
        };
        return new InvalidTrafficException(
                "history[" + rows.indexOf(row) + "]." + field,
                "line " + row.line() + ": " + row.quoted(column) + ", " + complaint);
    }
}
