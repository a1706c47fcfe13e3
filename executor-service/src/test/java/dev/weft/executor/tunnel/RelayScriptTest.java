package dev.weft.executor.tunnel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The script runs on this machine, with a PATH that holds one of the programs that an image may have. */
@Timeout(60)
class RelayScriptTest {

    @TempDir
    Path path;

    @ParameterizedTest
    @CsvSource({"python3, /usr/bin/python3", "perl, /usr/bin/perl", "nc, /bin/busybox"})
    void eachProgramCarriesEveryByteAndTheEndOfTheInput(String name, Path program) throws Exception {
        assumeTrue(Files.isExecutable(program), "needs " + program);
        Files.createSymbolicLink(path.resolve(name), program);
        byte[] bytes = new byte[1_000_000];
        new Random(1).nextBytes(bytes);
        Path input = Files.write(path.resolve("input"), bytes);
        Path output = path.resolve("output");

        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Process relay = relay(server)
                    .redirectInput(input.toFile())
                    .redirectOutput(output.toFile())
                    .start();
            try (Socket connection = server.accept()) {
                connection.getOutputStream().write(connection.getInputStream().readAllBytes());
            }
            assertThat(relay.waitFor()).isZero();
        }
        assertThat(output).hasBinaryContent(bytes);
    }

    @Test
    void anImageWithNoneIsToldWhatItNeeds() throws Exception {
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Process relay = relay(server).start();

            assertThat(relay.getErrorStream()).asString(UTF_8).contains("none of python3, perl and nc");
            assertThat(relay.waitFor()).isNotZero();
        }
    }

    private ProcessBuilder relay(ServerSocket server) throws IOException {
        var builder = new ProcessBuilder(
                "/bin/sh",
                "-c",
                ContainerNetworkPort.script(),
                "relay",
                String.valueOf(server.getLocalPort()),
                server.getInetAddress().getHostAddress());
        builder.environment().put("PATH", path.toString());
        return builder;
    }
}
