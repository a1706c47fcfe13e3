package dev.weft.executor.container;

import dev.weft.executor.container.engine.Dialect;
import dev.weft.executor.container.engine.Engine;
import dev.weft.executor.container.engine.EngineException;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices output that Docker keeps out of a container's log until its line ends or reaches 16 KiB, such as a progress bar.
 * An attached client gets it at once. Weft attaches only once it is asked for the count, since a client that stops reading
 * blocks the container's output.
 */
final class UnfinishedLines {
    private static final Logger LOG = LoggerFactory.getLogger(UnfinishedLines.class);

    private volatile boolean wanted;
    private volatile OptionalLong count = OptionalLong.empty();
    private volatile boolean logsEveryByte;
    private volatile boolean warned;
    private @Nullable Thread listener;

    /** A count that changes with the container's output, or empty while nothing listens. For any thread. */
    OptionalLong count() {
        wanted = true;
        return logsEveryByte ? OptionalLong.of(0) : count;
    }

    /** Attaches if that is needed, also after the stream broke. For the attempt's thread. */
    void listen(Engine engine, String container) {
        if (wanted && !logsEveryByte && (listener == null || !listener.isAlive())) {
            listener = new Thread(() -> listenUntilTheStreamEnds(engine, container), "weft-container-output");
            listener.setDaemon(true);
            listener.start();
        }
    }

    void stop() {
        if (listener != null) {
            listener.interrupt();
        }
    }

    private void listenUntilTheStreamEnds(Engine engine, String container) {
        try {
            logsEveryByte = engine.ping() == Dialect.PODMAN;
            if (!logsEveryByte) {
                engine.countOutput(container, bytes -> count = OptionalLong.of(bytes));
            }
        } catch (EngineException broken) {
            if (!warned && !Thread.currentThread().isInterrupted()) {
                warned = true;
                LOG.warn("Container {} counts as printing until it can be attached to: {}", container, broken.reason());
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        } finally {
            count = OptionalLong.empty();
        }
    }
}
