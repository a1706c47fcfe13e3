package dev.weft.executor.memory;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.json.ByteSizes;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.gpus.GpuProcess;
import dev.weft.executor.process.AttemptFolder;
import dev.weft.executor.process.AttemptMemory;
import dev.weft.executor.space.ProcessTree;
import dev.weft.executor.work.GpuFractions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Kills one host's attempts that pass a hard limit: the memory that they named, or their part of a GPU's memory. */
public record MemoryLimits(ExecutorFolders data, String host) {
    private static final Logger LOG = LoggerFactory.getLogger(MemoryLimits.class);

    /**
     * Measures the attempts of this kind that named their memory. Where a cgroup holds one to it, the kernel acts first.
     */
    public void checkMemory(List<Assignment> running, DriverKind kind) {
        List<Assignment> limited = running.stream()
                .filter(assignment -> DriverKind.of(assignment.spec()) == kind
                        && assignment.spec().resources().memoryBytes().isPresent())
                .toList();
        try {
            ProcessTree containers = treeOf(kind == DriverKind.CONTAINER ? limited : List.of());
            for (Assignment assignment : limited) {
                long limit = assignment.spec().resources().memoryBytes().orElseThrow();
                AttemptMemory attempt = attempt(assignment);
                OptionalLong used = kind == DriverKind.CONTAINER
                        ? MemoryUse.ofContainerOver(limit, containers.ofContainer(folder(assignment)))
                        : MemoryUse.over(limit, attempt);
                if (used.isPresent()) {
                    stop(
                            attempt,
                            "stopped because it went over its memory limit of %s: it used %s. Ask for more memory"
                                    .formatted(ByteSizes.format(limit), ByteSizes.format(used.getAsLong())));
                }
            }
        } catch (IOException | RuntimeException failure) {
            LOG.warn("Cannot check the memory limits on {}: {}", host, failure.toString());
        }
    }

    /**
     * Stops the fractions whose processes hold more than their part of the GPU's memory. A process counts only if /proc
     * shows that it is the attempt's and nvidia-smi gives its figure.
     *
     * @return the MiB that each fraction holds, which is empty where that is not known
     */
    public Map<AttemptId, OptionalInt> checkFractions(
            List<Assignment> running, List<Gpu> gpus, List<GpuProcess> processes) {
        List<Assignment> fractions = running.stream()
                .filter(assignment -> assignment.spec().resources().gpuFraction() != null)
                .toList();
        Map<AttemptId, OptionalInt> held = new HashMap<>();
        fractions.forEach(assignment -> held.put(assignment.id(), OptionalInt.empty()));
        try {
            ProcessTree tree = treeOf(processes.isEmpty() ? List.of() : fractions);
            for (Assignment assignment : fractions) {
                OptionalInt mib = heldMib(assignment, tree, processes);
                held.put(assignment.id(), mib);
                for (Gpu gpu : gpus) {
                    if (mib.isPresent() && assignment.gpus().contains(gpu.uuid())) {
                        stopIfOverItsPart(assignment, gpu, mib.getAsInt());
                    }
                }
            }
        } catch (IOException | RuntimeException failure) {
            LOG.warn("Cannot check the GPU memory of the fractions on {}: {}", host, failure.toString());
        }
        return held;
    }

    private OptionalInt heldMib(Assignment assignment, ProcessTree tree, List<GpuProcess> processes) {
        Path folder = folder(assignment);
        List<Long> own = Stream.concat(tree.ofProcessJob(folder).stream(), tree.ofContainer(folder).stream())
                .toList();
        return processes.stream()
                .filter(process -> assignment.gpus().contains(process.gpu()) && own.contains(process.pid()))
                .flatMap(process -> Stream.ofNullable(process.memoryMib()))
                .mapToInt(Integer::intValue)
                .reduce(Integer::sum);
    }

    private void stopIfOverItsPart(Assignment assignment, Gpu gpu, int usedMib) {
        Double fraction = assignment.spec().resources().gpuFraction();
        Integer total = gpu.memoryTotalMib();
        if (fraction == null || total == null || total == 0) {
            return;
        }
        long share = GpuFractions.shareMib(fraction, total);
        if (usedMib > share) {
            stop(
                    attempt(assignment),
                    ("stopped because it took more GPU memory than its share: it used %d MiB, and %s of the GPU is"
                                    + " %d MiB. Ask for a larger fraction")
                            .formatted(usedMib, fraction, share));
        }
    }

    private static void stop(AttemptMemory attempt, String cause) {
        try {
            if (!attempt.isStoppedForMemory()) {
                attempt.stopForMemory(cause);
                LOG.warn("{}: {}", attempt.folder().path(), cause);
            }
        } catch (IOException failure) {
            LOG.warn("Cannot record why {} is stopped: {}", attempt.folder().path(), failure.toString());
        }
    }

    private ProcessTree treeOf(List<Assignment> attempts) throws IOException {
        return new ProcessTree(attempts.stream().map(this::folder).toList());
    }

    private Path folder(Assignment assignment) {
        return data.attempt(host, assignment.id());
    }

    private AttemptMemory attempt(Assignment assignment) {
        return new AttemptMemory(new AttemptFolder(data, host, assignment.id()));
    }
}
