package dev.weft.executor.gpus;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.contracts.bus.HostReport.Work;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds GPUs that are used by a process outside any attempt. A process is assumed to belong to the attempts that held
 * its GPU when it was first seen. It is foreign once those have ended, or as soon as /proc shows that it is not theirs.
 */
public final class ForeignProcesses {
    /** The driver may list a process for a moment after its death. */
    private static final int READINGS_BEFORE_FAULT = 2;

    private final List<String> tolerated;
    private Map<String, ProcessObservation> sightings = Map.of();
    private volatile Map<String, String> faults = Map.of();

    private record ProcessObservation(Set<AttemptId> owners, int readingsWithoutOwner) {}

    public ForeignProcesses(List<String> tolerated) {
        this.tolerated = tolerated;
    }

    /**
     * Takes one reading of the GPUs' processes. {@code work} must include the host's attempts from both before and
     * after the reading. It is not thread-safe.
     */
    public void review(List<GpuProcess> processes, List<Work> work) {
        Map<String, ProcessObservation> seen = new HashMap<>();
        Map<String, String> found = new HashMap<>();
        for (GpuProcess process : processes) {
            if (tolerated.contains(process.program().substring(process.program().lastIndexOf('/') + 1))) {
                continue;
            }
            Set<AttemptId> holders = work.stream()
                    .filter(held -> held.end() == null && held.gpus().contains(process.gpu()))
                    .map(Work::id)
                    .filter(holder -> !ProcessOwnership.isForeignTo(process, holder))
                    .collect(Collectors.toSet());
            String key = process.gpu() + " " + process.pid();
            ProcessObservation last = sightings.getOrDefault(key, new ProcessObservation(holders, 0));
            int unowned = Collections.disjoint(last.owners(), holders) ? last.readingsWithoutOwner() + 1 : 0;
            seen.put(key, new ProcessObservation(last.owners(), unowned));
            if (unowned >= READINGS_BEFORE_FAULT) {
                found.putIfAbsent(
                        process.gpu(),
                        "process " + process.pid() + " (" + process.program() + ") uses it and is no job's");
            }
        }
        sightings = seen;
        faults = found;
    }

    public List<Gpu> marked(List<Gpu> gpus) {
        Map<String, String> known = faults;
        return gpus.stream()
                .map(gpu -> gpu.fault() == null ? NvidiaSmiTable.withFault(gpu, known.get(gpu.uuid())) : gpu)
                .toList();
    }
}
