package dev.weft.client.slurm;

import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The indexes of {@code --array}, in rising order. Weft's job number N of the array runs the Nth of them. */
record ArrayIndexes(List<Integer> indexes, @Nullable Integer maxRunning) {
    private static final int MAX_JOBS = 1000;
    private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9})(?::([1-9]\\d{0,8}))?)?");
    private static final String FORM = "must be such as 0-15, 1,3,8-12 or 0-15:4, and may end in a limit such as %4";

    /** Evenly spaced indexes. */
    record Run(int first, int count, int step) {}

    static ArrayIndexes of(SlurmOptions options) {
        String[] parts = options.get("array").orElseThrow().split("%", 2);
        if (parts.length > 1 && !parts[1].matches("\\d{1,9}")) {
            throw options.refusal("array", FORM);
        }
        var indexes = new TreeSet<Integer>();
        for (String item : parts[0].replaceAll("^\\[|]$", "").split(",", -1)) {
            Matcher range = RANGE.matcher(item);
            if (!range.matches()) {
                throw options.refusal("array", FORM);
            }
            int first = Integer.parseInt(range.group(1));
            int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
            int step = range.group(3) == null ? 1 : Integer.parseInt(range.group(3));
            if (last < first) {
                throw options.refusal("array", "has a range that ends before it begins");
            }
            for (int index = first; index <= last; index += step) {
                if (indexes.add(index) && indexes.size() > MAX_JOBS) {
                    throw options.refusal("array", "has more than " + MAX_JOBS + " indexes: submit it in parts");
                }
            }
        }
        int limit = parts.length > 1 ? Integer.parseInt(parts[1]) : 0;
        // Slurm takes a limit of 0 for none.
        return new ArrayIndexes(List.copyOf(indexes), limit == 0 ? null : Math.min(limit, MAX_JOBS));
    }

    /** The indexes in a short form, since every job of the array carries them. */
    List<Run> runs() {
        List<Run> runs = new ArrayList<>();
        int from = 0;
        while (from < indexes.size()) {
            int step = from + 1 < indexes.size() ? indexes.get(from + 1) - indexes.get(from) : 1;
            int to = from + 1;
            while (to < indexes.size() && indexes.get(to) - indexes.get(to - 1) == step) {
                to++;
            }
            runs.add(new Run(indexes.get(from), to - from, step));
            from = to;
        }
        return runs;
    }
}
