package dev.weft.executor.container;

import dev.weft.contracts.exec.ExecRequest;
import dev.weft.executor.container.engine.EngineException;
import dev.weft.executor.container.engine.EngineExecs;
import dev.weft.executor.container.engine.ExecStreams;
import dev.weft.executor.work.RunningExec;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.OptionalInt;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A command that the engine runs in a job's container. */
public final class ContainerExec implements RunningExec {
    private static final Logger LOG = LoggerFactory.getLogger(ContainerExec.class);

    /**
     * Engines have no call to kill an exec, so a second exec runs this script to kill the processes whose environment
     * has the marker in $0.
     */
    private static final String KILL_MARKED =
            "for p in /proc/[0-9]*; do grep -qs \"$0\" $p/environ && kill -9 ${p#/proc/}; done";

    /** An engine may close the streams before it has recorded the exit. */
    private static final Duration EXIT_LIMIT = Duration.ofSeconds(30);

    private static final Duration EXIT_POLL = Duration.ofMillis(50);

    private final String marker = "WEFT_EXEC_ID=" + UUID.randomUUID();
    private final EngineExecs execs;
    private final String container;
    private final String id;
    private final ExecStreams streams;
    private volatile boolean exited;

    public ContainerExec(Containers containers, Path attempt, ExecRequest request)
            throws IOException, InterruptedException {
        ContainerRecord.Container recorded = ContainerRecord.read(attempt)
                .map(ContainerRecord::container)
                .orElseThrow(() -> new IOException("the job's container has not started"));
        execs = new EngineExecs(containers.engines().at(Path.of(recorded.socket())));
        container = recorded.id();
        ExecRequest.Terminal terminal = request.terminal();
        try {
            id = execs.create(
                    container,
                    request.command(),
                    terminal == null ? List.of(marker) : List.of(marker, "TERM=" + terminal.type()),
                    terminal != null);
        } catch (EngineException failure) {
            throw new IOException(failure.reason(), failure);
        }
        streams = execs.start(id, terminal != null);
        if (terminal != null) {
            resize(terminal);
        }
    }

    @Override
    public OutputStream input() {
        return streams.input();
    }

    @Override
    public int copyOutput(OutputStream stdout, OutputStream stderr) throws IOException, InterruptedException {
        try (streams) {
            streams.copyOutput(stdout, stderr);
            for (Instant limit = Instant.now().plus(EXIT_LIMIT);
                    Instant.now().isBefore(limit);
                    Thread.sleep(EXIT_POLL.toMillis())) {
                OptionalInt code = execs.exitCode(id);
                if (code.isPresent()) {
                    exited = true;
                    return code.getAsInt();
                }
            }
            throw new IOException("the container engine gives no exit code");
        } catch (EngineException failure) {
            throw new IOException(failure.reason(), failure);
        }
    }

    @Override
    public void kill() throws InterruptedException {
        if (exited) {
            return;
        }
        try (streams;
                ExecStreams killer = execs.start(
                        execs.create(container, List.of("sh", "-c", KILL_MARKED, marker), List.of(), false), false)) {
            killer.copyOutput(OutputStream.nullOutputStream(), OutputStream.nullOutputStream());
        } catch (EngineException | IOException failure) {
            LOG.debug("An exec is left to end with its container", failure);
        }
    }

    private void resize(ExecRequest.Terminal terminal) throws InterruptedException {
        try {
            execs.resize(id, terminal.rows(), terminal.columns());
        } catch (EngineException failure) {
            LOG.debug("A terminal was not sized, as happens if its command has ended already", failure);
        }
    }
}
