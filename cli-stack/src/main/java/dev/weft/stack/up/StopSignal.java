package dev.weft.stack.up;

import dev.weft.client.console.CommandException;
import dev.weft.platform.FatalErrors;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop, and keeps the JVM alive until this is closed. A fatal error
 * stops the command too: each method that waits then throws its cause.
 */
final class StopSignal implements AutoCloseable {
    /**
     * If stopping takes longer than this, the JVM exits anyway. That is safe, since the stack also survives kill -9.
     */
    static final Duration STOP_LIMIT = Duration.ofSeconds(45);

    private final CompletableFuture<Void> requested = new CompletableFuture<>();
    private final CountDownLatch stopped = new CountDownLatch(1);

    StopSignal() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::requestStopAndWait, "stop-signal"));
        FatalErrors.reportTo(this::fail);
    }

    /** Ends the command with this cause and the exit code 1, even if a part that is broken never stops. */
    void fail(String cause) {
        CommandException failure = CommandException.failed("stopped, because " + cause + ". Running jobs run on.");
        if (requested.completeExceptionally(failure)) {
            var deadline = new Thread(() -> haltUnlessStopped(failure), "stop-deadline");
            deadline.setDaemon(true);
            deadline.start();
        }
    }

    boolean isRequested() {
        var unused = requested.getNow(null);
        return requested.isDone();
    }

    void await() {
        requested.join();
    }

    /** Returns when {@code task} is done or a stop is requested, and throws if the task fails first. */
    void awaitOr(CompletableFuture<?> task) {
        CompletableFuture.anyOf(requested, task).join();
    }

    @Override
    public void close() {
        stopped.countDown();
    }

    private void requestStopAndWait() {
        requested.complete(null);
        var unused = awaitStopped();
    }

    private void haltUnlessStopped(CommandException failure) {
        if (!awaitStopped()) {
            System.err.println("weft: " + failure.getMessage());
            Runtime.getRuntime().halt(failure.exitCode());
        }
    }

    private boolean awaitStopped() {
        try {
            return stopped.await(STOP_LIMIT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
