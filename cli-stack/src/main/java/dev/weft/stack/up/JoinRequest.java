package dev.weft.stack.up;

import dev.weft.client.local.DataFolder;
import java.net.URI;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** What the user asked of {@code weft executor}. {@code gpus} are pretend ones. */
record JoinRequest(
        URI url,
        Path tokenFile,
        DataFolder folder,
        String host,
        String pool,
        @Nullable Integer gpus,
        @Nullable String address,
        boolean allowProcesses,
        ExecutorOptions executor) {}
