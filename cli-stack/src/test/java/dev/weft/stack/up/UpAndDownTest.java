package dev.weft.stack.up;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.client.console.HostShape;
import dev.weft.client.console.RootCommand;
import dev.weft.client.local.StackDataFolder;
import dev.weft.stack.servers.ReservedPort;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UpAndDownTest {
    @TempDir
    Path data;

    private final StringWriter said = new StringWriter();

    @Test
    void aPortInUseGetsOneLine() throws IOException {
        try (var other = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            int port = other.getLocalPort();

            assertThat(weft("up", "--data", data.toString(), "--port", Integer.toString(port)))
                    .isEqualTo(2);
            assertThat(said.toString().lines())
                    .containsExactly("weft: port " + port + " is already in use: choose another with --port");
        }
    }

    @Test
    void aPortOutOfRangeIsRefused() {
        assertThat(weft("up", "--data", data.toString(), "--port", "65536")).isEqualTo(2);
        assertThat(said.toString()).contains("--port must be 0 to 65535");
    }

    @Test
    void downLeavesAFolderWithoutAStackAlone() {
        assertThat(weft("down", "--data", data.toString())).isZero();
        assertThat(said.toString()).startsWith("Nothing was running on " + data);
        assertThat(data).isEmptyDirectory();
    }

    @Test
    void aRestartWithoutHostsKeepsTheLastShape() throws IOException {
        memory(new HostShape(2, 8), null).save();
        memory(new HostShape(3, 4), null).save();

        assertThat(memory(null, null).hosts()).contains(new HostShape(3, 4));
    }

    @Test
    void aRestartThatForgetsItsOwnKafkaIsRefused() throws IOException {
        memory(null, "127.0.0.1:1234").save();

        assertThatThrownBy(() -> memory(null, null)).hasMessageContaining("first started with --kafka");
    }

    @Test
    void ownServersThatDoNotAnswerAreNamedWithoutTheirPassword() throws IOException {
        try (var silent = ReservedPort.any()) {
            assertThatThrownBy(() -> ExternalServers.kafka(silent.address(), null))
                    .hasMessageContaining("nothing answers");
            assertThatThrownBy(
                            () -> ExternalServers.postgres("jdbc:postgresql://" + silent.address() + "/x?password=pw1"))
                    .hasMessageContaining("refused")
                    .hasMessageNotContaining("pw1");
        }
        assertThatThrownBy(() -> ExternalServers.kafka("no-port", null)).hasMessageContaining("HOST:PORT");
        assertThatThrownBy(() -> ExternalServers.postgres("postgres://x")).hasMessageContaining("jdbc:postgresql://");
    }

    @Test
    void aSuggestedCommandSurvivesTheShell() {
        var say = new StackMessages(new StackDataFolder(Path.of("/srv/it's $HOME")), new PrintWriter(said));

        assertThat(say.command("jobs")).isEqualTo("weft jobs --data '/srv/it'\\''s $HOME'");
    }

    private SavedUpSettings memory(HostShape hosts, String kafka) throws IOException {
        return new SavedUpSettings(new UpRequest(
                new StackDataFolder(data),
                0,
                null,
                new TlsOptions(),
                hosts,
                false,
                new ExecutorOptions(),
                false,
                kafka,
                null,
                null));
    }

    private int weft(String... arguments) {
        var terminal = new PrintWriter(said, true);
        return RootCommand.with(List.of(UpCommand.class, DownCommand.class))
                .setOut(terminal)
                .setErr(terminal)
                .execute(arguments);
    }
}
