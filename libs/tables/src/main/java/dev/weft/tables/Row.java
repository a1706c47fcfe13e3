package dev.weft.tables;

import dev.weft.contracts.input.BadInputException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A row below a header.
 *
 * @param line counts from 1
 * @param cells without their padding; those of the columns that nobody looks for are emptied, to save memory
 */
public record Row(long line, Header header, List<String> cells) {
    /** sacct's words for a time that never came, and what spreadsheets, data frames and databases write for no value. */
    private static final Pattern NO_VALUE =
            Pattern.compile("(?i)|unknown|none|invalid|#?n/?a|nan|nat|null|undefined|-");

    /** Empty if the file has no such column. */
    public String cell(Column column) {
        int index = header.indexOf(column);
        return index >= 0 && index < cells.size() ? cells.get(index) : "";
    }

    /** The same row with other text in a cell that it has. */
    public Row withCell(Column column, String text) {
        if (text.equals(cell(column))) {
            return this;
        }
        List<String> changed = new ArrayList<>(cells);
        changed.set(header.indexOf(column), text);
        return new Row(line, header, changed);
    }

    public boolean has(Column column) {
        return !NO_VALUE.matcher(cell(column)).matches();
    }

    /** Text beyond the last heading means that a stray separator has shifted the cells. */
    public boolean isTooLong() {
        return cells.stream().skip(header.width()).anyMatch(cell -> !cell.isEmpty());
    }

    /** Whether it ends before one of the columns that are looked for. */
    public boolean isCutShort() {
        return header.indexes().stream().anyMatch(index -> index >= cells.size());
    }

    /** The message for a row that is too long or cut short. */
    public String widthMismatch() {
        return "the row has " + cells.size() + " cells and the header " + header.width();
    }

    /** The error for a cell that can be read in two ways. A guess could misread the whole column. */
    public BadInputException ambiguous(Column column, String readings) {
        return new BadInputException("line " + line + ": " + quoted(column) + ", which could be " + readings);
    }

    /** As in {@code gpus is "many"}. */
    public String quoted(Column column) {
        return "%s is \"%.60s\"".formatted(header.heading(column), cell(column));
    }
}
