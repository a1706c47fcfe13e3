package dev.weft.executor.container;

import static dev.weft.executor.TestExecutor.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.work.Driver;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.OptionalLong;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A stand-in for Docker, whose one container's log stays empty, as it does while a line is unfinished. */
class UnfinishedLinesTest {
    private static final AttemptId ID = new AttemptId("job", 1);
    private static final String STREAM = "HTTP/1.1 200 OK\r\nContent-Type: application/vnd.docker.raw-stream\r\n\r\n";
    private static final String RUNNING = "HTTP/1.1 200 OK\r\n\r\n{\"State\": {\"Status\": \"running\"}}";

    private final BlockingQueue<SocketChannel> attached = new LinkedBlockingQueue<>();

    @Test
    @Timeout(120)
    void aProgressBarThatDockerHoldsBackIsOutputAndABrokenStreamIsUnknown(@TempDir Path folder) throws Exception {
        Path socket = folder.resolve("docker.sock");
        try (var docker =
                        ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
                var rig = new DriverFixture(folder.resolve("data"), ContainerSettings.OFF, true)) {
            new Thread(() -> serve(docker)).start();
            var container = new ContainerRecord.Container(
                    socket.toString(), "c", "boot", 0, null, Duration.ZERO, null, null, null);
            new ContainerRecord(container, Instant.now(), null, null)
                    .write(rig.data().attempt(DriverFixture.HOST, ID));
            Path log = rig.data().log(DriverFixture.HOST, ID);
            Files.createDirectories(log.getParent());
            Driver driver = rig.driver();

            assertThat(driver.unloggedOutput(ID)).isEmpty();
            try (SocketChannel stream = attached.take()) {
                send(stream, STREAM);
                eventually(() -> driver.unloggedOutput(ID).equals(OptionalLong.of(0)));
                send(stream, "\2\0\0\0\0\0\0\4\r50%");
                eventually(() -> driver.unloggedOutput(ID).orElse(0) > 0);
                assertThat(log).isEmptyFile();
            }

            try (SocketChannel again = attached.take()) {
                assertThat(driver.unloggedOutput(ID)).isEmpty();
                send(again, STREAM);
                eventually(() -> driver.unloggedOutput(ID).isPresent());

                rig.closeDrivers();
                assertThat(Channels.newInputStream(again).read())
                        .as("it detaches")
                        .isNegative();
            }
        }
    }

    private void serve(ServerSocketChannel docker) {
        while (docker.isOpen()) {
            try {
                SocketChannel client = docker.accept();
                String request = new BufferedReader(Channels.newReader(client, UTF_8))
                        .lines()
                        .takeWhile(line -> !line.isEmpty())
                        .reduce("", String::concat);
                if (request.startsWith("POST /containers/c/attach?stream=true&stdout=true&stderr=true ")) {
                    attached.add(client);
                } else {
                    try (client) {
                        send(client, request.contains("/logs?") ? STREAM : RUNNING);
                    }
                }
            } catch (IOException | UncheckedIOException closed) {
                // The test has ended, or a client has given up.
            }
        }
    }

    private static void send(SocketChannel client, String text) throws IOException {
        Channels.newOutputStream(client).write(text.getBytes(UTF_8));
    }
}
