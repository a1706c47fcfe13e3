package dev.weft.executor.space;

import dev.weft.contracts.bus.AttemptId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Remembers how a volume filled up, to tell who took the last of its room. */
final class UsageHistory {
    /** A smaller loss of room is nobody's fault, however little is left. */
    private static final long LEAST_LOSS = 8 * Volume.MIB;

    /** One survey is kept for each step of about an eighth in the free room. */
    private static final double LEVELS_PER_E_FOLD = 8;

    /** By how many bytes an attempt has grown since it began. A file may count in all three figures. */
    record Growth(long ofFolders, long ofOpenFiles, long ofCheckpoints) {
        static final Growth NONE = new Growth(0, 0, 0);

        long since(Growth before) {
            return Math.max(0, Math.max(ofFolders - before.ofFolders, ofOpenFiles - before.ofOpenFiles));
        }
    }

    /**
     * Jobs write on while they are measured. So the room that went between two surveys counts from the end of the first
     * to the start of the second, and all that a job took of it shows in its growth.
     */
    record Survey(long freeAtStart, Map<AttemptId, Growth> attempts, long freeAtEnd) {
        private Growth of(AttemptId id) {
            return attempts.getOrDefault(id, Growth.NONE);
        }

        private long level() {
            return (long) (LEVELS_PER_E_FOLD * Math.log((double) freeAtEnd + Volume.MIB));
        }
    }

    /** @param bySaving whether most of the room that it took went into its checkpoint folder */
    record Culprit(AttemptId id, long writtenBytes, boolean bySaving) {}

    /** The latest first. Each had more room than all that came after it. */
    private final Deque<Survey> surveys = new ArrayDeque<>();

    void add(Survey survey) {
        while (!surveys.isEmpty() && surveys.getFirst().level() <= survey.level()) {
            surveys.removeFirst();
        }
        surveys.addFirst(survey);
    }

    /**
     * The attempt that wrote most while the last room went, if the volume is within its reserve and the attempts together
     * wrote at least half of that. What an attempt wrote earlier does not count, however large it is.
     */
    Optional<Culprit> culprit(long reserveBytes) {
        Survey now = surveys.peekFirst();
        if (now == null || now.freeAtStart() >= reserveBytes) {
            return Optional.empty();
        }
        long enough = Math.max(LEAST_LOSS, Math.min(reserveBytes / 2, now.freeAtStart()));
        return surveys.stream()
                .filter(before -> before.freeAtEnd() - now.freeAtStart() >= enough)
                .findFirst()
                .flatMap(before -> culpritBetween(before, now));
    }

    void clear() {
        surveys.clear();
    }

    private static Optional<Culprit> culpritBetween(Survey before, Survey now) {
        Map<AttemptId, Long> written = new HashMap<>();
        now.attempts().forEach((id, growth) -> written.put(id, growth.since(before.of(id))));
        long byAll = written.values().stream().mapToLong(Long::longValue).sum();
        long lost = before.freeAtEnd() - now.freeAtStart();
        return written.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .filter(most -> byAll >= lost / 2)
                .map(most -> {
                    AttemptId id = most.getKey();
                    long saved = now.of(id).ofCheckpoints() - before.of(id).ofCheckpoints();
                    double taken = (double) lost * most.getValue() / byAll;
                    return new Culprit(id, most.getValue(), saved > taken / 2);
                });
    }
}
