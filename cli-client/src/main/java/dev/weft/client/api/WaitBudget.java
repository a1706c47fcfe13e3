package dev.weft.client.api;

import dev.weft.client.console.CommandException;
import java.time.Duration;

/**
 * A time limit for polling or retrying. Its pauses grow with the time already waited, so a short wait ends promptly and
 * a long one sends few requests.
 */
public final class WaitBudget {
    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);
    private static final Duration LONGEST_REQUESTED_PAUSE = Duration.ofSeconds(30);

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

    /** Pauses for at least the time that the server requested, but no longer than {@link #LONGEST_REQUESTED_PAUSE}. */
    public void pause(Duration requested) {
        long millis = waited().dividedBy(WAITED_PER_PAUSE).toMillis();
        try {
            long least = Math.max(
                    SHORTEST_PAUSE.toMillis(), Math.min(requested.toMillis(), LONGEST_REQUESTED_PAUSE.toMillis()));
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
