package dev.weft.executor.container;

import dev.weft.executor.container.engine.Dialect;
import dev.weft.executor.container.engine.Engine;
import dev.weft.executor.container.engine.EngineException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the engine on which new containers start, and keeps a client for each socket in use. */
final class EngineFinder {
    private static final Logger LOG = LoggerFactory.getLogger(EngineFinder.class);

    private final List<Path> sockets;
    private final Map<Path, Engine> bySocket = new ConcurrentHashMap<>();
    private volatile @Nullable Found found;
    private volatile String problem = "";

    EngineFinder(List<Path> sockets) {
        this.sockets = sockets;
    }

    record Found(Engine engine, Dialect dialect) {}

    /** The engine that answered the last {@link #probe}. */
    Optional<Found> found() {
        return Optional.ofNullable(found);
    }

    String problem() {
        return sockets.isEmpty() ? "containers are turned off, or DOCKER_HOST is not a unix:// socket" : problem;
    }

    Engine at(Path socket) {
        return bySocket.computeIfAbsent(socket, Engine::new);
    }

    /** Pings each socket that exists, so a machine without an engine never loads the client's classes. */
    Optional<Found> probe() throws InterruptedException {
        String trouble = "there is no container engine's socket at " + sockets;
        for (Path socket : sockets.stream().filter(Files::exists).toList()) {
            try {
                Engine engine = at(socket);
                Found answered = new Found(engine, engine.ping());
                if (!answered.equals(found)) {
                    LOG.info("Containers run on {} at {}", answered.dialect(), socket);
                }
                found = answered;
                problem = "";
                return Optional.of(answered);
            } catch (EngineException failure) {
                trouble = failure.reason();
            }
        }
        if (!trouble.equals(problem)) {
            LOG.info("No container can start: {}", trouble);
        }
        problem = trouble;
        found = null;
        return Optional.empty();
    }

    void close() {
        for (Engine engine : bySocket.values()) {
            try {
                engine.close();
            } catch (IOException failure) {
                LOG.debug("Cannot close the client of {}", engine.socket(), failure);
            }
        }
    }
}
