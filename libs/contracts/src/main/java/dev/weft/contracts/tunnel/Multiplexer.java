package dev.weft.contracts.tunnel;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries many TCP connections over one reliable stream of bytes in each direction. A frame is a byte for its kind, four
 * for its channel and four for a count, which is the length of the data that follows or the amount of a credit. Each
 * channel has its own window, so a connection that nobody reads holds up no other.
 */
public final class Multiplexer implements AutoCloseable {

    /** The most connections that a client has open. A host allows more, since it learns late that one has closed. */
    public static final int MAX_CONNECTIONS = 200;

    static final byte OPEN = 0;
    static final byte DATA = 1;
    static final byte CREDIT = 2;
    static final byte END = 3;
    static final byte RESET = 4;
    static final int MAX_DATA_BYTES = 32 * 1024;

    static final Executor THREADS = Executors.newCachedThreadPool(task -> {
        var thread = new Thread(task, "weft-tunnel");
        thread.setDaemon(true);
        return thread;
    });

    private static final int HEADER_BYTES = 9;

    /** The smaller window, because a host buffers it for the connections of all its users. */
    private static final int WINDOW_TO_JOB = 256 * 1024;

    private static final int WINDOW_FROM_JOB = 1024 * 1024;

    private final Map<Integer, TunnelChannel> channels = new ConcurrentHashMap<>();
    private final FrameQueue outgoing = new FrameQueue();
    private final OutputStream incoming = new FrameParser();
    private final Supplier<Optional<Runnable>> slots;
    private final @Nullable Consumer<TunnelChannel> server;
    private int lastId;

    private Multiplexer(Supplier<Optional<Runnable>> slots, @Nullable Consumer<TunnelChannel> server) {
        this.slots = slots;
        this.server = server;
    }

    public static Multiplexer ofClient() {
        return new Multiplexer(Optional::empty, null);
    }

    /**
     * The host's end, which accepts the channels that the client opens.
     *
     * @param slots takes a slot for a new channel and returns what gives it back. Without one, the channel is refused
     *     before it has a thread or a buffer.
     * @param server gets each new channel on a thread of its own. It refuses one by returning without carrying it.
     */
    public static Multiplexer ofHost(Supplier<Optional<Runnable>> slots, Consumer<TunnelChannel> server) {
        return new Multiplexer(slots, server);
    }

    /** The bytes to send to the other end. */
    public InputStream outgoing() {
        return outgoing;
    }

    /** Takes the bytes that came from the other end, cut anywhere. Closing it closes the tunnel. */
    public OutputStream incoming() {
        return incoming;
    }

    /** Carries a client's connection in the background, and then runs {@code whenClosed}. */
    public synchronized void connect(TunnelSocket socket, Runnable whenClosed) {
        int id = ++lastId;
        var channel = new TunnelChannel(this, id, WINDOW_TO_JOB, WINDOW_FROM_JOB);
        channels.put(id, channel);
        THREADS.execute(() -> {
            if (!signal(OPEN, id, 0)) {
                channel.reset();
            }
            try {
                run(id, channel, opened -> opened.carry(socket));
            } finally {
                whenClosed.run();
            }
        });
    }

    /** Waits until every socket has been read to its end, or the time is up. */
    public void awaitSent(Duration limit) throws InterruptedException {
        awaitAll(channel -> channel.sent, limit);
    }

    /** Waits until every socket has been closed, or the time is up. */
    public void awaitClosed(Duration limit) throws InterruptedException {
        awaitAll(channel -> channel.closed, limit);
    }

    /** Each connection still gets the bytes that have arrived for it, and is then closed. */
    @Override
    public void close() {
        outgoing.close();
        channels.values().forEach(TunnelChannel::reset);
    }

    void sendData(int id, byte[] data, int from, int count) throws IOException {
        outgoing.add(frame(DATA, id, count, count).put(data, from, count).flip());
    }

    /** Sends a frame without data, and returns false if the tunnel has ended. */
    boolean signal(byte kind, int id, int count) {
        try {
            outgoing.add(frame(kind, id, count, 0).flip());
            return true;
        } catch (IOException ended) {
            return false;
        }
    }

    private static ByteBuffer frame(byte kind, int id, int count, int dataBytes) {
        return ByteBuffer.allocate(HEADER_BYTES + dataBytes)
                .put(kind)
                .putInt(id)
                .putInt(count);
    }

    private void awaitAll(Function<TunnelChannel, CountDownLatch> event, Duration limit) throws InterruptedException {
        long deadline = System.nanoTime() + limit.toNanos();
        for (TunnelChannel channel : channels.values()) {
            if (!event.apply(channel).await(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                return;
            }
        }
    }

    private void run(int id, TunnelChannel channel, Consumer<TunnelChannel> carrier) {
        try {
            carrier.accept(channel);
        } finally {
            channel.finish();
            channels.remove(id);
        }
    }

    private void accept(int id) throws ProtocolException {
        Consumer<TunnelChannel> carrier = server;
        if (carrier == null || channels.containsKey(id)) {
            throw new ProtocolException("channel " + id + " cannot be opened");
        }
        Optional<Runnable> slot = channels.size() < 2 * MAX_CONNECTIONS ? slots.get() : Optional.empty();
        if (slot.isEmpty()) {
            signal(RESET, id, 0);
            return;
        }
        Runnable giveBack = slot.get();
        var channel = new TunnelChannel(this, id, WINDOW_FROM_JOB, WINDOW_TO_JOB);
        channels.put(id, channel);
        THREADS.execute(() -> {
            // The slot outlasts the channel's last frame, which waits for as long as the client does not read.
            try {
                run(id, channel, carrier);
            } finally {
                giveBack.run();
            }
        });
    }

    private void receive(byte kind, int id, int count, byte[] frame) throws ProtocolException {
        TunnelChannel channel = channels.get(id);
        if (kind == OPEN) {
            accept(id);
        } else if (channel != null) {
            // Frames may still come for a channel that this end has reset, and are dropped.
            switch (kind) {
                case DATA -> channel.receive(frame, HEADER_BYTES, count);
                case CREDIT -> channel.credit(count);
                case END -> channel.end();
                default -> channel.reset();
            }
        }
    }

    private final class FrameParser extends OutputStream {

        private final byte[] buffer = new byte[HEADER_BYTES + MAX_DATA_BYTES];
        private final ByteBuffer frame = ByteBuffer.wrap(buffer, 0, HEADER_BYTES);

        @Override
        public void write(int one) throws IOException {
            write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int from, int length) throws IOException {
            for (int taken = 0; taken < length; ) {
                int part = Math.min(frame.remaining(), length - taken);
                frame.put(bytes, from + taken, part);
                taken += part;
                if (!frame.hasRemaining()) {
                    advance();
                }
            }
        }

        /** Called when a header is complete, and again when its data is. */
        private void advance() throws ProtocolException {
            byte kind = frame.get(0);
            int count = frame.getInt(1 + Integer.BYTES);
            if (kind < OPEN || kind > RESET || count < 0 || (kind == DATA && count > MAX_DATA_BYTES)) {
                throw new ProtocolException("this is not a tunnel's frame");
            } else if (kind == DATA && frame.limit() < HEADER_BYTES + count) {
                frame.limit(HEADER_BYTES + count);
            } else {
                receive(kind, frame.getInt(1), count, buffer);
                frame.clear().limit(HEADER_BYTES);
            }
        }

        @Override
        public void close() {
            Multiplexer.this.close();
        }
    }
}
