package dev.weft.executor.work;

import dev.weft.contracts.jobs.Isolation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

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
