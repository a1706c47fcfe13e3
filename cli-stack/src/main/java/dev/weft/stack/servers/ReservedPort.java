package dev.weft.stack.servers;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;

/**
 * A free port that stays free for the server it is meant for. The socket is bound but does not listen: Linux
 * then gives the port to nobody who asks for any port, yet lets a server that sets SO_REUSEADDR listen on it.
 */
public final class ReservedPort implements AutoCloseable {
    public static final String LOOPBACK = "127.0.0.1";

    private final Socket socket;

    private ReservedPort(Socket socket) {
        this.socket = socket;
    }

    public static ReservedPort any() throws IOException {
        return of(0);
    }

    public static ReservedPort of(int port) throws IOException {
        return of(LOOPBACK, port);
    }

    /** Throws {@link java.net.BindException} if something listens there, or the address is not this machine's. */
    @SuppressWarnings("AddressSelection") // The address is a literal, and the servers are told the same one.
    public static ReservedPort of(String address, int port) throws IOException {
        var socket = new Socket();
        try {
            socket.setReuseAddress(true);
            socket.bind(new InetSocketAddress(address, port));
            return new ReservedPort(socket);
        } catch (IOException refused) {
            socket.close();
            throw refused;
        }
    }

    public int number() {
        return socket.getLocalPort();
    }

    public String address() {
        return LOOPBACK + ":" + number();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
