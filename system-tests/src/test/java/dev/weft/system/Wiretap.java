package dev.weft.system;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Stands on loopback between a client and a port of the test's stack, and keeps, cuts or alters what passes. */
final class Wiretap implements AutoCloseable {
    private static final int BUFFER_BYTES = 8192;

    /** All that has passed either way, up to the first few megabytes. */
    @SuppressWarnings("JdkObsolete") // Several threads append to it.
    final StringBuffer heard = new StringBuffer();

    final AtomicInteger cuts = new AtomicInteger();

    /** Each connection is broken once the server has sent this many bytes on it. */
    volatile long cutAfter = Long.MAX_VALUE;

    /** The byte at this place of what the server sends on each connection is changed. */
    volatile long alterAt = -1;

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Queue<Socket> sockets = new ConcurrentLinkedQueue<>();
    private final URI server;

    Wiretap(URI server) throws IOException {
        this.server = server;
        threads.execute(this::accept);
    }

    URI url() {
        return URI.create(server.getScheme() + "://127.0.0.1:" + listener.getLocalPort());
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                var upstream = new Socket(server.getHost(), server.getPort());
                sockets.addAll(List.of(client, upstream));
                threads.execute(() -> pass(client, upstream, Long.MAX_VALUE, -1));
                threads.execute(() -> pass(upstream, client, cutAfter, alterAt));
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private void pass(Socket from, Socket to, long most, long altered) {
        byte[] buffer = new byte[BUFFER_BYTES];
        try (from;
                to) {
            for (long passed = 0; passed < most; ) {
                int count = from.getInputStream().read(buffer, 0, (int) Math.min(buffer.length, most - passed));
                if (count < 0) {
                    return;
                }
                if (altered >= passed && altered < passed + count) {
                    buffer[(int) (altered - passed)] ^= 1;
                }
                if (heard.length() < 4 << 20) {
                    heard.append(new String(buffer, 0, count, StandardCharsets.ISO_8859_1));
                }
                to.getOutputStream().write(buffer, 0, count);
                passed += count;
            }
            cuts.incrementAndGet();
        } catch (IOException oneSideLeft) {
            // The other is closed too.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
        threads.shutdownNow();
    }
}
