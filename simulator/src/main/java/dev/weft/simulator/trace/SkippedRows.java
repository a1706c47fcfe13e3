package dev.weft.simulator.trace;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Counts the rows that are left out, and keeps the first of each reason as an example. */
final class SkippedRows {
    private final Map<SkipReason, Trace.Skipped> byReason = new EnumMap<>(SkipReason.class);

    void add(SkipReason reason, long line, String detail) {
        Trace.Skipped known = byReason.get(reason);
        byReason.put(
                reason,
                known == null
                        ? new Trace.Skipped(reason, 1, line, detail)
                        : new Trace.Skipped(reason, known.rows() + 1, known.line(), known.detail()));
    }

    int count(SkipReason reason) {
        Trace.Skipped known = byReason.get(reason);
        return known == null ? 0 : known.rows();
    }

    List<Trace.Skipped> all() {
        return List.copyOf(byReason.values());
    }
}
