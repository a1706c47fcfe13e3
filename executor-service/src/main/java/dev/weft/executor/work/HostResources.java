package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.contracts.jobs.ResourceSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A host's cores and memory, divided among its GPUs. The division is fixed at start-up, so losing a GPU does not move
 * any job's cores.
 *
 * @param cpus those that jobs may use, with the threads of one core next to each other
 * @param nearCpus for each GPU in PCI order, the CPUs of its NUMA node; empty where that is not known
 */
public record HostResources(List<Integer> cpus, long memoryBytes, Map<String, List<Integer>> nearCpus) {
    public ResourceShare shareOf(List<String> gpus, Isolation isolation) {
        if (isolation == Isolation.EXCLUSIVE || gpus.isEmpty()) {
            return new ResourceShare(cpus.stream().sorted().toList(), memoryBytes);
        }
        Map<String, List<Integer>> cpusByGpu = divideCpus();
        List<Integer> own = gpus.stream()
                .flatMap(gpu -> cpusByGpu.getOrDefault(gpu, cpus).stream())
                .distinct()
                .sorted()
                .toList();
        return new ResourceShare(own, memoryBytes / Math.max(nearCpus.size(), gpus.size()) * gpus.size());
    }

    /**
     * @param cores those that were chosen for it, or null if it gets those of its GPUs
     * @param gpuMemoryMib of its first GPU, if known
     */
    ResourceShare shareOf(Assignment assignment, @Nullable List<Integer> cores, @Nullable Integer gpuMemoryMib) {
        ResourceSpec asked = assignment.spec().resources();
        ResourceShare ofGpus = shareOf(assignment.gpus(), asked.isolation());
        List<Integer> own = cores == null ? ofGpus.cpus() : cores;
        long soft = (long) (ofGpus.memoryBytes() * Objects.requireNonNullElse(asked.gpuFraction(), 1.0));
        long ceiling = ofGpus.memoryBytes();
        if (assignment.gpus().isEmpty()) {
            soft = ResourceSpec.CPU_JOB_BYTES_PER_CORE * Objects.requireNonNullElse(asked.cpus(), 1);
            ceiling = Math.max(soft, memoryBytes / Math.max(1, nearCpus.size()));
        }
        OptionalLong limit = asked.memoryBytes();
        return new ResourceShare(own, limit.orElse(soft), limit.orElse(ceiling), gpuMemoryMib);
    }

    /** The first half of each GPU's cores, which the scheduler keeps from CPU jobs while that GPU is free. */
    Set<Integer> firstHalves() {
        return divideCpus().values().stream()
                .flatMap(share -> share.stream().limit((share.size() + 1) / 2))
                .collect(Collectors.toSet());
    }

    /**
     * The GPUs of a NUMA node split its CPUs. If any GPU's node is unknown, all GPUs split all CPUs, so that no two
     * shares overlap.
     */
    private Map<String, List<Integer>> divideCpus() {
        boolean known =
                nearCpus.values().stream().allMatch(near -> cpus.stream().anyMatch(near::contains));
        Map<List<Integer>, List<String>> nodes = new LinkedHashMap<>();
        nearCpus.forEach((gpu, near) -> nodes.computeIfAbsent(
                        known ? cpus.stream().filter(near::contains).toList() : cpus, unused -> new ArrayList<>())
                .add(gpu));
        Map<String, List<Integer>> cpusByGpu = new LinkedHashMap<>();
        nodes.forEach((node, gpus) -> {
            for (int place = 0; place < gpus.size(); place++) {
                int from = place * node.size() / gpus.size();
                int to = (place + 1) * node.size() / gpus.size();
                cpusByGpu.put(gpus.get(place), node.subList(from, Math.max(to, from + 1)));
            }
        });
        return cpusByGpu;
    }
}
