package dev.weft.stack.up;

import dev.weft.client.console.HostShape;
import dev.weft.client.local.StackDataFolder;
import dev.weft.stack.servers.ReservedPort;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The options of {@code weft up}. If {@code kafka} or {@code postgres} is null, the embedded server is used.
 *
 * @param listen the IP address on which hosts may join, or null if none may
 */
record UpRequest(
        StackDataFolder folder,
        int port,
        @Nullable String listen,
        TlsOptions tls,
        @Nullable HostShape hosts,
        boolean noHosts,
        ExecutorOptions executor,
        boolean demo,
        @Nullable String kafka,
        @Nullable Path kafkaConfig,
        @Nullable String postgres) {
    /** The address that the gateway listens on. */
    String address() {
        return listen == null ? ReservedPort.LOOPBACK : listen;
    }
}
