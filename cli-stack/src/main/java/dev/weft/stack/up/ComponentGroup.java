package dev.weft.stack.up;

import dev.weft.client.console.CommandException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedExceptionUtils;

/** Components of the stack that start in parallel, and stop in parallel. */
final class ComponentGroup implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ComponentGroup.class);

    private final List<CompletableFuture<AutoCloseable>> parts = new ArrayList<>();

    /** Names the part that did not start. */
    static final class StartFailure extends RuntimeException {
        private static final long serialVersionUID = 1;

        StartFailure(String part, Exception cause) {
            super(part + " did not start", cause);
        }
    }

    void start(String name, Callable<AutoCloseable> part) {
        parts.add(CompletableFuture.supplyAsync(() -> started(name, part), thread("start-" + name)));
    }

    CompletableFuture<Void> started() {
        return allOrFirstFailure(parts);
    }

    /** A part that is still starting is waited for, so that nothing is left behind. */
    @Override
    public void close() {
        CompletableFuture.allOf(parts.stream()
                        .map(part -> part.thenAcceptAsync(ComponentGroup::stop, thread("stop")))
                        .toArray(CompletableFuture[]::new))
                .exceptionally(neverStarted -> null)
                .join();
    }

    static CompletableFuture<Void> allOrFirstFailure(List<? extends CompletableFuture<?>> tasks) {
        var outcome = new CompletableFuture<Void>();
        CompletableFuture<Void> all = CompletableFuture.allOf(tasks.stream()
                .map(task -> task.whenComplete((result, failure) -> {
                    if (failure != null) {
                        outcome.completeExceptionally(failure);
                    }
                }))
                .toArray(CompletableFuture[]::new));
        return outcome.applyToEither(all, done -> null);
    }

    /** Logs why a start or a run failed, and says it in one line. */
    static CommandException explain(CompletionException failure, Path log) {
        LOG.error("The command ends with a failure", failure);
        Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
        if (root instanceof CommandException explained) {
            return explained;
        }
        String part = failure.getCause() instanceof StartFailure named ? named.getMessage() : "the start failed";
        String cause = Optional.ofNullable(root.getMessage())
                .flatMap(message -> message.strip().lines().findFirst())
                .orElse(root.getClass().getSimpleName());
        return CommandException.failed("%s: %s (log: %s)".formatted(part, cause, log));
    }

    private static AutoCloseable started(String name, Callable<AutoCloseable> part) {
        try {
            AutoCloseable running = part.call();
            LOG.info("Started {}", name);
            return running;
        } catch (Exception failure) {
            throw new StartFailure(name, failure);
        }
    }

    private static void stop(AutoCloseable part) {
        try {
            part.close();
        } catch (Exception failure) {
            LOG.warn("Could not stop {}", part, failure);
        }
    }

    private static Executor thread(String name) {
        return task -> new Thread(task, name).start();
    }
}
