package dev.weft.executor.space;

import dev.weft.contracts.json.Json;
import dev.weft.executor.linux.KernelFiles;
import dev.weft.executor.linux.ProcessIdentity;
import dev.weft.executor.linux.ProcessStat;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import tools.jackson.core.JacksonException;

/**
 * A snapshot of the machine's processes, by attempt. A process belongs to an attempt if it descends from that attempt's
 * supervisor or from the engine's monitor of its container, since a job can fake names and environments. A sandbox's
 * first process, which adopts the orphans inside it, also descends from the supervisor.
 */
public final class ProcessTree {
    private static final String WRITTEN = "wchar: ";

    private final Map<Long, List<ProcessStat>> children = new HashMap<>();
    private final Map<Path, List<Long>> ofProcessJobs = new HashMap<>();
    private final Map<Path, List<Long>> ofContainers = new HashMap<>();

    /** @param attempts the attempts' folders */
    public ProcessTree(Collection<Path> attempts) throws IOException {
        Map<String, Path> bySupervisor = new HashMap<>();
        Map<String, Path> byContainer = new HashMap<>();
        for (Path attempt : attempts) {
            ProcessIdentity.fromLink(attempt.resolve("claim"))
                    .ifPresent(found -> bySupervisor.put(found.pid() + " " + found.startTicks(), attempt));
            containerOf(attempt).ifPresent(id -> byContainer.put(id, attempt));
        }
        if (!bySupervisor.isEmpty() || !byContainer.isEmpty()) {
            readProcesses();
            assignBelow(0, bySupervisor, byContainer);
        }
    }

    /** Leaves out the supervisor and its helpers. */
    public List<Long> ofProcessJob(Path attempt) {
        return ofProcessJobs.getOrDefault(attempt, List.of());
    }

    List<Long> ofContainer(Path attempt) {
        return ofContainers.getOrDefault(attempt, List.of());
    }

    /**
     * The bytes that these processes, and the children that they have reaped, have written anywhere. Empty if none can
     * be read.
     */
    static OptionalLong bytesWrittenBy(List<Long> processes) {
        return processes.stream()
                .flatMap(pid -> KernelFiles.ofProcess(pid, "io").lines())
                .filter(line -> line.startsWith(WRITTEN))
                .mapToLong(line -> Long.parseLong(line.substring(WRITTEN.length())))
                .reduce(Long::sum);
    }

    /** Walks from the top down, so that a process of one attempt cannot pose as the root of another. */
    private void assignBelow(long parent, Map<String, Path> bySupervisor, Map<String, Path> byContainer) {
        for (ProcessStat node : children.getOrDefault(parent, List.of())) {
            Path supervised = bySupervisor.get(node.pid() + " " + node.startTicks());
            String command = byContainer.isEmpty() ? "" : KernelFiles.ofProcess(node.pid(), "cmdline");
            Optional<Path> monitored = byContainer.entrySet().stream()
                    .filter(container -> command.contains(container.getKey()))
                    .map(Map.Entry::getValue)
                    .findFirst();
            if (supervised != null) {
                ofProcessJobs.put(supervised, descendants(node));
            } else if (monitored.isPresent()) {
                ofContainers
                        .computeIfAbsent(monitored.get(), attempt -> new ArrayList<>())
                        .addAll(descendants(node));
            } else {
                assignBelow(node.pid(), bySupervisor, byContainer);
            }
        }
    }

    /** Leaves out processes in the root's own session, which are its helpers. */
    private List<Long> descendants(ProcessStat root) {
        List<ProcessStat> found = new ArrayList<>(List.of(root));
        for (int next = 0; next < found.size(); next++) {
            found.addAll(children.getOrDefault(found.get(next).pid(), List.of()));
        }
        return found.stream()
                .filter(node -> node.session() != root.session())
                .map(ProcessStat::pid)
                .toList();
    }

    private void readProcesses() throws IOException {
        try (DirectoryStream<Path> processes = Files.newDirectoryStream(Path.of("/proc"), "[0-9]*")) {
            for (Path process : processes) {
                try {
                    ProcessStat stat = ProcessStat.read(
                            Long.parseLong(process.getFileName().toString()));
                    children.computeIfAbsent(stat.parent(), parent -> new ArrayList<>())
                            .add(stat);
                } catch (IOException ended) {
                    // The process ended after the folder was listed.
                }
            }
        }
    }

    private static Optional<String> containerOf(Path attempt) {
        try {
            return Json.MAPPER
                    .readTree(Files.readAllBytes(attempt.resolve("container.json")))
                    .at("/container/id")
                    .stringValueOpt()
                    .filter(id -> !id.isEmpty());
        } catch (IOException | JacksonException none) {
            return Optional.empty();
        }
    }
}
