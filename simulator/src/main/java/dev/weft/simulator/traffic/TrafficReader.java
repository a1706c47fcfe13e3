package dev.weft.simulator.traffic;

import static dev.weft.forecasting.traffic.TrafficForecaster.STEP;

import dev.weft.contracts.input.BadInputException;
import dev.weft.simulator.table.Column;
import dev.weft.simulator.table.Dates;
import dev.weft.simulator.table.Header;
import dev.weft.simulator.table.Numbers;
import dev.weft.simulator.table.Row;
import dev.weft.simulator.table.Rows;
import dev.weft.simulator.table.TextFile;
import dev.weft.simulator.traffic.Traffic.Count;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads CSV with a row for every ten minutes: when they begin, as a minute or a date, and the requests in them. */
public final class TrafficReader {
    private static final Duration MAX_SPAN = Duration.ofDays(3660);

    /** Minutes since 1970 pass, and seconds since then do not. */
    private static final double MAX_MINUTE = 1e8;

    /** As monitoring systems export a time. No count of minutes has so many digits. */
    private static final Pattern SECONDS_SINCE_1970 = Pattern.compile("([1-9]\\d{9})(\\.0+)?");

    private static final double MAX_COUNT = 1e12;

    private enum Heading implements Column {
        TIME("minute", "minutes", "min", "time", "timestamp", "datetime", "date"),
        REQUESTS("requests", "request_count", "num_requests", "count"),
        CONCURRENCY("concurrency");

        private final String names;

        Heading(String... names) {
            this.names = String.join(" ", names);
        }

        @Override
        public List<String> headings() {
            return List.of(names.split(" ", -1));
        }
    }

    private final Numbers numbers;
    private final Dates dates;
    private final boolean dated;
    private final NavigableMap<Instant, Count> counts = new TreeMap<>();

    private TrafficReader(Header header, List<Row> rows, ZoneId zone) {
        numbers = new Numbers(header, rows, List.of(Heading.values()));
        dates = new Dates(rows, List.of(Heading.TIME), zone);
        dated = date(rows.get(0)).isPresent();
    }

    /** Rows may be missing, blank, repeated or out of order. {@code zone} is that of the dates that name none. */
    public static Traffic read(Path file, ZoneId zone) {
        String text = TextFile.read(file);
        Header header = Header.closest(
                text, List.of(Heading.values()), found -> lacking(found).size());
        if (!lacking(header).isEmpty()) {
            throw new BadInputException("the header must name the columns minute (or time) and requests; it lacks "
                    + String.join(", ", lacking(header)));
        }
        header.checkDistinct(List.of(Heading.values()));
        List<Row> rows = new ArrayList<>();
        Rows.quoted(text, header, rows::add);
        rows.removeIf(
                row -> !row.has(Heading.REQUESTS) || row.cell(Heading.TIME).matches("(?i)(grand )?total:?|sum"));
        if (rows.isEmpty()) {
            throw new BadInputException("there are no counts below the header");
        }
        var reader = new TrafficReader(header, rows, zone);
        rows.forEach(reader::add);
        return reader.checked();
    }

    private static List<String> lacking(Header header) {
        return Stream.of(Heading.TIME, Heading.REQUESTS)
                .filter(column -> !header.has(column))
                .map(column -> column.headings().get(0))
                .toList();
    }

    private void add(Row row) {
        if (row.isTooLong()) {
            throw refusal(row, row.lengthBesideHeader());
        }
        var count = new Count(
                time(row),
                Math.round(number(row, Heading.REQUESTS, MAX_COUNT)),
                row.has(Heading.CONCURRENCY) ? number(row, Heading.CONCURRENCY, MAX_COUNT) : null);
        if (!counts.isEmpty()
                && Duration.between(counts.firstKey(), count.time()).toSeconds() % STEP.toSeconds() != 0) {
            throw refusal(
                    row,
                    row.quoted(Heading.TIME) + ", but rows must be 10 minutes apart"
                            + (dated ? "" : ", and a number counts minutes"));
        }
        if (!counts.computeIfAbsent(count.time(), time -> count).equals(count)) {
            throw refusal(row, row.quoted(Heading.TIME) + ", which an earlier row has too, with another count");
        }
    }

    private Instant time(Row row) {
        if (!dated) {
            return Instant.ofEpochSecond(Math.round(60 * number(row, Heading.TIME, MAX_MINUTE)));
        }
        ZonedDateTime date = date(row)
                .orElseThrow(() -> refusal(row, row.quoted(Heading.TIME) + ", not a date as in the first row"));
        // When the clocks go back, an hour's rows come twice.
        return (counts.containsKey(date.toInstant()) ? date.withLaterOffsetAtOverlap() : date).toInstant();
    }

    private Optional<ZonedDateTime> date(Row row) {
        Matcher seconds = SECONDS_SINCE_1970.matcher(row.cell(Heading.TIME));
        return seconds.matches()
                ? Optional.of(
                        Instant.ofEpochSecond(Long.parseLong(seconds.group(1))).atZone(ZoneOffset.UTC))
                : dates.read(row, Heading.TIME);
    }

    private double number(Row row, Heading column, double most) {
        double number = numbers.read(row, column).orElse(-1);
        if (number < 0 || number > most) {
            throw refusal(row, row.quoted(column) + ", not a number from 0 to " + (long) most);
        }
        return number;
    }

    private Traffic checked() {
        if (Duration.between(counts.firstKey(), counts.lastKey()).compareTo(MAX_SPAN) > 0) {
            throw new BadInputException("the rows span more than " + MAX_SPAN.toDays() + " days");
        }
        // An hour's count would be taken for that of ten minutes.
        if (counts.size() > 1 && counts.keySet().stream().noneMatch(time -> counts.containsKey(time.plus(STEP)))) {
            throw new BadInputException("rows must be 10 minutes apart, and no two of these are");
        }
        return new Traffic(List.copyOf(counts.values()), dated);
    }

    private static BadInputException refusal(Row row, String cause) {
        return new BadInputException("line " + row.line() + ": " + cause);
    }
}
