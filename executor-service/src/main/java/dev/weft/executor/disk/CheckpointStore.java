package dev.weft.executor.disk;

import dev.weft.contracts.bus.CheckpointStorage;
import dev.weft.executor.work.JobFolders.StorageBusyException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Guards access to an executor's checkpoint folder. A call to a network mount can hang for ever and cannot be
 * interrupted, so all calls run on one separate thread, and callers wait only briefly for it.
 */
public final class CheckpointStore {
    private static final Logger LOG = LoggerFactory.getLogger(CheckpointStore.class);

    /** How long a caller waits. Callers do not wait at all while a call has been running for this long. */
    private static final Duration MAX_WAIT = Duration.ofSeconds(2);

    /** After a call has run this long the storage is reported as hung, so that the host gets no new work. */
    private static final Duration HANGS_AFTER = Duration.ofSeconds(10);

    /** How long a late result is kept for a caller that asks again. */
    private static final Duration RESULT_RETENTION = Duration.ofSeconds(30);

    private final Path root;
    private final ExecutorService thread;
    private final Map<Object, Future<?>> calls = new ConcurrentHashMap<>();
    private final Map<Object, Long> answeredAt = new ConcurrentHashMap<>();
    private final AtomicBoolean asked = new AtomicBoolean();
    private final AtomicBoolean rereading = new AtomicBoolean();
    private volatile @Nullable Long busySince;
    private volatile @Nullable String id;

    public CheckpointStore(ExecutorFolders data) {
        root = data.checkpointRoot();
        var threads = new CustomizableThreadFactory("weft-checkpoints-");
        threads.setDaemon(true);
        // The thread ends when it is idle, so there is nothing to close.
        thread = new ThreadPoolExecutor(0, 1, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threads);
    }

    /**
     * Returns the last known state, and reads it again in the background, since the storage may be mounted or unmounted
     * at any time.
     */
    CheckpointStorage lastKnown() {
        if (asked.compareAndSet(false, true)) {
            try {
                call(root, this::readId);
            } catch (IOException failure) {
                LOG.warn("Cannot read the checkpoint folder {}: {}", root, failure.toString());
            }
        } else if (rereading.compareAndSet(false, true)) {
            thread.execute(this::reread);
        }
        return new CheckpointStorage(id, isBusyFor(HANGS_AFTER));
    }

    private void reread() {
        busySince = System.nanoTime();
        try {
            readId();
        } catch (IOException failure) {
            LOG.debug("Cannot read the checkpoint folder {}: {}", root, failure.toString());
        } finally {
            busySince = null;
            rereading.set(false);
        }
    }

    /** Must be called only from a task of {@link #call}. */
    String readId() throws IOException {
        try {
            String read = StorageId.of(root);
            id = read;
            return read;
        } catch (IOException failure) {
            id = null;
            throw failure;
        }
    }

    /**
     * Runs the task, or waits for the one that an earlier call with this key left unfinished.
     *
     * @throws StorageBusyException if there is no result yet. The task still completes when the storage responds.
     */
    @SuppressWarnings("unchecked") // One key always stands for one task.
    <T> T call(Object key, Callable<T> task) throws IOException {
        forgetOldResults();
        var call = (Future<T>) calls.computeIfAbsent(key, absent -> thread.submit(() -> timed(key, task)));
        try {
            return call.get(isBusyFor(MAX_WAIT) ? 0 : MAX_WAIT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException failed) {
            if (failed.getCause() instanceof RuntimeException unexpected) {
                throw unexpected;
            }
            throw failed.getCause() instanceof IOException cause ? cause : new IOException(failed);
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
            throw busy();
        } catch (TimeoutException slow) {
            throw busy();
        } finally {
            if (call.isDone()) {
                calls.remove(key);
                answeredAt.remove(key);
            }
        }
    }

    private <T> T timed(Object key, Callable<T> task) throws Exception {
        busySince = System.nanoTime();
        try {
            return task.call();
        } finally {
            busySince = null;
            answeredAt.put(key, System.nanoTime());
        }
    }

    private void forgetOldResults() {
        answeredAt.forEach((key, at) -> {
            if (System.nanoTime() - at > RESULT_RETENTION.toNanos() && answeredAt.remove(key, at)) {
                calls.remove(key);
            }
        });
    }

    private boolean isBusyFor(Duration time) {
        Long since = busySince;
        return since != null && System.nanoTime() - since >= time.toNanos();
    }

    private StorageBusyException busy() {
        return new StorageBusyException("waiting for an answer from the checkpoint folder " + root);
    }
}
