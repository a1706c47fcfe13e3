package dev.weft.client.picture;

import static java.util.stream.Collectors.toCollection;

import dev.weft.client.picture.GridPicture.Owner;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Gives each visible owner a symbol and a colour. The symbols alone tell owners apart, so colour can be off. */
final class Legend {
    private static final String JOB_SYMBOLS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    private static final String SERVICE_SYMBOLS = "#%@&=$*";
    private static final String SHADES = "░▒▓█";
    private static final char FREE = '·';

    // From the terminal's table of 256. All are light enough for black text: hues for jobs, greys for services.
    private static final int[] JOB_COLOURS = {
        75, 215, 114, 210, 141, 221, 80, 218, 149, 173, 111, 177, 72, 187, 39, 203, 158
    };
    private static final int[] SERVICE_COLOURS = {252, 245, 249, 255};
    private static final Mark OTHERS = new Mark('+', 103, "");

    private static final String RESET = "\u001b[0m";
    private static final int MAX_ENTRY_WIDTH = GridPicture.COLUMNS / 2;

    private record Mark(char symbol, int colour, String label) {}

    private final Map<String, Mark> marks = new LinkedHashMap<>();
    private final boolean colour;
    private final boolean anyShared;
    private int jobs;
    private int services;
    private int unmarked;

    Legend(List<Owner> owners, List<Cell> cells, boolean colour) {
        this.colour = colour;
        anyShared = cells.stream().anyMatch(Cell::isShared);
        Set<String> visible =
                cells.stream().map(Cell::owner).filter(Objects::nonNull).collect(toCollection(LinkedHashSet::new));
        for (Owner owner : owners) {
            if (visible.remove(owner.id())) {
                mark(owner);
            }
        }
        visible.forEach(id -> mark(Owner.job(id, id)));
    }

    private void mark(Owner owner) {
        if (owner.service() && services < SERVICE_SYMBOLS.length()) {
            marks.put(
                    owner.id(),
                    new Mark(
                            SERVICE_SYMBOLS.charAt(services),
                            SERVICE_COLOURS[services % SERVICE_COLOURS.length],
                            owner.label()));
            services++;
        } else if (jobs < JOB_SYMBOLS.length()) {
            marks.put(
                    owner.id(),
                    new Mark(JOB_SYMBOLS.charAt(jobs), JOB_COLOURS[jobs % JOB_COLOURS.length], owner.label()));
            jobs++;
        } else {
            unmarked++;
        }
    }

    String heading(String text) {
        return colour ? "\u001b[1m" + text + RESET : text;
    }

    /** A line of cells, each {@code cellWidth} characters wide. */
    String paint(List<Cell> cells, int cellWidth) {
        StringBuilder line = new StringBuilder();
        int from = 0;
        for (int to = 1; to <= cells.size(); to++) {
            if (to == cells.size() || !cells.get(to).equals(cells.get(from))) {
                line.append(run(cells.get(from), (to - from) * cellWidth));
                from = to;
            }
        }
        return line.toString();
    }

    private String run(Cell cell, int width) {
        if (cell.owner() != null) {
            return run(marks.getOrDefault(cell.owner(), OTHERS), width);
        }
        char symbol = cell.isShared() ? SHADES.charAt((int) (cell.used() * (SHADES.length() - 1))) : FREE;
        return String.valueOf(symbol).repeat(width);
    }

    /** In colour, a run of cells is one bar with its symbol at the start. Without colour the symbol is repeated. */
    private String run(Mark mark, int width) {
        return colour
                ? "\u001b[38;5;16;48;5;" + mark.colour() + "m" + mark.symbol() + " ".repeat(width - 1) + RESET
                : String.valueOf(mark.symbol()).repeat(width);
    }

    List<String> lines() {
        List<Mark> entries = new ArrayList<>(marks.values());
        if (unmarked > 0) {
            entries.add(new Mark(OTHERS.symbol(), OTHERS.colour(), unmarked + " more"));
        }
        int longest = entries.stream()
                .mapToInt(mark -> Labels.width(mark.label()))
                .max()
                .orElse(0);
        int entryWidth = Math.min(MAX_ENTRY_WIDTH, "x ".length() + longest + "  ".length());
        int perLine = GridPicture.COLUMNS / entryWidth;
        List<String> lines = new ArrayList<>();
        for (int first = 0; first < entries.size(); first += perLine) {
            StringBuilder line = new StringBuilder();
            for (Mark mark : entries.subList(first, Math.min(entries.size(), first + perLine))) {
                line.append(run(mark, 1))
                        .append(' ')
                        .append(Labels.fit(mark.label(), entryWidth - 3))
                        .append(' ');
            }
            lines.add(line.toString());
        }
        lines.add(FREE + " free"
                + (anyShared
                        ? "   in use: ░ under a third  ▒ under two thirds  ▓ more  █ all, by several owners"
                        : ""));
        return lines;
    }
}
