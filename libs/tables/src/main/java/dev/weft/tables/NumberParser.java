package dev.weft.tables;

import java.util.EnumSet;
import java.util.List;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads numbers as a file writes them. 12.000 is twelve in some countries and twelve thousand in others. */
public final class NumberParser {
    private static final Pattern PLAIN = Pattern.compile("\\+?\\d{1,20}([.,]\\d{1,20})?(?:[eE][+-]?\\d{1,2})?");
    private static final Pattern GROUPED =
            Pattern.compile("\\+?([1-9]\\d{0,2}([ '’.,])\\d{3}(?:\\2\\d{3}){0,4})((?!\\2)[.,]\\d{1,20})?");
    private static final Pattern AMBIGUOUS = Pattern.compile("\\+?[1-9]\\d{0,2}([.,])\\d{3}");

    private enum Style {
        DECIMAL_POINT,
        DECIMAL_COMMA
    }

    private final Set<Style> seen = EnumSet.noneOf(Style.class);

    /** Learns the file's decimal mark from the numbers that leave no doubt. */
    public NumberParser(Header header, List<Row> rows, List<? extends Column> columns) {
        for (Row row : rows) {
            columns.forEach(column -> learn(row.cell(column)));
        }
        // Where the comma is the decimal mark, spreadsheets separate cells with something else.
        if (seen.isEmpty()
                && header.separator().equals(",")
                && rows.stream()
                        .flatMap(row -> columns.stream().map(row::cell))
                        .anyMatch(NumberParser::hasCommaGroup)) {
            seen.add(Style.DECIMAL_POINT);
        }
    }

    /** If {@code assumed}, 1.250 is read as a fraction unless the file has shown its decimal mark to be a comma. */
    public NumberParser decimalPointIfUnsure(boolean assumed) {
        if (assumed && seen.isEmpty()) {
            seen.add(Style.DECIMAL_POINT);
        }
        return this;
    }

    private static boolean hasCommaGroup(String text) {
        return text.contains(",") && AMBIGUOUS.matcher(text).matches();
    }

    private void learn(String text) {
        if ((text.indexOf('.') < 0 && text.indexOf(',') < 0)
                || AMBIGUOUS.matcher(text).matches()) {
            return;
        }
        Matcher grouped = GROUPED.matcher(text);
        if (grouped.matches() && grouped.group(3) == null) {
            seen.add(text.contains(",") ? Style.DECIMAL_POINT : Style.DECIMAL_COMMA);
        } else if (grouped.matches() || PLAIN.matcher(text).matches()) {
            seen.add(text.lastIndexOf('.') > text.lastIndexOf(',') ? Style.DECIMAL_POINT : Style.DECIMAL_COMMA);
        }
    }

    /** Empty if the cell is negative, or no number. */
    public OptionalDouble read(Row row, Column column) {
        String text = row.cell(column);
        if (AMBIGUOUS.matcher(text).matches()) {
            if (seen.size() != 1) {
                throw row.ambiguous(column, "thousands or a fraction; write whole numbers, in digits alone");
            }
            text = text.replace(seen.contains(Style.DECIMAL_POINT) ? "," : ".", "");
        } else {
            Matcher grouped = GROUPED.matcher(text);
            if (grouped.matches()) {
                text = grouped.group(1).replace(grouped.group(2), "") + text.substring(grouped.end(1));
            }
        }
        return PLAIN.matcher(text).matches()
                ? OptionalDouble.of(Double.parseDouble(text.replace(',', '.')))
                : OptionalDouble.empty();
    }
}
