package dev.weft.executor.container.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;

/**
 * The standard streams of an exec, on the connection that started it. This uses a plain socket, because ending the
 * input means closing only one direction, which HTTP clients cannot do.
 */
public final class ExecStreams implements Closeable {
    private static final int MAX_HEAD_BYTES = 8192;
    private static final int STDOUT = 1;

    private final SocketChannel socket;
    private final boolean terminal;
    private final DataInputStream from = new DataInputStream(new BufferedInputStream(new Incoming()));
    private final OutputStream to = new Outgoing();

    ExecStreams(Path engine, String execId, boolean terminal) throws IOException {
        this.socket = SocketChannel.open(UnixDomainSocketAddress.of(engine));
        this.terminal = terminal;
        String body = "{\"Detach\":false,\"Tty\":" + terminal + "}";
        try {
            to.write(String.join(
                            "\r\n",
                            "POST /exec/" + execId + "/start HTTP/1.1",
                            "Host: localhost",
                            "Connection: Upgrade",
                            "Upgrade: tcp",
                            "Content-Type: application/json",
                            "Content-Length: " + body.length(),
                            "",
                            body)
                    .getBytes(UTF_8));
            String status = readHead().lines().findFirst().orElse("");
            if (!status.matches("HTTP/1\\.\\d (101|200).*")) {
                throw new IOException("the container engine answered " + status);
            }
        } catch (IOException failure) {
            socket.close();
            throw failure;
        }
    }

    public OutputStream input() {
        return to;
    }

    /** Without a terminal, stdout and stderr arrive in frames, each with a header that gives its stream and length. */
    public void copyOutput(OutputStream stdout, OutputStream stderr) throws IOException {
        if (terminal) {
            from.transferTo(stdout);
            return;
        }
        for (int stream = from.read(); stream >= 0; stream = from.read()) {
            from.skipNBytes(3);
            (stream == STDOUT ? stdout : stderr).write(from.readNBytes(from.readInt()));
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private String readHead() throws IOException {
        var head = new StringBuilder();
        while (head.indexOf("\r\n\r\n", head.length() - 4) < 0 && head.length() < MAX_HEAD_BYTES) {
            head.append((char) from.readUnsignedByte());
        }
        return head.toString();
    }

    /**
     * Replaces {@code Channels.newInputStream}, which shares a lock with the output stream, so that a blocked read
     * would block every write.
     */
    private final class Incoming extends InputStream {
        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] bytes, int offset, int count) throws IOException {
            return socket.read(ByteBuffer.wrap(bytes, offset, count));
        }
    }

    private final class Outgoing extends OutputStream {
        @Override
        public void write(int one) throws IOException {
            write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int count) throws IOException {
            var rest = ByteBuffer.wrap(bytes, offset, count);
            while (rest.hasRemaining()) {
                socket.write(rest);
            }
        }

        @Override
        public void close() throws IOException {
            socket.shutdownOutput();
        }
    }
}
