package dev.weft.executor.work;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** How long a condition has held at every look. Time in which nobody looked never counts. */
final class Streak {
    /**
     * Looks are 2 seconds apart, or a few more where nvidia-smi is slow. After a longer gap, as when it hung or the
     * executor was paused, the time between two looks is unknown.
     */
    private static final Duration LONGEST_GAP = Duration.ofSeconds(10);

    private @Nullable Instant first;
    private Instant last = Instant.EPOCH;
    private boolean pausedForSave;

    /** False too if the clock was set back between the two. */
    static boolean areConsecutive(Instant look, Instant next) {
        return !next.isBefore(look) && Duration.between(look, next).compareTo(LONGEST_GAP) <= 0;
    }

    /**
     * Takes one look. If the condition stops holding just after a request to save, the streak neither grows nor ends until
     * that save is over. It ends then unless the job has answered.
     */
    void look(boolean holds, @Nullable PeriodicSave save, Instant now) {
        if (pausedForSave && (save == null || !save.isUnderWay(now))) {
            pausedForSave = false;
            if (save == null || save.answeredAt() == null) {
                end();
            }
        }
        pausedForSave |= !holds && save != null && save.wasJustAsked(now);
        if (pausedForSave && first != null && areConsecutive(last, now)) {
            first = first.plus(Duration.between(last, now));
            last = now;
        } else if (holds) {
            extend(now);
        } else {
            end();
        }
    }

    void extend(Instant now) {
        if (first == null || !areConsecutive(last, now)) {
            first = now;
        }
        last = now;
    }

    void end() {
        first = null;
        pausedForSave = false;
    }

    /** The time from its first look to its last. Null until it has had two, and once the last is too old. */
    @Nullable
    Duration length(Instant now) {
        return first == null || !first.isBefore(last) || !areConsecutive(last, now)
                ? null
                : Duration.ofMillis(Duration.between(first, last).toMillis());
    }
}
