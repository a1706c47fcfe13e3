package dev.weft.allocator.pool.queries;

import dev.weft.scheduling.outlook.Projection;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Projects a pool when someone asks, one at a time, and shares the result. Where that is slow, readers get the last one
 * while the next is made, and the making takes at most a fifth of a core.
 */
final class ProjectionCache {
    private static final Logger LOG = LoggerFactory.getLogger(ProjectionCache.class);

    /** Readers wait for a new projection if the last took less than this. */
    private static final Duration SLOW = Duration.ofMillis(500);

    /** A slow projection is renewed, and at the latest given up, at these multiples of the time that it took. */
    private static final int RENEW_AFTER = 5;

    private static final int DROP_AFTER = 10;

    /** How old a projection of a long queue may be. Its starts are far off, and move little in this time. */
    private static final Duration RECENT = Duration.ofMinutes(1);

    private static final Duration MIN_RENEWAL = Duration.ofSeconds(1);

    private final InstantSource clock;
    private final Executor threads;
    private @Nullable Made latest;
    private @Nullable CompletableFuture<Made> making;

    record Made(PoolSnapshot of, Projection projection, Duration took) {
        boolean isSlow() {
            return took.compareTo(SLOW) >= 0;
        }

        private boolean serves(Instant now, int multiple) {
            return isSlow() && now.isBefore(of.at().plus(took.multipliedBy(multiple)));
        }
    }

    ProjectionCache(InstantSource clock, Executor threads) {
        this.clock = clock;
        this.threads = threads;
    }

    /** Nothing, if none is ready in time. It may wait twice, since the one under way may be of an earlier snapshot. */
    Optional<Made> near(PoolSnapshot snapshot, Duration timeout) {
        try {
            Made made = next(snapshot).get(timeout.toMillis(), TimeUnit.MILLISECONDS);
            return Optional.of(
                    made.of().isBefore(snapshot) && !made.isSlow()
                            ? next(snapshot).get(timeout.toMillis(), TimeUnit.MILLISECONDS)
                            : made);
        } catch (TimeoutException slow) {
            LOG.debug("no projection within {}", timeout);
        } catch (ExecutionException refused) {
            LOG.error("the projection failed", refused);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
        return Optional.empty();
    }

    /** The last one if it is recent, at once. A snapshot is taken only when that is due to be renewed. */
    synchronized Optional<Projection> recent(Supplier<PoolSnapshot> snapshot) {
        Made last = latest;
        if (last == null) {
            return Optional.empty();
        }
        Duration age = Duration.between(last.of().at(), clock.instant());
        if (age.compareTo(RECENT) > 0) {
            return Optional.empty();
        }
        if (age.compareTo(last.took().multipliedBy(RENEW_AFTER).plus(MIN_RENEWAL)) >= 0) {
            var unused = underWay(snapshot);
        }
        return Optional.of(last.projection());
    }

    /** Starts one for later readers, unless one is under way. */
    synchronized void begin(PoolSnapshot snapshot) {
        var unused = underWay(() -> snapshot);
    }

    private synchronized CompletableFuture<Made> next(PoolSnapshot snapshot) {
        Instant now = clock.instant();
        Made last = latest;
        if (last != null && (!last.of().isBefore(snapshot) || last.serves(now, RENEW_AFTER))) {
            return CompletableFuture.completedFuture(last);
        }
        CompletableFuture<Made> coming = underWay(() -> snapshot);
        return last != null && last.serves(now, DROP_AFTER) ? CompletableFuture.completedFuture(last) : coming;
    }

    private CompletableFuture<Made> underWay(Supplier<PoolSnapshot> snapshot) {
        if (making == null || making.isDone()) {
            PoolSnapshot taken = snapshot.get();
            making = CompletableFuture.supplyAsync(() -> make(taken), threads);
        }
        return making;
    }

    private Made make(PoolSnapshot snapshot) {
        Instant start = clock.instant();
        var projection = new Projection(snapshot.whole());
        var made = new Made(snapshot, projection, Duration.between(start, clock.instant()));
        synchronized (this) {
            latest = made;
        }
        return made;
    }
}
