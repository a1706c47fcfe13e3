package dev.weft.stack.up;

import dev.weft.client.console.HostShape;
import dev.weft.stack.servers.ReservedPort;
import dev.weft.client.local.DataFolder;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What the user asked of {@code weft up}. A server that is null is to be embedded.
 *
 * @param listen the literal address on which hosts may join, or null if none may
 */
record UpRequest(
        DataFolder folder,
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
    /** Where others reach the gateway. */
    String address() {
        return listen == null ? ReservedPort.LOOPBACK : listen;
    }
}
