package dev.weft.contracts.tunnel;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * An open tunnel.
 *
 * @param network stands for the network namespace in which the job listens; absent for a container that has its own
 */
public record TunnelView(String id, String host, @Nullable String network) {

    /** The {@code network} of this process. It is null where there is no /proc, and so no job either. */
    public static @Nullable String ownNetwork() {
        try {
            String name = Files.readString(Path.of("/proc/sys/kernel/random/boot_id"))
                    + Files.readSymbolicLink(Path.of("/proc/self/ns/net"));
            return UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString();
        } catch (IOException notLinux) {
            return null;
        }
    }
}
