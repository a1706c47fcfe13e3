package dev.weft.client.api;

import dev.weft.client.console.CommandException;
import java.time.Duration;

/** A length of time to keep trying for, with pauses that grow so that a short wait is prompt and a long one cheap. */
public final class WaitBudget {
    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);
    private static final Duration LONGEST_ASKED = Duration.ofSeconds(30);

    /** A pause is this fraction of the time waited so far. */
    private static final int WAITED_PER_PAUSE = 10;

    private final long startNanos = System.nanoTime();
    private final Duration limit;

    public WaitBudget(Duration limit) {
        this.limit = limit;
    }

    public boolean isSpent() {
        return waited().compareTo(limit) >= 0;
    }

    public Duration left() {
        return limit.minus(waited());
    }

    public void pause() {
        pause(Duration.ZERO);
    }

    /** For at least as long as the server asked, up to a point. */
    public void pause(Duration asked) {
        long millis = waited().dividedBy(WAITED_PER_PAUSE).toMillis();
        try {
            long least = Math.max(SHORTEST_PAUSE.toMillis(), Math.min(asked.toMillis(), LONGEST_ASKED.toMillis()));
            Thread.sleep(Math.max(least, Math.min(millis, LONGEST_PAUSE.toMillis())));
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw CommandException.failed("interrupted");
        }
    }

    private Duration waited() {
        return Duration.ofNanos(System.nanoTime() - startNanos);
    }
}
