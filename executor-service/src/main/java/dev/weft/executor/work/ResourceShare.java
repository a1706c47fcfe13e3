package dev.weft.executor.work;

import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An attempt's part of its host.
 *
 * @param cpus the kernel's CPU numbers, ascending; at least one
 * @param memoryBytes its limit if it named one, and otherwise its soft share
 * @param containerBytes what a container is held to, since the executor cannot always see one to stop it in a shortage
 * @param gpuMemoryMib all the memory of the GPU that a fraction runs on, if that is known
 */
public record ResourceShare(
        List<Integer> cpus,
        long memoryBytes,
        long containerBytes,
        @Nullable Integer gpuMemoryMib) {
    public ResourceShare(List<Integer> cpus, long memoryBytes) {
        this(cpus, memoryBytes, memoryBytes, null);
    }

    /** The CPUs in the list format of taskset and the container engines. */
    public String cpuset() {
        return cpus.stream().map(String::valueOf).collect(Collectors.joining(","));
    }
}
