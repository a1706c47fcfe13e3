package dev.weft.executor.tunnel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.tunnel.HostTunnelRequest;
import dev.weft.contracts.tunnel.TcpSocket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The job is this JVM, or else a job without a process. The other listener is a child process. */
@Timeout(60)
@SuppressWarnings("AddressSelection") // The addresses are literals.
class SharedNetworkPortTest {

    private static final Path PYTHON = Path.of("/usr/bin/python3");

    @TempDir
    Path attempt;

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "127.0.0.2"})
    void aListenerIsReachedAtItsOwnAddressAndOnlyForTheJobThatHoldsIt(String address) throws IOException {
        try (var server = new ServerSocket(0, 1, InetAddress.getByName(address))) {
            assertThatThrownBy(() -> connect(server.getLocalPort(), List.of()))
                    .hasMessageContaining("belongs to a process outside the job");

            try (Socket made = connect(server.getLocalPort(), List.of(Path.of("/proc/self")));
                    Socket first = server.accept()) {
                assertThat(first.getPort()).isEqualTo(made.getLocalPort());
            }
        }
    }

    /** All restricted jobs have one uid, so Linux lets them share a port, and gives each connection to any of them. */
    @Test
    void aPortThatTheJobSharesWithAnotherProcessIsRefused() throws Exception {
        assumeTrue(Files.isExecutable(PYTHON), "needs Python");
        try (ServerSocketChannel own = ServerSocketChannel.open(StandardProtocolFamily.INET)) {
            own.setOption(StandardSocketOptions.SO_REUSEPORT, true).bind(new InetSocketAddress("127.0.0.1", 0));
            int port = own.socket().getLocalPort();
            Process other = new ProcessBuilder(
                            PYTHON.toString(),
                            "-uc",
                            "import socket; s = socket.create_server(('127.0.0.1', %d), reuse_port=True); print('up'); input()"
                                    .formatted(port))
                    .start();
            try {
                assertThat(other.inputReader(UTF_8).readLine()).isEqualTo("up");

                assertThatThrownBy(() -> connect(port, List.of(Path.of("/proc/self"))))
                        .hasMessageContaining("not the job's alone");
            } finally {
                other.destroyForcibly().waitFor();
            }
        }
    }

    private Socket connect(int port, List<Path> processes) throws IOException {
        var way = new SharedNetworkPort(new HostTunnelRequest(port, List.of(port)), attempt, () -> processes);
        return ((TcpSocket) way.connect(note -> {})).socket();
    }
}
