package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.contracts.jobs.ResourceSpec;
import dev.weft.executor.work.Journal.Entry;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Chooses cores for work that does not simply get those of its GPUs. One serves all the hosts of an executor, because
 * pretend hosts share the machine's cores. It is thread-safe.
 */
public final class CoreAllocator {
    private record HostWork(HostResources machine, List<Entry> entries) {}

    private final Map<String, HostWork> byHost = new HashMap<>();

    /** Replaces what is known of the host's attempts. */
    synchronized void track(String host, HostResources machine, List<Entry> entries) {
        byHost.put(host, new HostWork(machine, List.copyOf(entries)));
    }

    /**
     * Returns the least used cores, or null if the work gets all those of its GPUs. Among equals it takes its own GPUs'
     * cores, then their NUMA node's, and leaves the first half of every other GPU's until last.
     */
    synchronized @Nullable List<Integer> choose(HostResources machine, Assignment assignment) {
        ResourceSpec asked = assignment.spec().resources();
        List<Integer> own = assignment.gpus().isEmpty()
                ? List.of()
                : machine.shareOf(assignment.gpus(), Isolation.SHARED).cpus();
        Integer cpus = asked.cpus();
        Double fraction = asked.gpuFraction();
        if (cpus == null && fraction == null && !own.isEmpty()) {
            return null;
        }
        boolean partOfOwn = cpus == null && !own.isEmpty();
        long count = cpus != null ? cpus : fraction == null ? 1 : Math.max(1, Math.round(fraction * own.size()));
        Map<Integer, Integer> chosen = new HashMap<>();
        Map<Integer, Integer> byDefault = new HashMap<>();
        countUsers(chosen, byDefault);
        Set<Integer> near = new HashSet<>();
        assignment.gpus().forEach(gpu -> near.addAll(machine.nearCpus().getOrDefault(gpu, List.of())));
        Set<Integer> kept = machine.firstHalves();
        return machine.cpus().stream()
                .filter(cpu -> !partOfOwn || own.contains(cpu))
                .sorted(Comparator.<Integer>comparingInt(cpu -> chosen.getOrDefault(cpu, 0))
                        .thenComparingInt(cpu -> byDefault.getOrDefault(cpu, 0))
                        .thenComparing(cpu -> !own.contains(cpu))
                        .thenComparing(cpu -> kept.contains(cpu) && !own.contains(cpu))
                        .thenComparing(cpu -> !near.contains(cpu)))
                .limit(count)
                .sorted()
                .toList();
    }

    /** Counts apart the attempts whose cores were chosen, since those have no others to move their threads to. */
    private void countUsers(Map<Integer, Integer> chosen, Map<Integer, Integer> byDefault) {
        for (HostWork host : byHost.values()) {
            for (Entry entry : host.entries()) {
                if (entry.end() == null) {
                    Map<Integer, Integer> users = entry.cores() == null ? byDefault : chosen;
                    host.machine()
                            .shareOf(entry.assignment(), entry.cores(), null)
                            .cpus()
                            .forEach(cpu -> users.merge(cpu, 1, Integer::sum));
                }
            }
        }
    }
}
