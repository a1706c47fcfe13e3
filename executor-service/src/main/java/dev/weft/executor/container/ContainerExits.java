package dev.weft.executor.container;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.ByteSizes;
import dev.weft.executor.container.engine.ContainerState;
import dev.weft.executor.process.AttemptFolder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Works out how an attempt ended from the state of its exited container. */
final class ContainerExits {
    /** Matches the whole output of Podman's or Docker's init process when it cannot run the command. */
    private static final Pattern EXEC_FAILED = Pattern.compile(
            "(?:ERROR \\(catatonit:\\d+\\): failed to exec pid1|\\[FATAL tini \\(\\d+\\)] exec .* failed): (.*)\n");

    private static final int MAX_EXEC_ERROR_BYTES = 4096;
    private static final int NOT_EXECUTABLE = 126;
    private static final int NOT_FOUND = 127;

    private ContainerExits() {}

    static End of(ContainerRecord record, ContainerRecord.Container container, ContainerState exited, Path log) {
        Instant finishedAt = exited.finishedAt();
        // For a container that was running when the machine went down, an engine invents an exit code, which can even
        // be 0.
        if (!container.bootId().equals(bootId()) && (finishedAt == null || finishedAt.isAfter(bootTime()))) {
            return lost("the host restarted");
        }
        if (exited.exitCode() < 0) {
            return lost("the container engine has no exit code for it");
        }
        Instant at = Objects.requireNonNullElseGet(finishedAt, Instant::now);
        if (record.startedAt() != null && at.isBefore(record.startedAt())) {
            at = record.startedAt();
        }
        int code = exited.exitCode();
        if (record.stop() != null) {
            Outcome asked = record.stop().outcome();
            return new End(
                    at, asked, code, asked == Outcome.FAILED ? memoryStop(log).orElse(null) : null);
        }
        if (code == 0) {
            return new End(at, Outcome.SUCCEEDED, code, null);
        }
        Matcher exec = EXEC_FAILED.matcher(shortLog(log));
        if (exec.matches()) {
            int shellCode = exec.group(1).startsWith("No such file") ? NOT_FOUND : NOT_EXECUTABLE;
            String detail = "the image cannot run the command: " + exec.group(1);
            return new End(at, Outcome.LAUNCH_FAILED, shellCode, detail, Blame.JOB_FOR_GOOD);
        }
        return new End(at, Outcome.FAILED, code, exited.outOfMemory() ? outOfMemory(container) : null);
    }

    /** Why the executor wants the container of this log killed for its memory, if it does. */
    static Optional<String> memoryStop(Path log) {
        try {
            return Optional.of(Files.readSymbolicLink(log.resolveSibling(AttemptFolder.MEMORY))
                    .toString());
        } catch (IOException notAsked) {
            return Optional.empty();
        }
    }

    private static String outOfMemory(ContainerRecord.Container container) {
        Long limit = container.memoryBytes();
        return "it ran out of memory"
                + (limit == null
                        ? ""
                        : ", with a memory limit of " + ByteSizes.format(limit) + ". Ask for more memory");
    }

    static End lost(String detail) {
        return new End(Instant.now(), Outcome.LOST, null, detail);
    }

    static String bootId() {
        return kernel("/proc/sys/kernel/random/boot_id").strip();
    }

    private static Instant bootTime() {
        String seconds = kernel("/proc/stat").replaceFirst("(?s).*\nbtime (\\d+).*", "$1");
        return Instant.ofEpochSecond(Long.parseLong(seconds));
    }

    private static String kernel(String file) {
        try {
            return Files.readString(Path.of(file));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static String shortLog(Path log) {
        try {
            return Files.size(log) > MAX_EXEC_ERROR_BYTES ? "" : Files.readString(log, ISO_8859_1);
        } catch (IOException noLog) {
            return "";
        }
    }
}
