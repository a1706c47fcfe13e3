package dev.weft.client.console;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Rows of text in aligned columns. Every cell is made safe for a terminal. */
public final class Table {
    private static final int GAP = 2;

    /** If fewer columns than this are left for a long last cell, it is printed below its row. */
    private static final int MIN_WRAP_COLUMNS = 40;

    private final List<List<String>> rows = new ArrayList<>();

    public Table row(Object... cells) {
        rows.add(Stream.of(cells).map(cell -> Text.printable(cell.toString())).toList());
        return this;
    }

    public void print(PrintWriter out) {
        print(out, Integer.MAX_VALUE);
    }

    /** Breaks the last column between words, where a line would be longer than {@code columns}. */
    public void print(PrintWriter out, int columns) {
        int[] widths = new int[rows.stream().mapToInt(List::size).max().orElse(0)];
        for (List<String> row : rows) {
            for (int column = 0; column < row.size(); column++) {
                widths[column] = Math.max(widths[column], width(row.get(column)));
            }
        }
        for (List<String> row : rows) {
            var line = new StringBuilder();
            for (int column = 0; column < row.size() - 1; column++) {
                line.append(row.get(column)).append(" ".repeat(widths[column] - width(row.get(column)) + GAP));
            }
            wrap(line.toString(), row.get(row.size() - 1), columns).forEach(text -> out.println(text.stripTrailing()));
        }
    }

    private static List<String> wrap(String head, String last, int columns) {
        int room = columns - width(head);
        // A single word, such as the heading, gains nothing from moving.
        if (width(last) <= room || !last.contains(" ")) {
            return List.of(head + last);
        }
        List<String> lines = new ArrayList<>();
        boolean beside = room >= MIN_WRAP_COLUMNS;
        String indent = " ".repeat(beside ? width(head) : GAP);
        if (!beside) {
            lines.add(head);
        }
        String line = beside ? head : indent;
        for (String word : last.split(" ", -1)) {
            if (width(line) > indent.length() && width(line) + width(word) > columns) {
                lines.add(line);
                line = indent;
            }
            line += word + " ";
        }
        lines.add(line);
        return lines;
    }

    private static int width(String cell) {
        return cell.codePointCount(0, cell.length());
    }
}
