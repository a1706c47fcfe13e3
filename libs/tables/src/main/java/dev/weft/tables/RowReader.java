package dev.weft.tables;

import dev.weft.contracts.input.BadInputException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/** Splits the text below a header into rows. Blank rows, {@code #} comments and repeated headers are dropped. */
public final class RowReader {
    private static final int MAX_ROWS = 1_000_000;
    private static final Pattern SPREADSHEET_ERROR = Pattern.compile("#(N/A|[A-Z/0]+[!?])");

    private final Header header;
    private final Consumer<Row> receiver;
    private long line;
    private int count;

    private RowReader(Header header, Consumer<Row> receiver) {
        this.header = header;
        this.receiver = receiver;
        line = header.line() + 1L;
    }

    /** Reads CSV, in which a cell may be quoted. */
    public static void quoted(String text, Header header, Consumer<Row> receiver) {
        var rows = new RowReader(header, receiver);
        try (var reader = new BufferedReader(new StringReader(text))) {
            for (int above = 0; above < header.line(); above++) {
                reader.readLine();
            }
            CSVParser parser = CSVParser.parse(reader, Header.format(header.separator()));
            for (CSVRecord record : parser) {
                rows.add(record.toList());
                rows.line = header.line() + parser.getCurrentLineNumber() + 1;
            }
        } catch (IOException | UncheckedIOException broken) {
            throw new BadInputException(
                    "line " + rows.line + ": a quote is not closed, or is followed by more text in its cell");
        }
    }

    /**
     * Reads a table in which nothing is quoted.
     *
     * @param freeTextColumns the indexes of the columns that may hold line breaks; the first may hold separators too
     */
    public static void unquoted(String text, Header header, List<Integer> freeTextColumns, Consumer<Row> receiver) {
        var rows = new RowReader(header, receiver);
        var lines = new UnquotedLines(text, header, freeTextColumns);
        for (List<String> cells = lines.nextRow(); cells != null; cells = lines.nextRow()) {
            rows.add(cells);
            rows.line = header.line() + lines.linesRead() + 1;
        }
    }

    private void add(List<String> padded) {
        List<String> cells = new ArrayList<>(padded);
        cells.replaceAll(
                cell -> cell.replace('\u00A0', ' ').replace('\u202F', ' ').strip());
        if (cells.stream().allMatch(String::isEmpty) || isComment(cells) || isHeader(cells)) {
            return;
        }
        if (++count > MAX_ROWS) {
            throw new BadInputException(String.format(Locale.ROOT, "the file has more than %,d rows", MAX_ROWS));
        }
        for (int index = 0; index < Math.min(cells.size(), header.width()); index++) {
            if (!header.indexes().contains(index)) {
                cells.set(index, "");
            }
        }
        receiver.accept(new Row(line, header, cells));
    }

    /** A spreadsheet's error such as #REF! also starts with #, and so may an id, but an id's row has numbers in it. */
    private static boolean isComment(List<String> cells) {
        return cells.get(0).startsWith("#")
                && !SPREADSHEET_ERROR.matcher(cells.get(0)).matches()
                && cells.stream()
                                .filter(cell -> !cell.isEmpty() && Character.isDigit(cell.charAt(0)))
                                .count()
                        < 2;
    }

    /** Two cells must repeat their headings, since one may do so by chance, as for a user named user. */
    private boolean isHeader(List<String> cells) {
        return header.indexes().stream()
                                .filter(index -> index < cells.size()
                                        && cells.get(index)
                                                .equalsIgnoreCase(
                                                        header.headings().get(index)))
                                .count()
                        >= 2
                && header.indexes().stream()
                        .noneMatch(index ->
                                index < cells.size() && cells.get(index).matches("\\d.*"));
    }
}
