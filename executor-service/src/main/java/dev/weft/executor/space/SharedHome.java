package dev.weft.executor.space;

import dev.weft.contracts.bus.AttemptId;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;

/**
 * Tells which of a user's attempts made their HOME grow. Its files do not show that, so the growth between two measurements
 * goes to the attempt whose processes wrote about as much in that time.
 */
final class SharedHome {
    private static final int MAX_TURNS = 1000;

    private static final double LIKENESS_OF_ENDED = 0.5;

    /** What it wrote while the folder was being measured may show only in the next measurement. */
    private static final double LIKENESS_OF_LAST_WRITER = 0.25;

    private final Map<AttemptId, Long> growth = new HashMap<>();
    private final Map<AttemptId, Long> writtenBefore = new HashMap<>();

    /** From when on each attempt was the one that wrote. */
    private final NavigableMap<Instant, AttemptId> turns = new TreeMap<>();

    private long bytes;
    private Instant measuredAt;

    SharedHome(long bytes, Instant measuredAt) {
        this.bytes = bytes;
        this.measuredAt = measuredAt;
    }

    /** @param written by each attempt that uses it, to any file, since it began. Empty for one whose processes are gone. */
    void measured(long bytesNow, Instant now, Map<AttemptId, OptionalLong> written) {
        growth.keySet().retainAll(written.keySet());
        writtenBefore.keySet().retainAll(written.keySet());
        long change = bytesNow - bytes;
        if (change > 0) {
            writerOf(change, written).ifPresent(writer -> credit(writer, change));
        } else {
            growth.entrySet().stream()
                    .max(Map.Entry.comparingByValue())
                    .ifPresent(most -> most.setValue(most.getValue() + change));
        }
        written.forEach((id, total) -> total.ifPresent(known -> writtenBefore.put(id, known)));
        bytes = bytesNow;
        measuredAt = now;
    }

    long growthBy(AttemptId id) {
        return growth.getOrDefault(id, 0L);
    }

    boolean wasWrittenBy(AttemptId id, Instant at) {
        Map.Entry<Instant, AttemptId> turn = turns.floorEntry(at);
        return turn != null && turn.getValue().equals(id);
    }

    private void credit(AttemptId writer, long change) {
        growth.merge(writer, change, Long::sum);
        if (!wasWrittenBy(writer, measuredAt)) {
            turns.put(measuredAt, writer);
        }
        if (turns.size() > MAX_TURNS) {
            turns.pollFirstEntry();
        }
    }

    private Optional<AttemptId> writerOf(long change, Map<AttemptId, OptionalLong> written) {
        return written.entrySet().stream()
                .max(Comparator.comparingDouble(its -> likeness(its.getKey(), its.getValue(), change)))
                .map(Map.Entry::getKey);
    }

    /** From 0 to 1, which is for an attempt that wrote exactly as much as the folder grew. */
    private double likeness(AttemptId id, OptionalLong total, long change) {
        if (total.isEmpty()) {
            return LIKENESS_OF_ENDED;
        }
        long wrote = Math.max(0, total.getAsLong() - writtenBefore.getOrDefault(id, 0L));
        double ratio = (double) Math.min(wrote, change) / Math.max(wrote, change);
        return wasWrittenBy(id, measuredAt) ? Math.max(ratio, LIKENESS_OF_LAST_WRITER) : ratio;
    }
}
