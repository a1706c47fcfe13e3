package dev.weft.tables;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Splits a table that quotes nothing, as sacct prints it. A free-text cell such as a job's name may hold separators and
 * line breaks, so the header's width is the only sign of where a row ends.
 */
final class UnquotedLines {
    private static final int MAX_LINES_IN_A_ROW = 50;

    private final Iterator<String> lines;
    private final Header header;
    private final Pattern separator;
    private final List<Integer> freeTextColumns;

    /** The cells of the lines that have been looked at and are not yet part of a row. */
    private final List<List<String>> lookahead = new ArrayList<>();

    private long linesRead;

    /** @param freeTextColumns their indexes; a row's surplus separators are taken to belong to the first */
    UnquotedLines(String text, Header header, List<Integer> freeTextColumns) {
        this.header = header;
        this.freeTextColumns = freeTextColumns;
        lines = text.lines().skip(header.line()).iterator();
        separator = Pattern.compile(Pattern.quote(header.separator()));
    }

    /** The lines below the header that the rows so far have taken. */
    long linesRead() {
        return linesRead;
    }

    /** The cells of the next row, or null at the end of the text. */
    @Nullable
    List<String> nextRow() {
        List<String> first = peek(0);
        if (first == null) {
            return null;
        }
        List<String> cells = new ArrayList<>(first);
        int lineCount = appendContinuations(cells);
        if (lineCount > 1 && !isBreakInFreeText(first.size() - 1, cells.size() - header.width())) {
            // The line was cut short, and the lines after it are rows of their own.
            cells = new ArrayList<>(first);
            lineCount = 1;
        }
        lookahead.subList(0, lineCount).clear();
        linesRead += lineCount;
        int surplus = cells.size() - header.width();
        if (surplus > 0 && !freeTextColumns.isEmpty()) {
            int column = freeTextColumns.get(0);
            List<String> pieces = cells.subList(column, column + surplus + 1);
            String whole = String.join(header.separator(), pieces);
            pieces.clear();
            cells.add(column, whole);
        }
        return cells;
    }

    /** Appends the next lines until the row has all its cells, and returns how many lines it then spans. */
    private int appendContinuations(List<String> cells) {
        int lineCount = 1;
        boolean mayContinue = !freeTextColumns.isEmpty() && !cells.get(0).startsWith("#");
        while (mayContinue && cells.size() < header.width() && lineCount < MAX_LINES_IN_A_ROW) {
            List<String> next = peek(lineCount);
            // A line with every cell is a row of its own, unless the break was in the very first cell.
            if (next == null || (next.size() >= header.width() && cells.size() > 1)) {
                break;
            }
            int last = cells.size() - 1;
            cells.set(last, cells.get(last) + "\n" + next.get(0));
            cells.addAll(next.subList(1, next.size()));
            lineCount++;
        }
        return lineCount;
    }

    /** {@code surplus} is how many more cells the joined lines have than the header. */
    private boolean isBreakInFreeText(int brokenCell, int surplus) {
        int column = freeTextColumns.get(0);
        return surplus == 0
                ? freeTextColumns.contains(brokenCell)
                : brokenCell >= column && brokenCell <= column + surplus;
    }

    private @Nullable List<String> peek(int offset) {
        while (lookahead.size() <= offset && lines.hasNext()) {
            lookahead.add(List.of(separator.split(lines.next(), -1)));
        }
        return offset < lookahead.size() ? lookahead.get(offset) : null;
    }
}
