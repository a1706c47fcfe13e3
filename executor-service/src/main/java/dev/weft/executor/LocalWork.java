package dev.weft.executor;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.container.ContainerDriver;
import dev.weft.executor.container.Containers;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.disk.ExecutorLock;
import dev.weft.executor.disk.JournalFile;
import dev.weft.executor.gpus.NvidiaSmi;
import dev.weft.executor.gpus.Topology;
import dev.weft.executor.hosts.RoutingDriver;
import dev.weft.executor.process.AttemptFolder;
import dev.weft.executor.process.ProcessDriver;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.work.Driver.Absent;
import dev.weft.executor.work.Driver.Ended;
import dev.weft.executor.work.Driver.Running;
import dev.weft.executor.work.Driver.Status;
import dev.weft.executor.work.Journal.Entry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** What the {@code weft} command asks about this machine without starting an executor. */
public final class LocalWork {
    private static final Duration POLL = Duration.ofMillis(20);

    private LocalWork() {}

    /**
     * This machine's GPUs.
     *
     * @param count includes GPUs that cannot be read now, if an executor has seen them before
     * @param trouble the error of an installed nvidia-smi, if it fails
     */
    public record RealGpus(int count, @Nullable String trouble) {}

    public static RealGpus realGpus(Path data) {
        NvidiaSmi nvidiaSmi = new NvidiaSmi(new ExecutorFolders(data));
        nvidiaSmi.refresh();
        int count = nvidiaSmi.gpus().size();
        return new RealGpus(
                count,
                nvidiaSmi.isInstalled() || count > 0 ? nvidiaSmi.problem().orElse(null) : null);
    }

    /** Whether the machine has an NVIDIA GPU, even one whose driver is not installed. */
    public static boolean hasNvidiaCard() {
        return new Topology(Path.of("/")).hasNvidiaCard();
    }

    /** The attempts that still run. One that spans several hosts is listed once. */
    public static List<AttemptId> running(Path data) {
        ExecutorFolders folder = new ExecutorFolders(data);
        return folder.journalledHosts().stream()
                .flatMap(host -> unended(folder, host).stream()
                        .filter(id -> new AttemptFolder(folder, host, id).isAlive()
                                || ContainerDriver.isUnfinished(folder, host, id)))
                .distinct()
                .toList();
    }

    /**
     * Stops all work and waits until it has ended. The next executor reports it as shut down, along with work that was
     * assigned but had not started. Nothing is stopped while an executor holds the folder, as the executor of a
     * restored stack may.
     *
     * @return the attempts that were running
     * @throws UncheckedIOException if a container engine does not answer, after everything else has stopped
     */
    public static List<AttemptId> stopAll(Path data) {
        ExecutorFolders folder = new ExecutorFolders(data);
        List<AttemptId> running = running(data);
        if (folder.journalledHosts().isEmpty()) {
            return running;
        }
        ExecutorLock lock = lockOf(folder);
        try (lock;
                Containers containers = Containers.off(folder)) {
            List<HostPart> left = unendedParts(folder, containers);
            left.removeIf(HostPart::shutDown);
            while (!left.isEmpty()) {
                List<String> engineErrors = left.stream()
                        .flatMap(part -> part.engineError().stream())
                        .toList();
                if (engineErrors.size() == left.size()) {
                    throw new UncheckedIOException(engineErrors.get(0), new IOException());
                }
                LockSupport.parkNanos(POLL.toNanos());
                left.removeIf(HostPart::shutDown);
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        return running;
    }

    private static ExecutorLock lockOf(ExecutorFolders folder) {
        try {
            return ExecutorLock.take(folder);
        } catch (IOException | IllegalStateException taken) {
            throw new UncheckedIOException(taken.getMessage(), new IOException(taken));
        }
    }

    /**
     * Returns the data folder of each executor that has a process job running on this machine, even if the folder was
     * moved.
     */
    public static List<Path> foldersInUse() {
        return ProcessHandle.allProcesses()
                .flatMap(process -> workingFolder(process).stream())
                .filter(folder -> ExecutorFolders.attemptIn(folder).isPresent())
                .map(attempt -> attempt.resolve("../../../..").normalize())
                .distinct()
                .toList();
    }

    /** A supervisor runs in its attempt's folder, so its working directory leads to the data folder. */
    private static Optional<Path> workingFolder(ProcessHandle process) {
        try {
            return Optional.of(Files.readSymbolicLink(Path.of("/proc/" + process.pid() + "/cwd")))
                    .filter(folder -> folder.getFileName() != null);
        } catch (IOException goneOrAnotherUsers) {
            return Optional.empty();
        }
    }

    private static List<HostPart> unendedParts(ExecutorFolders folder, Containers containers) {
        List<HostPart> parts = new ArrayList<>();
        List<String> hosts = folder.journalledHosts();

        Supervisor supervisor = stopOnlySupervisor(folder);
        for (String host : hosts) {
            RoutingDriver driver = new RoutingDriver(
                    new ProcessDriver(host, supervisor, Clock.systemUTC(), () -> {}),
                    containers.driver(host, true, () -> {}));
            unended(folder, host).forEach(id -> parts.add(new HostPart(driver, id)));
        }
        return parts;
    }

    /**
     * Stopping needs no grace period or environment from here, because each job keeps the ones that it was launched
     * with.
     */
    private static Supervisor stopOnlySupervisor(ExecutorFolders folder) {
        try {
            return new Supervisor(folder, Duration.ZERO, Map.of());
        } catch (IOException failure) {
            throw new UncheckedIOException("cannot write to " + folder.root(), failure);
        }
    }

    private static List<AttemptId> unended(ExecutorFolders folder, String host) {
        return new JournalFile(folder, host)
                .read().entries().stream()
                        .filter(entry -> entry.end() == null)
                        .map(Entry::id)
                        .filter(ExecutorFolders::isSafe)
                        .toList();
    }

    /** One host's part of an attempt. */
    private record HostPart(RoutingDriver driver, AttemptId id) {
        Optional<String> engineError() {
            return driver.containers().engineError(id);
        }

        /** Withdraws the attempt or asks it to stop, and returns whether it has ended. */
        boolean shutDown() {
            Status status = driver.status(id);
            if (status instanceof Absent) {
                driver.withdraw(id, new End(Instant.now(), Outcome.SHUT_DOWN, null, null));
            } else if (status instanceof Running) {
                driver.stop(id, Outcome.SHUT_DOWN);
            }
            return status instanceof Ended;
        }
    }
}
