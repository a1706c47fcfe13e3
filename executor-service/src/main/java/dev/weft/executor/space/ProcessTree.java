package dev.weft.executor.space;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.weft.contracts.json.Json;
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
final class ProcessTree {
    // Positions in /proc/PID/stat, counted from the field after the command's name.
    private static final int PARENT = 1;
    private static final int SESSION = 3;
    private static final int START_TICKS = 19;

    private static final String WRITTEN = "wchar: ";

    private record ProcessNode(long pid, long session, String startTicks) {}

    private final Map<Long, List<ProcessNode>> children = new HashMap<>();
    private final Map<Path, List<Long>> ofProcessJobs = new HashMap<>();
    private final Map<Path, List<Long>> ofContainers = new HashMap<>();

    /** @param attempts the attempts' folders */
    ProcessTree(Collection<Path> attempts) throws IOException {
        Map<String, Path> bySupervisor = new HashMap<>();
        Map<String, Path> byContainer = new HashMap<>();
        for (Path attempt : attempts) {
            supervisorOf(attempt).ifPresent(identity -> bySupervisor.put(identity, attempt));
            containerOf(attempt).ifPresent(id -> byContainer.put(id, attempt));
        }
        if (!bySupervisor.isEmpty() || !byContainer.isEmpty()) {
            readProcesses();
            assignBelow(0, bySupervisor, byContainer);
        }
    }

    /** Leaves out the supervisor and its helpers. */
    List<Long> ofProcessJob(Path attempt) {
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
                .flatMap(pid -> read(pid, "io").lines())
                .filter(line -> line.startsWith(WRITTEN))
                .mapToLong(line -> Long.parseLong(line.substring(WRITTEN.length())))
                .reduce(Long::sum);
    }

    /** Walks from the top down, so that a process of one attempt cannot pose as the root of another. */
    private void assignBelow(long parent, Map<String, Path> bySupervisor, Map<String, Path> byContainer) {
        for (ProcessNode node : children.getOrDefault(parent, List.of())) {
            Path supervised = bySupervisor.get(node.pid() + " " + node.startTicks());
            String command = byContainer.isEmpty() ? "" : read(node.pid(), "cmdline");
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
    private List<Long> descendants(ProcessNode root) {
        List<ProcessNode> found = new ArrayList<>(List.of(root));
        for (int next = 0; next < found.size(); next++) {
            found.addAll(children.getOrDefault(found.get(next).pid(), List.of()));
        }
        return found.stream()
                .filter(node -> node.session() != root.session())
                .map(ProcessNode::pid)
                .toList();
    }

    private void readProcesses() throws IOException {
        try (DirectoryStream<Path> processes = Files.newDirectoryStream(Path.of("/proc"), "[0-9]*")) {
            for (Path process : processes) {
                long pid = Long.parseLong(process.getFileName().toString());
                String stat = read(pid, "stat");
                if (!stat.isEmpty()) {
                    String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
                    children.computeIfAbsent(Long.parseLong(fields[PARENT]), parent -> new ArrayList<>())
                            .add(new ProcessNode(pid, Long.parseLong(fields[SESSION]), fields[START_TICKS]));
                }
            }
        }
    }

    /** Returns the supervisor's pid and start time, without the boot id that follows them. */
    private static Optional<String> supervisorOf(Path attempt) {
        try {
            String claim = Files.readSymbolicLink(attempt.resolve("claim")).toString();
            return claim.contains(" ") ? Optional.of(claim.substring(0, claim.lastIndexOf(' '))) : Optional.empty();
        } catch (IOException unclaimed) {
            return Optional.empty();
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

    static String read(long pid, String file) {
        try {
            return Files.readString(Path.of("/proc", Long.toString(pid), file), ISO_8859_1);
        } catch (IOException ended) {
            return "";
        }
    }
}
