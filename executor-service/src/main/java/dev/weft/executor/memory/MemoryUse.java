package dev.weft.executor.memory;

import dev.weft.executor.linux.KernelFiles;
import dev.weft.executor.process.AttemptMemory;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongBinaryOperator;
import java.util.stream.Stream;

/** Measures the memory that an attempt holds and the kernel cannot reclaim, which excludes its page cache. */
final class MemoryUse {
    private static final Path SHARED_MEMORY = Path.of("/dev/shm");

    /**
     * A child that is about to run another program shows all of its parent's memory as its own for a moment. So an excess
     * counts only if the same processes still show it after this long.
     */
    private static final Duration SECOND_LOOK = Duration.ofMillis(100);

    private MemoryUse() {}

    static long bytes(AttemptMemory attempt) {
        return inCgroup(attempt).orElseGet(() -> processesOf(attempt).bytes(true, Long::sum));
    }

    /** What the attempt holds, if that is more than {@code limit}. */
    static OptionalLong over(long limit, AttemptMemory attempt) {
        OptionalLong counted = inCgroup(attempt);
        return counted.isPresent()
                ? ifOver(limit, counted.getAsLong())
                : processesOf(attempt).over(limit);
    }

    /** A container's /dev/shm is its own, so the files there count too. */
    static long ofContainer(List<Long> pids) {
        List<Path> folders = pids.stream().map(pid -> Path.of("/proc/" + pid)).toList();
        return new Processes(
                        folders,
                        folders.isEmpty() ? 0 : ownSharedMemory(folders.get(0).resolve("root")))
                .bytes(true, Long::sum);
    }

    static OptionalLong ofContainerOver(long limit, List<Long> pids) {
        return new Processes(pids.stream().map(pid -> Path.of("/proc/" + pid)).toList(), 0).over(limit);
    }

    private static OptionalLong ifOver(long limit, long bytes) {
        return bytes > limit ? OptionalLong.of(bytes) : OptionalLong.empty();
    }

    private static OptionalLong inCgroup(AttemptMemory attempt) {
        Map<String, Long> stat = attempt.cgroup()
                .map(folder -> KernelFiles.sizes(folder.resolve("memory.stat")))
                .orElse(Map.of());
        return stat.isEmpty()
                ? OptionalLong.empty()
                : OptionalLong.of(KernelFiles.sum(stat, "anon", "shmem", "pagetables", "slab_unreclaimable"));
    }

    private static Processes processesOf(AttemptMemory attempt) {
        return attempt.sandboxRoot()
                .map(root -> new Processes(processesIn(root), ownSharedMemory(root)))
                .orElseGet(() -> new Processes(attempt.supervisedProcesses(), 0));
    }

    /** The /proc folders of an attempt's processes, and the size of the files in its own /dev/shm. */
    record Processes(List<Path> folders, long sharedFileBytes) {
        /** Resident sets come first, because they are never too small and cost no walk of the page tables. */
        OptionalLong over(long limit) {
            if (bytes(false, Long::sum) <= limit || bytes(true, Math::max) <= limit) {
                return OptionalLong.empty();
            }
            LockSupport.parkNanos(SECOND_LOOK.toNanos());
            return ifOver(limit, bytes(true, Math::max));
        }

        /**
         * Without proportional set sizes, a job with many data loaders that share pages seems far larger than it is.
         *
         * @param ofResidentSets combines the processes whose smaps the executor may not read. A hard limit takes only the largest of
         *     them, since it must never kill a job that is within it
         */
        long bytes(boolean proportional, LongBinaryOperator ofResidentSets) {
            long anonymous = 0;
            long shared = 0;
            long residentAnonymous = 0;
            long residentShared = 0;
            for (Path process : folders) {
                Map<String, Long> sizes = proportional ? KernelFiles.sizes(process.resolve("smaps_rollup")) : Map.of();
                if (sizes.containsKey("Pss_Anon")) {
                    anonymous += KernelFiles.sum(sizes, "Pss_Anon");
                    shared += KernelFiles.sum(sizes, "Pss_Shmem");
                } else {
                    Map<String, Long> status = KernelFiles.sizes(process.resolve("status"));
                    residentAnonymous =
                            ofResidentSets.applyAsLong(residentAnonymous, KernelFiles.sum(status, "RssAnon"));
                    residentShared = ofResidentSets.applyAsLong(residentShared, KernelFiles.sum(status, "RssShmem"));
                }
            }
            return ofResidentSets.applyAsLong(anonymous, residentAnonymous)
                    + Math.max(ofResidentSets.applyAsLong(shared, residentShared), sharedFileBytes);
        }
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
