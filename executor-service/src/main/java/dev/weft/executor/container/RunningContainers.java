package dev.weft.executor.container;

import dev.weft.executor.container.engine.ContainerState;
import dev.weft.executor.container.engine.EngineException;
import java.io.IOException;
import java.nio.file.Path;

/** Asks the engine about an attempt's container, for callers other than its driver. */
public final class RunningContainers {

    private RunningContainers() {}

    /** Throws if the container does not run, or the engine does not answer. */
    public static ContainerState inspect(Containers containers, Path attempt) throws IOException, InterruptedException {
        var notRunning = new IOException("the job's container is not running");
        ContainerRecord.Container recorded =
                ContainerRecord.read(attempt).map(ContainerRecord::container).orElseThrow(() -> notRunning);
        try {
            return containers
                    .engines()
                    .at(Path.of(recorded.socket()))
                    .inspect(recorded.id())
                    .filter(state -> state.phase() == ContainerState.Phase.ALIVE && state.pid() > 0)
                    .orElseThrow(() -> notRunning);
        } catch (EngineException failure) {
            throw new IOException(failure.reason(), failure);
        }
    }
}
