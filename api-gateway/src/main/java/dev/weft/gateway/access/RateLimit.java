package dev.weft.gateway.access;

import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.ProblemReplies;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.springframework.http.HttpStatus;
import org.springframework.util.ConcurrentLruCache;

/** A token bucket for each key: so many actions a second, with unused ones saved up for a burst. */
public final class RateLimit {
    static final Duration SAVED = Duration.ofSeconds(10);

    /** A key that is pushed out starts afresh, which errs on the side of the caller. */
    private static final int MAX_KEYS = 10_000;

    private final long nanosPerAction;
    private final LongSupplier nanoTime;

    /** For each key, the time up to which it has used its allowance. */
    private final ConcurrentLruCache<String, AtomicLong> spentUntil;

    public RateLimit(int perSecond) {
        this(perSecond, System::nanoTime);
    }

    RateLimit(int perSecond, LongSupplier nanoTime) {
        if (perSecond < 1) {
            throw new IllegalArgumentException("a rate must be at least 1 a second, not " + perSecond);
        }
        this.nanosPerAction = Duration.ofSeconds(1).toNanos() / perSecond;
        this.nanoTime = nanoTime;
        this.spentUntil = new ConcurrentLruCache<>(MAX_KEYS, key -> new AtomicLong(Long.MIN_VALUE));
    }

    /** Counts one action, if the key's rate allows it. A refused action is not counted. */
    public boolean admits(String key) {
        long now = nanoTime.getAsLong();
        long before = spentUntil.get(key).getAndUpdate(spent -> next(spent, now) <= now ? next(spent, now) : spent);
        return next(before, now) <= now;
    }

    public static void refuse(String code, String detail, HttpServletResponse response) throws IOException {
        ProblemReplies.write(new ApiException(HttpStatus.TOO_MANY_REQUESTS, code, detail), response);
    }

    private long next(long spent, long now) {
        return Math.max(spent, now - SAVED.toNanos()) + nanosPerAction;
    }
}
