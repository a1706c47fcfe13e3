package dev.weft.stack.up;

import dev.weft.client.console.CommandException;
import dev.weft.stack.servers.ReservedPort;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code weft up} for HTTPS. */
final class TlsOptions {
    @Option(
            names = "--tls-port",
            paramLabel = "N",
            description =
                    "Serve HTTPS on this port of --listen, even on loopback; 0 picks a free one. Default: --port.")
    @Nullable
    Integer port;

    @Option(
            names = "--tls-cert",
            paramLabel = "FILE",
            description = "The site's PEM certificate, followed by its issuers'. Default: one that Weft makes.")
    @Nullable
    Path certificate;

    @Option(names = "--tls-key", paramLabel = "FILE", description = "Its PEM private key, without a passphrase.")
    @Nullable
    Path key;

    boolean isOn(@Nullable String listen) throws IOException {
        return listen != null && (port != null || !LocalNetwork.isLoopback(listen));
    }

    void check(@Nullable String listen, int plainPort) throws IOException {
        if ((certificate == null) != (key == null)) {
            throw CommandException.badInput("--tls-cert and --tls-key go together");
        }
        if (port != null && (port < 0 || port > UpCommand.MAX_PORT)) {
            throw CommandException.badInput("--tls-port must be 0 to " + UpCommand.MAX_PORT + ", not " + port);
        }
        if (port != null && listen == null) {
            throw CommandException.badInput("--tls-port needs --listen");
        }
        if (certificate != null && !isOn(listen)) {
            throw CommandException.badInput("--tls-cert needs --listen, and on loopback --tls-port too");
        }
        if (port != null && port != 0 && port == plainPort && ReservedPort.LOOPBACK.equals(listen)) {
            throw CommandException.badInput("on " + listen + ", --tls-port must differ from --port");
        }
    }
}
