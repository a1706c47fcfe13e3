package dev.weft.executor.space;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * A thread for calls to one file system. On a network mount such a call can hang for ever, and cannot be interrupted.
 */
final class StorageThread implements Executor, AutoCloseable {
    /** How long a caller waits. Callers do not wait at all while a call has been running for this long. */
    private static final Duration MAX_WAIT = Duration.ofSeconds(2);

    private final ScheduledExecutorService thread;
    private volatile @Nullable Long busySince;

    StorageThread() {
        var factory = new CustomizableThreadFactory("weft-disk-guard-");
        factory.setDaemon(true);
        thread = Executors.newSingleThreadScheduledExecutor(factory);
    }

    /** Completes with false if the question throws, or is not answered in time. */
    CompletableFuture<Boolean> ask(BooleanSupplier question) {
        Long since = busySince;
        if (since != null && System.nanoTime() - since >= MAX_WAIT.toNanos()) {
            return CompletableFuture.completedFuture(false);
        }
        return CompletableFuture.supplyAsync(question::getAsBoolean, this)
                .orTimeout(MAX_WAIT.toMillis(), TimeUnit.MILLISECONDS)
                .exceptionally(unanswered -> false);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task logs its own failure, and ends with the thread.
    void repeat(Runnable task, Duration pause) {
        thread.scheduleWithFixedDelay(() -> timed(task), 0, pause.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public void execute(Runnable task) {
        thread.execute(() -> timed(task));
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    private void timed(Runnable task) {
        busySince = System.nanoTime();
        try {
            task.run();
        } finally {
            busySince = null;
        }
    }
}
