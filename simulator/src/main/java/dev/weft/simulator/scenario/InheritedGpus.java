package dev.weft.simulator.scenario;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads the {@code running} fields of one scenario, and refuses those that no legal grid could keep. */
final class InheritedGpus {
    private final List<Integer> hosts;
    private final List<Integer> hostOfGpu = new ArrayList<>();
    private final Map<Integer, String> owners = new HashMap<>();

    InheritedGpus(List<Integer> hosts) {
        this.hosts = hosts;
        for (int host = 0; host < hosts.size(); host++) {
            hostOfGpu.addAll(Collections.nCopies(hosts.get(host), host));
        }
    }

    List<Integer> anyGpus(ScenarioFields work) {
        List<Integer> gpus =
                work.has("running") ? work.integers("running", hostOfGpu.size(), 0, hostOfGpu.size() - 1) : List.of();
        for (int gpu : gpus) {
            String other = owners.put(gpu, work.subject());
            if (other != null) {
                throw work.refusal("running lists GPU " + gpu
                        + (other.equals(work.subject()) ? " twice" : ", which " + other + " runs on"));
            }
        }
        return gpus;
    }

    List<Integer> oneBlock(ScenarioFields job) {
        List<Integer> gpus = anyGpus(job);
        Set<Integer> touched = gpus.stream().map(hostOfGpu::get).collect(Collectors.toSet());
        int sizeOfBlock = touched.size() == 1
                ? Collections.max(gpus) - Collections.min(gpus) + 1
                : touched.stream().mapToInt(hosts::get).sum();
        if (gpus.size() != sizeOfBlock) {
            throw job.refusal("running must be one block: consecutive GPUs of one host, or whole hosts");
        }
        return gpus;
    }
}
