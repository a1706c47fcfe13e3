package dev.weft.client.jobs;

import dev.weft.contracts.tunnel.Multiplexer;
import dev.weft.contracts.tunnel.TcpSocket;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The port on this machine's loopback at which a tunnel begins. It outlasts the tunnels to a job's several attempts. */
final class LocalPort implements AutoCloseable {

    static final String ADDRESS = "127.0.0.1";

    private static final int BACKLOG = 1024;
    private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

    private final ServerSocket listener;

    /** Connections past the limit wait in the backlog until others close. */
    private final Semaphore room = new Semaphore(Multiplexer.MAX_CONNECTIONS);

    private final Thread acceptor = new Thread(this::acceptAll, "port-forward");
    private @Nullable Multiplexer tunnel;

    /** Listens on this port, or with 0 on any free one. */
    @SuppressWarnings("AddressSelection") // The address is a literal.
    LocalPort(int number) throws IOException {
        listener = new ServerSocket(number, BACKLOG, InetAddress.getByName(ADDRESS));
        acceptor.setDaemon(true);
        acceptor.start();
    }

    int number() {
        return listener.getLocalPort();
    }

    /** While there is no tunnel, new connections wait for one. */
    synchronized void leadTo(@Nullable Multiplexer next) {
        tunnel = next;
        notifyAll();
    }

    @Override
    public void close() {
        acceptor.interrupt();
        try {
            listener.close();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private void acceptAll() {
        while (!listener.isClosed()) {
            try {
                room.acquire();
                Socket socket = listener.accept();
                awaitTunnel().connect(new TcpSocket(socket), room::release);
            } catch (IOException failure) {
                room.release();
                // This may be for lack of file descriptors, which passes when connections close.
                LockSupport.parkNanos(RETRY_PAUSE.toNanos());
            } catch (InterruptedException closing) {
                return;
            }
        }
    }

    private synchronized Multiplexer awaitTunnel() throws InterruptedException {
        while (tunnel == null) {
            wait();
        }
        return tunnel;
    }
}
