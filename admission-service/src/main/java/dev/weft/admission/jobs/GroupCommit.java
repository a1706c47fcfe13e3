package dev.weft.admission.jobs;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Batch commit: handles the requests of several threads in one batch. A thread that finds no batch in progress starts
 * one at once, for its own request and all that are waiting, so a lone request is not delayed.
 */
final class GroupCommit<T> {
    private final Consumer<List<T>> work;
    private Batch<T> collecting = new Batch<>();
    private boolean busy;

    private static final class Batch<T> {
        final List<T> requests = new ArrayList<>();
        boolean done;

        @Nullable
        RuntimeException failure;
    }

    GroupCommit(Consumer<List<T>> work) {
        this.work = work;
    }

    /**
     * Returns once the batch with this request has been handled. If that failed, every thread of the batch throws the
     * failure.
     */
    void submit(T request) {
        Batch<T> batch;
        synchronized (this) {
            batch = collecting;
            batch.requests.add(request);
            awaitTurn(batch);
            if (batch.done) {
                if (batch.failure != null) {
                    throw batch.failure;
                }
                return;
            }
            busy = true;
            collecting = new Batch<>();
        }
        runBatch(batch);
    }

    /** Not interruptible, since the request is in its batch and will be worked on whatever this thread does. */
    private synchronized void awaitTurn(Batch<T> batch) {
        boolean interrupted = false;
        while (busy && !batch.done) {
            try {
                wait();
            } catch (InterruptedException later) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void runBatch(Batch<T> batch) {
        RuntimeException failure = new IllegalStateException("the work on a batch of requests broke off");
        try {
            work.accept(batch.requests);
            failure = null;
        } catch (RuntimeException failed) {
            failure = failed;
            throw failed;
        } finally {
            synchronized (this) {
                batch.failure = failure;
                batch.done = true;
                busy = false;
                notifyAll();
            }
        }
    }
}
