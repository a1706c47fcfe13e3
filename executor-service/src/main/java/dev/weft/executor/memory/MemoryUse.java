package dev.weft.executor.memory;

import dev.weft.executor.linux.KernelFiles;
import dev.weft.executor.process.AttemptMemory;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Measures the memory that an attempt holds and the kernel cannot reclaim, which excludes its page cache. */
final class MemoryUse {
    private static final Path SHARED_MEMORY = Path.of("/dev/shm");

    private MemoryUse() {}

    static long bytes(AttemptMemory attempt) {
        Map<String, Long> cgroup = attempt.cgroup()
                .map(folder -> KernelFiles.sizes(folder.resolve("memory.stat")))
                .orElse(Map.of());
        if (!cgroup.isEmpty()) {
            return KernelFiles.sum(cgroup, "anon", "shmem", "pagetables", "slab_unreclaimable");
        }
        return attempt.sandboxRoot()
                .map(root -> of(processesIn(root), ownSharedMemory(root)))
                .orElseGet(() -> of(attempt.supervisedProcesses(), 0));
    }

    /**
     * Uses proportional set sizes, or a job with many data loaders that share pages would seem far larger than it is. A
     * process whose smaps the executor may not read counts with its whole resident set.
     */
    private static long of(List<Path> processes, long sharedFileBytes) {
        long anonymous = 0;
        long shared = 0;
        for (Path process : processes) {
            Map<String, Long> sizes = KernelFiles.sizes(process.resolve("smaps_rollup"));
            if (!sizes.containsKey("Pss_Anon")) {
                sizes = KernelFiles.sizes(process.resolve("status"));
            }
            anonymous += KernelFiles.sum(sizes, "Pss_Anon", "RssAnon");
            shared += KernelFiles.sum(sizes, "Pss_Shmem", "RssShmem");
        }
        return anonymous + Math.max(shared, sharedFileBytes);
    }

    private static List<Path> processesIn(Path root) {
        try (Stream<Path> entries = Files.list(root.resolve("proc"))) {
            return entries.filter(entry -> entry.getFileName().toString().matches("\\d+"))
                    .toList();
        } catch (IOException ended) {
            return List.of();
        }
    }

    /** Files in a /dev/shm that is private to the job count as its memory, whether or not it has them mapped. */
    private static long ownSharedMemory(Path root) {
        Path inside = root.resolve("dev/shm");
        try {
            File files = inside.toFile();
            return Files.isSameFile(inside, SHARED_MEMORY) ? 0 : files.getTotalSpace() - files.getFreeSpace();
        } catch (IOException ended) {
            return 0;
        }
    }
}
