package dev.weft.contracts.tunnel;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** One connection in a tunnel. Each direction ends by itself, as in TCP. */
public final class TunnelChannel {

    /** After a reset, how long a socket that does not read is given to take the bytes that came before it. */
    public static final Duration LINGER = Duration.ofSeconds(30);

    final CountDownLatch sent = new CountDownLatch(1);
    final CountDownLatch closed = new CountDownLatch(1);

    private final Multiplexer tunnel;
    private final int id;
    private final int receiveWindow;
    private final CompletableFuture<Boolean> resetLongAgo = new CompletableFuture<>();
    private ByteArrayOutputStream received = new ByteArrayOutputStream();
    private long mayReceive;
    private long maySend;
    private boolean endReceived;
    private boolean endDelivered;
    private boolean endSent;
    private boolean reset;

    TunnelChannel(Multiplexer tunnel, int id, int sendWindow, int receiveWindow) {
        this.tunnel = tunnel;
        this.id = id;
        this.receiveWindow = receiveWindow;
        this.maySend = sendWindow;
        this.mayReceive = receiveWindow;
    }

    /** Copies in both directions until the connection is over, and then closes the socket. */
    @SuppressWarnings("FutureReturnValueIgnored") // Closing reports no failure.
    public void carry(TunnelSocket socket) {
        resetLongAgo.thenAcceptAsync(
                stuck -> {
                    if (stuck) {
                        close(socket, false);
                    }
                },
                Multiplexer.THREADS);
        Multiplexer.THREADS.execute(() -> send(socket));
        boolean whole = false;
        try {
            deliver(socket);
            whole = awaitEndSent();
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        } finally {
            resetLongAgo.complete(false);
            close(socket, whole);
        }
    }

    synchronized void receive(byte[] data, int from, int count) throws ProtocolException {
        if (reset) {
            return;
        }
        mayReceive -= count;
        if (mayReceive < 0 || endReceived) {
            throw new ProtocolException("channel " + id + " was sent more than it may be");
        }
        received.write(data, from, count);
        notifyAll();
    }

    synchronized void credit(int count) {
        maySend += count;
        notifyAll();
    }

    synchronized void end() {
        // Data is dropped after a reset, so an end that follows must not make the stream look whole.
        endReceived |= !reset;
        notifyAll();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It returns the same future.
    synchronized void reset() {
        if (!reset) {
            reset = true;
            resetLongAgo.completeOnTimeout(true, LINGER.toSeconds(), TimeUnit.SECONDS);
            notifyAll();
        }
    }

    /** Tells the other end, unless both directions have ended in order. */
    void finish() {
        boolean orderly;
        synchronized (this) {
            orderly = endSent && endDelivered;
            reset = true;
            received = new ByteArrayOutputStream();
            notifyAll();
        }
        if (!orderly) {
            tunnel.signal(Multiplexer.RESET, id, 0);
        }
        sent.countDown();
        closed.countDown();
    }

    private void send(TunnelSocket socket) {
        try {
            socket.copyInput(new Sender());
            tunnel.signal(Multiplexer.END, id, 0);
            synchronized (this) {
                endSent = true;
                notifyAll();
            }
        } catch (IOException | InterruptedException broken) {
            reset();
        } finally {
            sent.countDown();
        }
    }

    private void deliver(TunnelSocket socket) throws InterruptedException {
        try {
            OutputStream output = socket.output();
            int uncredited = 0;
            for (byte[] data = take(false); data.length > 0; data = take(false)) {
                output.write(data);
                output.flush();
                uncredited += data.length;
                // A credit costs a request, so it is sent for a quarter of the window, and not for each keystroke.
                if (uncredited >= receiveWindow / 4) {
                    grant(uncredited);
                    uncredited = 0;
                }
            }
            if (hasReceivedEnd()) {
                output.close();
                synchronized (this) {
                    endDelivered = true;
                }
            }
        } catch (IOException takesNoMore) {
            // A server may answer and close without reading all of a request. Its answer must still get through, and
            // its
            // client may read only once it has sent the rest.
            do {
                grant(window());
            } while (take(true).length > 0);
        }
    }

    /** Waits for bytes, and returns none if there will be no more, or none that need to be discarded. */
    private synchronized byte[] take(boolean discarding) throws InterruptedException {
        while (received.size() == 0 && !endReceived && !reset && !(discarding && endSent)) {
            wait();
        }
        byte[] data = discarding && endSent ? new byte[0] : received.toByteArray();
        received = new ByteArrayOutputStream();
        return data;
    }

    /** The part of the window that is neither buffered nor granted. */
    private synchronized int window() {
        return (int) (receiveWindow - mayReceive - received.size());
    }

    private void grant(int count) {
        synchronized (this) {
            mayReceive += count;
        }
        tunnel.signal(Multiplexer.CREDIT, id, count);
    }

    private synchronized boolean hasReceivedEnd() {
        return endReceived;
    }

    /** Returns whether the socket has been given all that the other end sent. */
    private synchronized boolean awaitEndSent() throws InterruptedException {
        while (!endSent && !reset) {
            wait();
        }
        return endDelivered;
    }

    private synchronized int awaitCredit(int wanted) throws IOException {
        try {
            while (maySend == 0 && !reset) {
                wait();
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
        if (reset) {
            throw new IOException("the connection was reset");
        }
        int count = (int) Math.min(wanted, maySend);
        maySend -= count;
        return count;
    }

    private static void close(TunnelSocket socket, boolean whole) {
        try {
            socket.close(whole);
        } catch (IOException closedAlready) {
            // There is nothing left to release.
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    private final class Sender extends OutputStream {

        @Override
        public void write(int one) throws IOException {
            write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int from, int length) throws IOException {
            for (int done = 0; done < length; ) {
                int count = awaitCredit(Math.min(length - done, Multiplexer.MAX_DATA_BYTES));
                tunnel.sendData(id, bytes, from + done, count);
                done += count;
            }
        }
    }
}
