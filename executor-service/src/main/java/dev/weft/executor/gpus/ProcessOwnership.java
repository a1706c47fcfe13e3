package dev.weft.executor.gpus;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.linux.ProcessStat;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Uses /proc to prove that a process is not part of an attempt. When in doubt, it assumes that the process is. */
final class ProcessOwnership {
    private static final int MAX_ANCESTORS = 256;

    private ProcessOwnership() {}

    static boolean isForeignTo(GpuProcess process, AttemptId attempt) {
        String folder = attempt.jobId() + "." + attempt.number();
        Path own = Path.of("/proc", Long.toString(process.pid()));
        try {
            // The driver names a process by its first argument. If that differs, the pid is from another pid namespace.
            if (!read(own.resolve("cmdline")).split("\0", -1)[0].equals(process.program())) {
                return false;
            }
            // Every process in the attempt's container has the attempt's scratch folder mounted.
            if (read(own.resolve("mountinfo")).contains("/" + folder + "/work ")) {
                return false;
            }
            long pid = process.pid();
            for (int step = 0; step < MAX_ANCESTORS && pid > 1; step++) {
                Path ancestor = Path.of("/proc", Long.toString(pid));
                if (belongs(ancestor, attempt, folder)) {
                    return false;
                }
                pid = ProcessStat.read(pid).parent();
            }
            return pid <= 1;
        } catch (IOException goneOrHidden) {
            return false;
        }
    }

    /**
     * The supervisor, which adopts the job's orphans, and {@code weft exec} both have the attempt's folder as their
     * working directory.
     */
    private static boolean belongs(Path process, AttemptId attempt, String folder) throws IOException {
        try {
            return Files.readSymbolicLink(process.resolve("cwd")).endsWith(Path.of("attempts", folder))
                    || List.of(read(process.resolve("environ")).split("\0", -1))
                            .contains("WEFT_JOB_ID=" + attempt.jobId());
        } catch (AccessDeniedException anotherUsers) {
            return false;
        }
    }

    private static String read(Path file) throws IOException {
        return new String(Files.readAllBytes(file), UTF_8);
    }
}
