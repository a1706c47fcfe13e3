package dev.weft.executor.memory;

import dev.weft.executor.linux.KernelFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Supplier;

/**
 * Reads how much memory is free, on the machine and under the limit of each cgroup that the executor is in.
 *
 * @param root the folder that holds proc and sys
 */
public record FreeMemory(Path root) implements Supplier<List<FreeMemory.Reading>> {
    /**
     * The reserve is the 5% that is in no job's share, so jobs that stay within their shares cannot cause a shortage.
     */
    private static final int RESERVE_DIVISOR = 20;

    /** Caps the reserve on a large host. It lasts several seconds at the fastest rate of allocation. */
    private static final long LARGEST_RESERVE_BYTES = 16L << 30;

    /** Free memory includes the page cache, which the kernel can reclaim. */
    public record Reading(long freeBytes, long totalBytes) {
        long missingBytes() {
            return Math.min(totalBytes / RESERVE_DIVISOR, LARGEST_RESERVE_BYTES) - freeBytes;
        }
    }

    @Override
    public List<Reading> get() {
        Map<String, Long> machine = KernelFiles.sizes(root.resolve("proc/meminfo"));
        long total = machine.getOrDefault("MemTotal", 0L);
        List<Reading> readings =
                new ArrayList<>(List.of(new Reading(machine.getOrDefault("MemAvailable", total), total)));
        for (Path cgroup : KernelFiles.cgroups(root, "")) {
            limited(cgroup, "memory.max", "memory.current", "", total, readings);
        }
        for (Path cgroup : KernelFiles.cgroups(root, "memory")) {
            limited(cgroup, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_", total, readings);
        }
        return readings;
    }

    private static void limited(
            Path cgroup, String limitFile, String usageFile, String prefix, long machineBytes, List<Reading> readings) {
        OptionalLong limit = KernelFiles.number(cgroup.resolve(limitFile));
        if (limit.isPresent() && limit.getAsLong() < machineBytes) {
            Map<String, Long> stat = KernelFiles.sizes(cgroup.resolve("memory.stat"));
            long used = KernelFiles.number(cgroup.resolve(usageFile)).orElse(0)
                    - KernelFiles.sum(stat, prefix + "active_file", prefix + "inactive_file", "slab_reclaimable");
            readings.add(new Reading(Math.max(0, limit.getAsLong() - used), limit.getAsLong()));
        }
    }
}
