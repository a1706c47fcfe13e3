package dev.weft.executor.container;

import dev.weft.executor.sandbox.HiddenPaths;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/** The settings under {@code weft.executor.containers}, which docs/settings.md lists. */
@ConfigurationProperties(ContainerSettings.PREFIX)
public record ContainerSettings(
        @DefaultValue(AUTO) String engine,
        @DefaultValue List<String> mounts,
        @DefaultValue("multi-host") HostNetwork hostNetwork,
        boolean rdma,
        @Nullable String memlock) {
    static final String PREFIX = "weft.executor.containers";

    private static final String AUTO = "auto";
    private static final String UNIX = "unix://";
    private static final String READ_ONLY = ":ro";
    private static final String UNLIMITED = "unlimited";

    /** Includes "false", because YAML reads a bare {@code off} as that. */
    private static final List<String> NO_ENGINE = List.of("off", "false");

    public static final ContainerSettings OFF = new ContainerSettings("off", List.of(), HostNetwork.NEVER, false, null);

    /** Which containers share the host's network. */
    public enum HostNetwork {
        NEVER,
        MULTI_HOST,
        ALWAYS
    }

    /** A host folder from which jobs may mount files. */
    record MountRoot(Path path, boolean readOnly) {}

    public ContainerSettings {
        if (!engine.equals(AUTO) && !NO_ENGINE.contains(engine) && !engine.startsWith(UNIX + "/")) {
            throw new IllegalArgumentException(PREFIX + ".engine must be auto, off or unix:///PATH, not " + engine);
        }
        for (String root : mounts) {
            if (!root.startsWith("/")) {
                throw new IllegalArgumentException(PREFIX + ".mounts must list absolute paths, not \"" + root + "\"");
            }
        }
        if (memlock != null && !memlock.matches(UNLIMITED + "|\\d{1,12}(B|KB|MB)?|\\d{1,6}GB")) {
            throw new IllegalArgumentException(
                    PREFIX + ".memlock must be unlimited or a size such as 64MB, not " + memlock);
        }
    }

    /** The sockets to try, in order. Remote engines are left out, because they could not mount this host's folders. */
    List<Path> sockets(Map<String, String> environment) {
        String named = engine.equals(AUTO) ? environment.getOrDefault("DOCKER_HOST", "") : engine;
        if (!named.isEmpty()) {
            return HiddenPaths.socket(named).toList();
        }
        List<Path> usual = new ArrayList<>(List.of(Path.of("/run/docker.sock"), Path.of("/run/podman/podman.sock")));
        String own = environment.get("XDG_RUNTIME_DIR");
        if (own != null) {
            usual.addAll(List.of(Path.of(own, "docker.sock"), Path.of(own, "podman/podman.sock")));
        }
        return usual;
    }

    List<MountRoot> mountRoots() {
        return mounts.stream()
                .map(root -> root.endsWith(READ_ONLY)
                        ? new MountRoot(Path.of(root.substring(0, root.length() - READ_ONLY.length())), true)
                        : new MountRoot(Path.of(root), false))
                .toList();
    }

    /** Defaults to unlimited with RDMA, which pins far more memory than any engine allows by default. */
    @Nullable
    Long memlockBytes() {
        String limit = memlock == null && rdma ? UNLIMITED : memlock;
        if (limit == null) {
            return null;
        }
        return limit.equals(UNLIMITED) ? -1 : DataSize.parse(limit).toBytes();
    }
}
