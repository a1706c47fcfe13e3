package dev.weft.executor.space;

import dev.weft.contracts.bus.AttemptId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Records how a volume filled up, to tell which attempt took the last of its free space. */
final class UsageHistory {
    /** No attempt is blamed for a smaller loss of free space, however little is left. */
    private static final long MIN_LOSS_BYTES = 8 * Volume.MIB;

    /** Surveys are kept on a logarithmic scale: one for each change of about an eighth in the free space. */
    private static final double LEVELS_PER_E_FOLD = 8;

    /** By how many bytes an attempt's files have grown since it started. One file may count in all three figures. */
    record Growth(long ofFolders, long ofOpenFiles, long ofCheckpoints) {
        static final Growth NONE = new Growth(0, 0, 0);

        long since(Growth before) {
            return Math.max(0, Math.max(ofFolders - before.ofFolders, ofOpenFiles - before.ofOpenFiles));
        }
    }

    /**
     * One measurement of all attempts. Jobs keep writing during it, so the space lost between two surveys counts from
     * the end of the first to the start of the second. Everything that a job took of that space then shows in its
     * growth.
     */
    record DiskUsageSample(long freeAtStart, Map<AttemptId, Growth> attempts, long freeAtEnd) {
        private Growth of(AttemptId id) {
            return attempts.getOrDefault(id, Growth.NONE);
        }

        private long level() {
            return (long) (LEVELS_PER_E_FOLD * Math.log((double) freeAtEnd + Volume.MIB));
        }
    }

    /** @param bySaving whether most of the space that it took went into its checkpoint folder */
    record BlamedAttempt(AttemptId id, long writtenBytes, boolean bySaving) {}

    /** Newest first. Each survey had more free space than all later ones. */
    private final Deque<DiskUsageSample> surveys = new ArrayDeque<>();

    void add(DiskUsageSample survey) {
        while (!surveys.isEmpty() && surveys.getFirst().level() <= survey.level()) {
            surveys.removeFirst();
        }
        surveys.addFirst(survey);
    }

    /**
     * Returns the attempt that wrote most while the last free space went, provided that less than the reserve is free
     * and that all attempts together wrote at least half of the loss. What an attempt wrote earlier does not count,
     * however large.
     */
    Optional<BlamedAttempt> culprit(long reserveBytes) {
        DiskUsageSample now = surveys.peekFirst();
        if (now == null || now.freeAtStart() >= reserveBytes) {
            return Optional.empty();
        }
        long enough = Math.max(MIN_LOSS_BYTES, Math.min(reserveBytes / 2, now.freeAtStart()));
        return surveys.stream()
                .filter(before -> before.freeAtEnd() - now.freeAtStart() >= enough)
                .findFirst()
                .flatMap(before -> culpritBetween(before, now));
    }

    void clear() {
        surveys.clear();
    }

    private static Optional<BlamedAttempt> culpritBetween(DiskUsageSample before, DiskUsageSample now) {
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
                    return new BlamedAttempt(id, most.getValue(), saved > taken / 2);
                });
    }
}
