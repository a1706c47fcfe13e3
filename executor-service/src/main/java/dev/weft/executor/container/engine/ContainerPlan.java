package dev.weft.executor.container.engine;

import dev.weft.contracts.jobs.RunAs;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Describes a container to create, independently of the engine.
 *
 * @param command replaces the image's ENTRYPOINT and CMD, unless it is empty
 * @param env includes the values of secrets
 * @param gpus the UUIDs of the GPUs to attach
 * @param devices other device files of the host
 */
public record ContainerPlan(
        String name,
        String imageId,
        Map<String, String> labels,
        List<String> command,
        @Nullable String workdir,
        Map<String, String> env,
        @Nullable RunAs runAs,
        List<Bind> mounts,
        List<String> gpus,
        List<String> devices,
        boolean hostNetwork,
        @Nullable Port published,
        Limits limits) {

    /**
     * A bind mount of a host's file or folder.
     *
     * @param beneath the outermost folder above the source in which a user could replace a name with a symbolic link,
     *     if any
     */
    public record Bind(
            String source,
            String target,
            boolean readOnly,
            @Nullable String beneath) {}

    /** A TCP port with the same number inside and outside, on one address of the host, or on all if that is empty. */
    public record Port(int number, String hostAddress) {}

    /**
     * The container's resource limits.
     *
     * @param cpus in cpuset syntax
     * @param memlockBytes -1 for no limit; null for the engine's default
     */
    public record Limits(
            @Nullable String cpus,
            @Nullable Long memoryBytes,
            long sharedMemoryBytes,
            @Nullable Long memlockBytes) {}

    @Override
    public String toString() {
        return "container " + name;
    }
}
