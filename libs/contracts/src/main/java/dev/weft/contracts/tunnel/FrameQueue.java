package dev.weft.contracts.tunnel;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;

/** The frames that wait to be sent, read as one stream of bytes. Senders are blocked while it is full. */
final class FrameQueue extends InputStream {

    /** Small, since a keystroke waits behind all that is here. */
    private static final int MAX_BYTES = 128 * 1024;

    private final Queue<ByteBuffer> frames = new ArrayDeque<>();
    private int bytes;
    private boolean closed;

    synchronized void add(ByteBuffer frame) throws IOException {
        while (bytes >= MAX_BYTES && !closed) {
            awaitChange();
        }
        if (closed) {
            throw new IOException("the tunnel has ended");
        }
        frames.add(frame);
        bytes += frame.remaining();
        notifyAll();
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public synchronized int read(byte[] into, int from, int most) throws IOException {
        if (most == 0) {
            return 0;
        }
        while (bytes == 0 && !closed) {
            awaitChange();
        }
        if (bytes == 0) {
            return -1;
        }
        int count = Math.min(most, bytes);
        for (int copied = 0; copied < count; ) {
            ByteBuffer frame = frames.element();
            int part = Math.min(frame.remaining(), count - copied);
            frame.get(into, from + copied, part);
            copied += part;
            if (!frame.hasRemaining()) {
                frames.remove();
            }
        }
        bytes -= count;
        notifyAll();
        return count;
    }

    /** What is queued can still be read. */
    @Override
    public synchronized void close() {
        closed = true;
        notifyAll();
    }

    @SuppressWarnings("WaitNotInLoop") // Its callers loop.
    private synchronized void awaitChange() throws InterruptedIOException {
        try {
            wait();
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }
}
