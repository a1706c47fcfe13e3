package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.CheckpointSchedule;
import dev.weft.contracts.jobs.Saves;
import dev.weft.executor.work.Journal.Entry;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The latest save that a running job was asked for. What an idle job prints or computes for it is Weft's doing, and no
 * sign that the job works. The bounds are narrow, since real work that is taken for a save could get a healthy job stopped.
 *
 * @param answeredAt null while the request is open
 */
public record PeriodicSave(Instant askedAt, @Nullable Instant answeredAt) {
    /** What a job does is seen this much later at most: it takes two looks, and for a container the copy of its log. */
    private static final Duration SEEN_WITHIN = Duration.ofSeconds(5);

    private static final Duration LONGEST = Duration.ofMinutes(5);

    /** With more frequent saves, much of a job's real work would begin just after a request. */
    private static final Duration SHORTEST_INTERVAL = Duration.ofMinutes(1);

    static Optional<PeriodicSave> of(Entry entry) {
        CheckpointSchedule rhythm = entry.rhythm();
        if (rhythm == null || rhythm.every().compareTo(SHORTEST_INTERVAL) < 0) {
            return Optional.empty();
        }
        Instant open = entry.saving().askedAt();
        Saves done = entry.saving().saves();
        return open != null
                ? Optional.of(new PeriodicSave(open, null))
                : Optional.ofNullable(done)
                        .map(last -> new PeriodicSave(last.lastAt().minus(last.lastTook()), last.lastAt()));
    }

    boolean wasJustAsked(Instant now) {
        return !now.isBefore(askedAt) && now.isBefore(askedAt.plus(SEEN_WITHIN));
    }

    boolean isUnderWay(Instant now) {
        return now.isBefore(askedAt.plus(LONGEST))
                && (answeredAt == null || now.isBefore(answeredAt.plus(SEEN_WITHIN)));
    }
}
