package dev.weft.executor.work;

import java.util.List;
import java.util.stream.Collectors;

/**
 * The part of a host's cores and memory that comes with a job's GPUs.
 *
 * @param cpus the kernel's CPU numbers, ascending; at least one
 */
public record ResourceShare(List<Integer> cpus, long memoryBytes) {
    /** The CPUs in the list format of taskset and the container engines. */
    public String cpuset() {
        return cpus.stream().map(String::valueOf).collect(Collectors.joining(","));
    }
}
