package dev.weft.executor.tunnel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.tunnel.Multiplexer;
import dev.weft.contracts.tunnel.TunnelChannel;
import dev.weft.contracts.tunnel.TunnelSocket;
import dev.weft.executor.work.RunningExec;
import dev.weft.platform.web.FairLimit;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * The host's end of one tunnel. It runs as a session's command: its input and output are the frames of the connections,
 * and its errors are notes for the job's owner.
 */
final class HostTunnel implements RunningExec {

    /** How long a connection waits for a server that is still starting. */
    private static final Duration SERVER_WAIT = Duration.ofSeconds(5);

    private static final Duration RETRY_PAUSE = Duration.ofMillis(250);

    private final Multiplexer connections = Multiplexer.ofHost(this::takeSlot, this::serve);
    private final JobPort port;
    private final Supplier<Optional<FairLimit.Slot>> slots;
    private final BooleanSupplier jobRuns;
    private final CompletableFuture<OutputStream> notes = new CompletableFuture<>();
    private String lastNote = "";

    HostTunnel(JobPort port, Supplier<Optional<FairLimit.Slot>> slots, BooleanSupplier jobRuns) {
        this.port = port;
        this.slots = slots;
        this.jobRuns = jobRuns;
    }

    @Override
    public OutputStream input() {
        return connections.incoming();
    }

    @Override
    public int copyOutput(OutputStream stdout, OutputStream stderr) throws IOException {
        notes.complete(stderr);
        connections.outgoing().transferTo(stdout);
        return 0;
    }

    /** What a job sent just before its end is still in its sockets, and is passed on first. */
    @Override
    public void kill() throws InterruptedException {
        try (connections) {
            if (!jobRuns.getAsBoolean()) {
                connections.awaitSent(TunnelChannel.LINGER);
            }
        }
    }

    private Optional<Runnable> takeSlot() {
        Optional<FairLimit.Slot> slot = slots.get();
        if (slot.isEmpty()) {
            note("a connection was refused: you have too many connections open to this host");
        }
        return slot.map(taken -> taken::close);
    }

    private void serve(TunnelChannel channel) {
        try {
            channel.carry(connect());
        } catch (IOException failure) {
            note("a connection was refused: " + failure.getMessage());
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    private TunnelSocket connect() throws IOException, InterruptedException {
        long deadline = System.nanoTime() + SERVER_WAIT.toNanos();
        while (jobRuns.getAsBoolean()) {
            try {
                return port.connect(this::note);
            } catch (JobPort.NotListening absent) {
                if (System.nanoTime() - deadline > 0) {
                    throw absent;
                }
                Thread.sleep(RETRY_PAUSE.toMillis());
            }
        }
        throw new IOException("the job has ended");
    }

    /** A browser's many connections all meet the same thing, which is said once. */
    private synchronized void note(String text) {
        try {
            if (!text.equals(lastNote)) {
                lastNote = text;
                notes.join().write(("weft: " + text + "\n").getBytes(UTF_8));
            }
        } catch (IOException abandoned) {
            // The caller has gone, so nobody would read the note.
        }
    }
}
