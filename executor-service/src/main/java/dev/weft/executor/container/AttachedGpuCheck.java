package dev.weft.executor.container;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.executor.container.engine.ContainerState;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Checks that a container has its GPUs, since an engine may accept a request for them and ignore it. */
final class AttachedGpuCheck {
    private AttachedGpuCheck() {}

    static void checkRequestKept(ContainerState created, List<String> gpus) throws LaunchFailure {
        if (!created.requestedGpus().equals(gpus)) {
            throw new LaunchFailure(Blame.HOST, "the container engine dropped the request for the job's GPUs");
        }
    }

    /**
     * Counts the container's GPU device files. The check passes if they cannot be read, as when the container has ended
     * or the executor is not root.
     */
    static void checkDeviceFiles(String container, long pid, int expected) throws LaunchFailure {
        Path process = Path.of("/proc", Long.toString(pid));
        List<String> files;
        try (Stream<Path> devices = Files.list(process.resolve("root/dev"))) {
            files = devices.map(file -> String.valueOf(file.getFileName())).toList();
            // If the executor has its own pid namespace, this pid belongs to some other process.
            if (!Files.readString(process.resolve("mountinfo"), ISO_8859_1).contains(container)) {
                return;
            }
        } catch (IOException | UncheckedIOException outOfSight) {
            return;
        }
        long found = files.stream().filter(name -> name.matches("nvidia\\d+")).count();
        // WSL has one device file for all GPUs.
        if (found != expected && !files.contains("dxg")) {
            throw new LaunchFailure(Blame.HOST, "the container was given " + found + " GPUs in place of " + expected);
        }
    }
}
