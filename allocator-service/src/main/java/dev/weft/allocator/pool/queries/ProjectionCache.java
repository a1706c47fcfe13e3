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
 * Makes the projections of a pool's future that readers ask for, one at a time, and shares each among them. If they are
 * slow to make, readers get the previous one meanwhile, and making them takes at most a fifth of a core.
 */
final class ProjectionCache {
    private static final Logger LOG = LoggerFactory.getLogger(ProjectionCache.class);

    /** Readers wait for a new projection if the last took less than this. */
    private static final Duration SLOW = Duration.ofMillis(500);

    /**
     * A slow projection is renewed, and later no longer used, when its age reaches these multiples of the time that it
     * took.
     */
    private static final int RENEW_AFTER = 5;

    private static final int DROP_AFTER = 10;

    /** How old a projection of a long queue may be. Its starts are far off, and move little in this time. */
    private static final Duration RECENT = Duration.ofMinutes(1);

    private static final Duration MIN_RENEWAL = Duration.ofSeconds(1);

    private final InstantSource clock;
    private final Executor threads;
    private @Nullable Entry latest;
    private @Nullable CompletableFuture<Entry> inProgress;

    record Entry(PoolSnapshot of, Projection projection, Duration took) {
        boolean isSlow() {
            return took.compareTo(SLOW) >= 0;
        }

        private boolean isReusable(Instant now, int multiple) {
            return isSlow() && now.isBefore(of.at().plus(took.multipliedBy(multiple)));
        }
    }

    ProjectionCache(InstantSource clock, Executor threads) {
        this.clock = clock;
        this.threads = threads;
    }

    /**
     * A projection of the snapshot, or a recent slow one. Empty if none is ready in time. It may wait twice, since the
     * one being made may be of an earlier snapshot.
     */
    Optional<Entry> await(PoolSnapshot snapshot, Duration timeout) {
        try {
            Entry entry = next(snapshot).get(timeout.toMillis(), TimeUnit.MILLISECONDS);
            return Optional.of(
                    entry.of().isBefore(snapshot) && !entry.isSlow()
                            ? next(snapshot).get(timeout.toMillis(), TimeUnit.MILLISECONDS)
                            : entry);
        } catch (TimeoutException slow) {
            LOG.debug("no projection within {}", timeout);
        } catch (ExecutionException refused) {
            LOG.error("the projection failed", refused);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
        return Optional.empty();
    }

    /**
     * The latest projection if it is recent, without waiting. The snapshot is taken only if that projection is due to
     * be renewed.
     */
    synchronized Optional<Projection> recent(Supplier<PoolSnapshot> snapshot) {
        Entry last = latest;
        if (last == null) {
            return Optional.empty();
        }
        Duration age = Duration.between(last.of().at(), clock.instant());
        if (age.compareTo(RECENT) > 0) {
            return Optional.empty();
        }
        if (age.compareTo(last.took().multipliedBy(RENEW_AFTER).plus(MIN_RENEWAL)) >= 0) {
            var unused = startUnlessInProgress(snapshot);
        }
        return Optional.of(last.projection());
    }

    /** Starts one for later readers, unless one is under way. */
    synchronized void startInBackground(PoolSnapshot snapshot) {
        var unused = startUnlessInProgress(() -> snapshot);
    }

    private synchronized CompletableFuture<Entry> next(PoolSnapshot snapshot) {
        Instant now = clock.instant();
        Entry last = latest;
        if (last != null && (!last.of().isBefore(snapshot) || last.isReusable(now, RENEW_AFTER))) {
            return CompletableFuture.completedFuture(last);
        }
        CompletableFuture<Entry> pending = startUnlessInProgress(() -> snapshot);
        return last != null && last.isReusable(now, DROP_AFTER) ? CompletableFuture.completedFuture(last) : pending;
    }

    private CompletableFuture<Entry> startUnlessInProgress(Supplier<PoolSnapshot> snapshot) {
        if (inProgress == null || inProgress.isDone()) {
            PoolSnapshot taken = snapshot.get();
            inProgress = CompletableFuture.supplyAsync(() -> make(taken), threads);
        }
        return inProgress;
    }

    private Entry make(PoolSnapshot snapshot) {
        Instant start = clock.instant();
        var projection = new Projection(snapshot.fullCopy());
        var entry = new Entry(snapshot, projection, Duration.between(start, clock.instant()));
        synchronized (this) {
            latest = entry;
        }
        return entry;
    }
}
