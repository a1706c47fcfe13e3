package dev.weft.stack.up;

import dev.weft.client.local.StackDataFolder;
import java.net.URI;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The options of {@code weft executor}. {@code gpus} is the number of pretend GPUs, 0 for none, or null to use the real ones. */
record JoinRequest(
        URI url,
        Path tokenFile,
        StackDataFolder folder,
        String host,
        String pool,
        @Nullable Integer gpus,
        @Nullable String address,
        boolean allowProcesses,
        ExecutorOptions executor) {}
