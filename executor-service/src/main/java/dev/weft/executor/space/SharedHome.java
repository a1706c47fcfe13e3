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
 * Works out which of a user's attempts made their shared HOME grow. The files do not show that, so the growth between
 * two measurements is charged to the attempt whose processes wrote the most similar amount in that time.
 */
final class SharedHome {
    private static final int MAX_WRITERS = 1000;

    private static final double SIMILARITY_OF_ENDED = 0.5;

    /** The last writer gets a minimum score, because what it wrote during one measurement may show only in the next. */
    private static final double SIMILARITY_OF_LAST_WRITER = 0.25;

    private final Map<AttemptId, Long> growth = new HashMap<>();
    private final Map<AttemptId, Long> writtenBefore = new HashMap<>();

    /** The attempt that was the writer from each time on. */
    private final NavigableMap<Instant, AttemptId> writers = new TreeMap<>();

    private long bytes;
    private Instant measuredAt;

    SharedHome(long bytes, Instant measuredAt) {
        this.bytes = bytes;
        this.measuredAt = measuredAt;
    }

    /**
     * @param written the total bytes that each attempt with this HOME has written to any file; empty if its processes
     *     are gone
     */
    void measured(long bytesNow, Instant now, Map<AttemptId, OptionalLong> written) {
        growth.keySet().retainAll(written.keySet());
        writtenBefore.keySet().retainAll(written.keySet());
        long change = bytesNow - bytes;
        if (change > 0) {
            writerOf(change, written).ifPresent(writer -> charge(writer, change));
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
        Map.Entry<Instant, AttemptId> writer = writers.floorEntry(at);
        return writer != null && writer.getValue().equals(id);
    }

    private void charge(AttemptId writer, long change) {
        growth.merge(writer, change, Long::sum);
        if (!wasWrittenBy(writer, measuredAt)) {
            writers.put(measuredAt, writer);
        }
        if (writers.size() > MAX_WRITERS) {
            writers.pollFirstEntry();
        }
    }

    private Optional<AttemptId> writerOf(long change, Map<AttemptId, OptionalLong> written) {
        return written.entrySet().stream()
                .max(Comparator.comparingDouble(entry -> similarity(entry.getKey(), entry.getValue(), change)))
                .map(Map.Entry::getKey);
    }

    /** Scores from 0 to 1, where 1 means that the attempt wrote exactly as much as the folder grew. */
    private double similarity(AttemptId id, OptionalLong total, long change) {
        if (total.isEmpty()) {
            return SIMILARITY_OF_ENDED;
        }
        long wrote = Math.max(0, total.getAsLong() - writtenBefore.getOrDefault(id, 0L));
        double ratio = (double) Math.min(wrote, change) / Math.max(wrote, change);
        return wasWrittenBy(id, measuredAt) ? Math.max(ratio, SIMILARITY_OF_LAST_WRITER) : ratio;
    }
}
