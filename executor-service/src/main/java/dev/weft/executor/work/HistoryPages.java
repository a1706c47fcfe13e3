package dev.weft.executor.work;

import dev.weft.contracts.bus.AttemptHistory;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import dev.weft.executor.work.Journal.Entry;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lists, a page at a time, the attempts that a host has run, for a stack that was restored from a backup. */
final class HistoryPages {
    /** A page ends once it has this much JSON, which leaves room for one more spec within a report's size limit. */
    private static final int PAGE_CHARS = 128 * 1024;

    private HistoryPages() {}

    /**
     * Returns the page that follows {@code key}.
     *
     * @param present the journal's current entries
     */
    static AttemptHistory after(String key, Journal journal, List<Entry> present) {
        Map<AttemptId, Entry> entries = present.stream().collect(Collectors.toMap(Entry::id, entry -> entry));
        List<AttemptId> ids = Stream.concat(entries.keySet().stream(), journal.archivedIds().stream())
                .distinct()
                .filter(id -> AttemptHistory.key(id).compareTo(key) > 0)
                .sorted(Comparator.comparing(AttemptHistory::key))
                .toList();
        List<AttemptHistory.Part> parts = new ArrayList<>();
        int chars = 0;
        for (AttemptId id : ids) {
            Entry entry = journal.archived(id).orElse(entries.get(id));
            if (entry != null) {
                var part = new AttemptHistory.Part(
                        entry.assignment(),
                        entry.asWork(null),
                        entry.inSet() && entry.stop() == Outcome.CANCELLED,
                        !entry.inSet());
                parts.add(part);
                chars += Json.write(part).length();
            }
            if (chars >= PAGE_CHARS) {
                break;
            }
        }
        return new AttemptHistory(key, parts);
    }
}
