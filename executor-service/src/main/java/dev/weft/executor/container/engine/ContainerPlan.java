package dev.weft.executor.container.engine;

import dev.weft.contracts.jobs.RunAs;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A container to create, in no engine's words.
 *
 * @param command replaces the image's ENTRYPOINT and CMD, unless it is empty
 * @param env with the values of secrets
 * @param gpus the UUIDs to attach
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
     * A file or folder of the host in the container.
     *
     * @param beneath the outermost folder above the source in which a user could swap a name for a link, if any
     */
    public record Bind(
            String source,
            String target,
            boolean readOnly,
            @Nullable String beneath) {}

    /** A TCP port with the same number inside and outside, on one address of the host, or on all if that is empty. */
    public record Port(int number, String hostAddress) {}

    /**
     * What the container may use.
     *
     * @param cpus as a cpuset lists them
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
