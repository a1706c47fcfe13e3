package dev.weft.executor.process;

import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import dev.weft.executor.linux.ProcessIdentity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** What the memory guard needs of an attempt: its share, where to measure its use, and a way to kill it. */
public record AttemptMemory(AttemptFolder folder) {
    private static final String SHARE = JobEnvironment.MEMORY_SHARE + "=";

    private static final String CONTAINER_RECORD = "container.json";

    /** The index of the cgroup in the attempt's {@code settings}. */
    private static final int CGROUP = 11;

    /** A killed process has released its memory after this time, unless it is stuck in the kernel. */
    private static final Duration TIME_TO_DIE = Duration.ofSeconds(15);

    /** The share in bytes that a process was given in its environment, or that a container's record holds. */
    public Optional<Long> memoryShare() {
        return folder.fields("environment")
                .filter(variable -> variable.startsWith(SHARE))
                .map(variable -> Long.valueOf(variable.substring(SHARE.length())))
                .findFirst()
                .or(this::containerShare);
    }

    public boolean isContainer() {
        return Files.exists(folder.path().resolve(CONTAINER_RECORD));
    }

    private Optional<Long> containerShare() {
        try {
            JsonNode share = Json.MAPPER
                    .readTree(Files.readAllBytes(folder.path().resolve(CONTAINER_RECORD)))
                    .at("/container/shareBytes");
            return share.isNumber() ? Optional.of(share.longValue()) : Optional.empty();
        } catch (IOException | JacksonException none) {
            return Optional.empty();
        }
    }

    public Optional<Path> cgroup() {
        return folder.fields("settings")
                .skip(CGROUP)
                .findFirst()
                .filter(cgroup -> !cgroup.isEmpty())
                .map(Path::of);
    }

    /** The root of the file system as the job sees it, while its sandbox exists. */
    public Optional<Path> sandboxRoot() {
        return folder.link("sandbox")
                .flatMap(ProcessIdentity::parse)
                .filter(ProcessIdentity::isAlive)
                .map(init -> Path.of("/proc/" + init.pid(), "root"));
    }

    /** The /proc folders of all descendants of the supervisor. */
    public List<Path> supervisedProcesses() {
        return folder
                .supervisor()
                .filter(ProcessIdentity::isAlive)
                .flatMap(found -> ProcessHandle.of(found.pid()))
                .stream()
                .flatMap(ProcessHandle::descendants)
                .map(process -> Path.of("/proc/" + process.pid()))
                .toList();
    }

    /**
     * Asks the supervisor to kill the job without a grace period. The attempt fails, with {@code cause} as its detail.
     */
    public void stopForMemory(String cause) throws IOException {
        try {
            Files.createSymbolicLink(folder.path().resolve(AttemptFolder.MEMORY), Path.of(cause));
        } finally {
            // Ask for the stop even if a full disk had no room for the cause.
            folder.askToStop(Outcome.FAILED);
        }
    }

    public boolean isStoppedForMemory() {
        return folder.link(AttemptFolder.MEMORY).isPresent();
    }

    public boolean wasJustStoppedForMemory() {
        try {
            Instant asked = Files.getLastModifiedTime(
                            folder.path().resolve(AttemptFolder.MEMORY), LinkOption.NOFOLLOW_LINKS)
                    .toInstant();
            return Instant.now().isBefore(asked.plus(TIME_TO_DIE));
        } catch (IOException notStopped) {
            return false;
        }
    }
}
