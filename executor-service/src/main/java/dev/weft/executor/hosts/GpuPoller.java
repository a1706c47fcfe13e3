package dev.weft.executor.hosts;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.executor.gpus.ForeignProcesses;
import dev.weft.executor.gpus.NvidiaSmi;
import dev.weft.executor.memory.MemoryLimits;
import java.util.ArrayList;
import java.util.List;

/** Takes one reading of a real host's GPUs, to check their health and its fractions, and to update its jobs' telemetry. */
record GpuPoller(ManagedHost host, NvidiaSmi nvidiaSmi, ForeignProcesses foreign, MemoryLimits limits)
        implements Runnable {
    @Override
    public void run() {
        List<Work> work = new ArrayList<>(host.snapshot().attempts());
        nvidiaSmi.refresh();
        work.addAll(host.snapshot().attempts());
        nvidiaSmi.processes().ifPresent(processes -> foreign.review(processes, work));
        List<Assignment> running = host.running();
        host.recordGpuReadings(
                running,
                limits.checkFractions(
                        running, nvidiaSmi.gpus(), nvidiaSmi.processes().orElse(List.of())));
    }
}
