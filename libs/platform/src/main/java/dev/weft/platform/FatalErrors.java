package dev.weft.platform;

import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends the process after an error that only a restart mends: a lack of memory, or the death of a {@link Worker}. */
public final class FatalErrors {
    private static final Logger LOG = LoggerFactory.getLogger(FatalErrors.class);

    private FatalErrors() {}

    /** Logs every uncaught failure. If it is fatal, also calls {@code end} with a description of the cause. */
    public static void reportTo(Consumer<String> end) {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            try {
                LOG.error("Uncaught failure", failure);
            } finally {
                if (failure instanceof OutOfMemoryError) {
                    end.accept("Java ran out of memory (" + failure.getMessage() + ")");
                } else if (thread instanceof Worker.WorkerThread) {
                    end.accept("the thread " + thread.getName() + " died of "
                            + failure.getClass().getName());
                }
            }
        });
    }

    /**
     * Halts the JVM on a fatal error, for Compose or systemd to restart it. It does nothing if a handler is already
     * set, as in {@code weft up}.
     */
    static void exitUnlessReported() {
        if (Thread.getDefaultUncaughtExceptionHandler() == null) {
            reportTo(cause -> {
                LOG.error("The service ends, because {}", cause);
                Runtime.getRuntime().halt(1);
            });
        }
    }
}
