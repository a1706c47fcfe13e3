package dev.weft.tables;

import dev.weft.contracts.input.BadInputException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;

/** A table's header row: where it is, what separates its cells, and which columns it has. */
public final class Header {
    /** A title or notes may come before the header, on up to this many lines. */
    private static final int MAX_LINES_SEARCHED = 50;

    private static final int MAX_LINE_CHARS = 100_000;
    private static final List<String> SEPARATORS = List.of("|", ",", ";", "\t");
    /**
     * sacct's {@code --delimiter} can be any text, so the punctuation after the first heading is tried as a separator
     * too.
     */
    private static final Pattern CUSTOM_SEPARATOR = Pattern.compile("\\w+([\\p{Punct}&&[^\"_]]{1,8})\\w");

    private final int line;
    private final String separator;
    private final boolean hasQuotes;
    private final List<String> headings;
    private final List<String> normalizedHeadings;
    private final Map<Column, Integer> indexes = new LinkedHashMap<>();

    private Header(
            int line, String separator, boolean hasQuotes, List<String> headings, List<? extends Column> columns) {
        this.line = line;
        this.separator = separator;
        this.hasQuotes = hasQuotes;
        this.headings = headings;
        normalizedHeadings = headings.stream().map(Column::normalize).toList();
        for (Column column : columns) {
            column.headings().stream()
                    .map(this::indexOf)
                    .filter(index -> index >= 0)
                    .findFirst()
                    .ifPresent(index -> indexes.put(column, index));
        }
    }

    /** Finds the first line for which {@code lacking} is 0, or else the line for which it is lowest. */
    public static Header closest(String text, List<? extends Column> columns, ToIntFunction<Header> lacking) {
        List<String> lines = firstLines(text);
        Header closest = new Header(1, ",", false, List.of(), columns);
        for (int index = 0; index < lines.size() && lacking.applyAsInt(closest) > 0; index++) {
            String line = lines.get(index);
            for (String separator : separators(line)) {
                var header = new Header(index + 1, separator, line.contains("\""), cells(line, separator), columns);
                if (lacking.applyAsInt(header) < lacking.applyAsInt(closest)) {
                    closest = header;
                }
            }
        }
        return closest;
    }

    /** For a file that has no header. */
    public static Header given(String text, List<? extends Column> columns, List<String> headings) {
        List<String> lines = firstLines(text);
        String separator = SEPARATORS.stream()
                .max(Comparator.comparingLong(candidate -> lines.stream()
                        .filter(line -> line.split(Pattern.quote(candidate), -1).length == headings.size())
                        .count()))
                .orElseThrow();
        return new Header(0, separator, false, headings, columns);
    }

    /** The lines among which a header is looked for. */
    public static List<String> firstLines(String text) {
        return text.lines()
                .limit(MAX_LINES_SEARCHED)
                .map(line -> line.length() > MAX_LINE_CHARS ? "" : line)
                .toList();
    }

    /** Refuses a header that has one of these columns twice. */
    public void checkDistinct(List<? extends Column> columns) {
        for (Column column : columns) {
            if (hasTwice(column)) {
                throw new BadInputException("line " + line + ": there are two columns named " + heading(column));
            }
        }
    }

    public boolean hasTwice(Column column) {
        return has(column)
                && normalizedHeadings.lastIndexOf(normalizedHeadings.get(indexOf(column))) != indexOf(column);
    }

    /** The indexes of the columns that have a heading, but none that the reader looks for. */
    public List<Integer> unknownColumns() {
        return IntStream.range(0, width())
                .filter(index ->
                        !indexes.containsValue(index) && !headings.get(index).isBlank())
                .boxed()
                .toList();
    }

    /** The same header, in which the cells at {@code index} are read as {@code column}, whatever their heading. */
    public Header withColumnAt(Column column, int index) {
        var header = new Header(line, separator, hasQuotes, headings, List.copyOf(indexes.keySet()));
        header.indexes.put(column, index);
        return header;
    }

    public String separator() {
        return separator;
    }

    public boolean hasQuotes() {
        return hasQuotes;
    }

    public boolean has(Column column) {
        return indexes.containsKey(column);
    }

    /** As the file spells it, or empty. */
    public String heading(Column column) {
        return has(column) ? headings.get(indexOf(column)) : "";
    }

    /** Counts from 0, and is -1 if the file has no such heading. */
    public int indexOf(String heading) {
        return normalizedHeadings.indexOf(Column.normalize(heading));
    }

    int indexOf(Column column) {
        return indexes.getOrDefault(column, -1);
    }

    Collection<Integer> indexes() {
        return indexes.values();
    }

    List<String> headings() {
        return headings;
    }

    int width() {
        return headings.size();
    }

    /** Counts from 1, and is 0 if the file has no header. */
    int line() {
        return line;
    }

    static CSVFormat format(String separator) {
        return CSVFormat.DEFAULT
                .builder()
                .setDelimiter(separator)
                .setIgnoreSurroundingSpaces(true)
                .setIgnoreEmptyLines(false)
                .get();
    }

    private static Set<String> separators(String line) {
        Set<String> separators = new LinkedHashSet<>(SEPARATORS);
        Matcher custom = CUSTOM_SEPARATOR.matcher(line);
        if (custom.lookingAt()) {
            separators.add(custom.group(1));
        }
        return separators;
    }

    private static List<String> cells(String line, String separator) {
        try (CSVParser parser = CSVParser.parse(line, format(separator))) {
            List<String> cells = new ArrayList<>();
            parser.forEach(record -> cells.addAll(record.toList()));
            return cells;
        } catch (IOException | UncheckedIOException notThisFormat) {
            return List.of();
        }
    }
}
