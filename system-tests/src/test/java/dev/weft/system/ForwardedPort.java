package dev.weft.system;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A running {@code weft port-forward}. */
record ForwardedPort(Jvm command) implements AutoCloseable {

    static ForwardedPort start(Path folder, Caller caller, String job, String ports) throws IOException {
        return new ForwardedPort(Jvm.start(
                LocalStack.JAR,
                folder,
                Map.of("WEFT_URL", caller.url().toString(), "WEFT_TOKEN", caller.token()),
                List.of("port-forward", job, ports)));
    }

    int number() {
        return Integer.parseInt(command.awaitOutput("Forwarding 127.0.0.1:(\\d+) to"));
    }

    Socket connect() throws IOException {
        return connect(number());
    }

    static Socket connect(int port) throws IOException {
        var socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout((int) Jvm.PATIENCE.toMillis());
        return socket;
    }

    @Override
    public void close() {
        command.process().destroy();
        command.awaitExit();
    }
}
