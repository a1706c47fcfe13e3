package dev.weft.contracts.tunnel;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;

/** A TCP connection as the end of a tunnel's channel. */
public record TcpSocket(Socket socket) implements TunnelSocket {

    @Override
    public OutputStream output() throws IOException {
        socket.setTcpNoDelay(true);
        return new FilterOutputStream(socket.getOutputStream()) {
            @Override
            public void write(byte[] bytes, int from, int count) throws IOException {
                out.write(bytes, from, count);
            }

            @Override
            public void close() throws IOException {
                socket.shutdownOutput();
            }
        };
    }

    @Override
    public void copyInput(OutputStream to) throws IOException {
        socket.getInputStream().transferTo(to);
    }

    @Override
    public void close(boolean whole) throws IOException {
        try (socket) {
            socket.setSoLinger(!whole, 0);
        }
    }
}
