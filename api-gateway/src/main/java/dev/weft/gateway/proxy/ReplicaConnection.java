package dev.weft.gateway.proxy;

import dev.weft.platform.web.HangUpDetector;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import jdk.net.ExtendedSocketOptions;
import org.apache.catalina.connector.ClientAbortException;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.io.DefaultBHttpClientConnection;
import org.apache.hc.core5.http.impl.io.SocketHolder;
import org.apache.hc.core5.http.message.MessageSupport;
import org.apache.hc.core5.io.CloseMode;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP/1.1 connection to a replica. The request's own thread writes and reads it, since each hand-over to another
 * thread would add to the latency.
 */
final class ReplicaConnection extends DefaultBHttpClientConnection {
    /** Left alone, the kernel grows it to many megabytes for each reader that has paused, out of memory that all sockets share. */
    private static final int RECEIVE_BUFFER_BYTES = 256 * 1024;

    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);

    /** How often a silent server's caller is checked for, so that the server can drop work that nobody awaits. */
    private static final Duration WATCH_INTERVAL = Duration.ofSeconds(1);

    private static final Http1Config LIMITS = Http1Config.custom()
            .setMaxLineLength(16 * 1024)
            .setMaxHeaderCount(100)
            .setChunkSizeHint(0)
            .build();

    private final SocketChannel channel;

    private @Nullable HangUpDetector watch;
    private Duration maxSilence = Duration.ZERO;

    private ReplicaConnection(SocketChannel channel) {
        super(LIMITS);

        this.channel = channel;
    }

    /** The server's name is looked up anew for each connection. */
    static ReplicaConnection open(InetSocketAddress server) throws IOException {
        var connection = new ReplicaConnection(SocketChannel.open());
        try {
            connection.connect(new InetSocketAddress(server.getHostString(), server.getPort()));
            return connection;
        } catch (IOException unreachable) {
            connection.channel.close();
            throw unreachable;
        }
    }

    private void connect(InetSocketAddress address) throws IOException {
        Socket socket = channel.socket();
        socket.setTcpNoDelay(true);
        socket.setKeepAlive(true);
        socket.setReceiveBufferSize(RECEIVE_BUFFER_BYTES);
        socket.connect(address, (int) CONNECT_TIMEOUT.toMillis());
        socket.setSoTimeout((int) WATCH_INTERVAL.toMillis());
        bind(new SocketHolder(socket) {
            @Override
            protected InputStream getInputStream(Socket connected) throws IOException {
                return new WatchfulStream(connected.getInputStream());
            }
        });
    }

    /** Whether the server has neither closed it nor written to it since the last reply. It does not wait. */
    boolean isUsable() {
        try {
            channel.configureBlocking(false);
            boolean silent = channel.read(ByteBuffer.allocate(1)) == 0;
            channel.configureBlocking(true);
            return silent;
        } catch (IOException broken) {
            return false;
        }
    }

    /** Throws a {@link ClientAbortException} if it is the caller's side that fails. */
    void send(ClassicHttpRequest request) throws IOException, HttpException {
        sendRequestHeader(request);
        if (request.getEntity() != null) {
            sendRequestEntity(request);
        }
        flush();
    }

    /** Returns at the end of the reply's head. Reads end once the caller has hung up, or after {@code timeout} of silence. */
    ClassicHttpResponse receive(String method, HangUpDetector caller, Duration timeout)
            throws IOException, HttpException {
        watch = caller;
        maxSilence = timeout;
        if (channel.supportedOptions().contains(ExtendedSocketOptions.TCP_QUICKACK)) {
            // A server without TCP_NODELAY holds its body back until the head is acknowledged, which takes 40 ms.
            channel.setOption(ExtendedSocketOptions.TCP_QUICKACK, true);
        }
        ClassicHttpResponse reply;
        do {
            reply = receiveResponseHeader();
            if (reply == null) {
                throw new IOException("the connection closed with no reply");
            }
        } while (reply.getCode() < HttpStatus.SC_OK);
        if (MessageSupport.canResponseHaveBody(method, reply)) {
            receiveResponseEntity(reply);
        }
        return reply;
    }

    /** Reads and writes nothing more. */
    @Override
    public void close() {
        close(CloseMode.IMMEDIATE);
    }

    /** Blocks for as long as the caller stays connected, and checks that once in each watch interval. */
    private final class WatchfulStream extends FilterInputStream {
        WatchfulStream(InputStream in) {
            super(in);
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            for (Duration waited = WATCH_INTERVAL; ; waited = waited.plus(WATCH_INTERVAL)) {
                try {
                    return in.read(bytes, offset, length);
                } catch (SocketTimeoutException silence) {
                    if (watch == null || waited.compareTo(maxSilence) >= 0) {
                        throw silence;
                    }

                    if (watch.callerHasLeft()) {
                        throw new ClientAbortException("the caller has hung up");
                    }
                }
            }
        }
    }
}
