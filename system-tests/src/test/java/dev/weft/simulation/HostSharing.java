package dev.weft.simulation;

import static dev.weft.simulation.Invariant.AN_OLD_EXECUTOR_GETS_ONLY_WHOLE_GPUS;
import static dev.weft.simulation.Invariant.CORES_AND_MEMORY_FIT_THEIR_HOST;
import static dev.weft.simulation.Invariant.FRACTIONS_FIT_THEIR_GPU;
import static dev.weft.simulation.Invariant.ONE_OWNER_FOR_EACH_GPU;
import static dev.weft.simulation.Invariant.ONE_OWNER_FOR_EACH_PORT;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.jobs.ResourceSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Checks that work may be on one host together, whether it is listed in one set or really runs there. */
final class HostSharing {
    static final String SHARED_GPU = "fractions on one GPU";
    static final String CPU_JOB_BESIDE_GPU_JOB = "a CPU job beside a GPU job";
    static final String FULL_HOST = "a host with all of its cores asked for";

    private static final double ROUNDING = 1e-9;

    private final Set<String> seen = new HashSet<>();

    /** Which of the three cases above have come up. */
    Set<String> seen() {
        return seen;
    }

    void checkGpus(List<Assignment> together) {
        Map<String, List<Assignment>> byGpu = new HashMap<>();
        together.forEach(work -> work.gpus()
                .forEach(gpu ->
                        byGpu.computeIfAbsent(gpu, first -> new ArrayList<>()).add(work)));
        byGpu.forEach((gpu, holders) -> {
            if (holders.size() > 1) {
                checkSharedGpu(gpu, holders);
            }
        });
    }

    private void checkSharedGpu(String gpu, List<Assignment> holders) {
        ONE_OWNER_FOR_EACH_GPU.require(
                holders.stream().allMatch(work -> asked(work).gpuFraction() != null)
                        && holders.stream()
                                        .map(work -> work.submitter().user())
                                        .distinct()
                                        .count()
                                == 1,
                () -> gpu + " is held by " + describe(holders));
        FRACTIONS_FIT_THEIR_GPU.require(
                holders.stream().mapToDouble(work -> asked(work).gpuFraction()).sum() <= 1 + ROUNDING,
                () -> gpu + " is held by " + describe(holders));
        seen.add(SHARED_GPU);
    }

    /** {@code capacity} is null for a host with an old executor. */
    void checkHost(String host, HostCapacity capacity, List<Assignment> together) {
        List<Integer> ports = together.stream()
                .filter(work -> work.hosts().get(0).equals(host))
                .map(work -> work.rendezvous().port())
                .toList();
        ONE_OWNER_FOR_EACH_PORT.require(
                Set.copyOf(ports).size() == ports.size(), () -> host + " has " + ports + " for " + describe(together));
        if (capacity == null) {
            AN_OLD_EXECUTOR_GETS_ONLY_WHOLE_GPUS.require(
                    together.stream()
                            .map(HostSharing::asked)
                            .allMatch(
                                    asked -> asked.holdsWholeGpus() && asked.cpus() == null && asked.memory() == null),
                    () -> host + " has " + describe(together));
        } else {
            checkCoresAndMemory(host, capacity, together);
        }
    }

    /** Default shares are soft, so only what jobs asked for is added up. One small CPU job may come on top of that. */
    private void checkCoresAndMemory(String host, HostCapacity capacity, List<Assignment> together) {
        List<ResourceSpec> asked =
                new ArrayList<>(together.stream().map(HostSharing::asked).toList());
        if (asked.stream().anyMatch(ResourceSpec::isCpuJob) && !asked.stream().allMatch(ResourceSpec::isCpuJob)) {
            seen.add(CPU_JOB_BESIDE_GPU_JOB);
        }
        asked.stream()
                .filter(job -> job.isCpuJob()
                        && job.requestedCpus() == 1
                        && job.requestedMemoryBytes() <= ResourceSpec.CPU_JOB_BYTES_PER_CORE)
                .findFirst()
                .ifPresent(asked::remove);
        int cpus = asked.stream().mapToInt(ResourceSpec::requestedCpus).sum();
        long memory =
                asked.stream().mapToLong(ResourceSpec::requestedMemoryBytes).sum();
        CORES_AND_MEMORY_FIT_THEIR_HOST.require(
                cpus <= capacity.cpus() && memory <= capacity.memoryBytes(), () -> host + " has " + describe(together));
        if (cpus == capacity.cpus()) {
            seen.add(FULL_HOST);
        }
    }

    private static ResourceSpec asked(Assignment work) {
        return work.spec().resources();
    }

    private static List<String> describe(List<Assignment> together) {
        return together.stream()
                .map(work -> work.id() + " of " + work.submitter().user() + " with " + asked(work))
                .toList();
    }
}
