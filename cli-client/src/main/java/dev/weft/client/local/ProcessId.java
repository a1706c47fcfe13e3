package dev.weft.client.local;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/**
 * Identifies one process uniquely. A pid alone does not, because the kernel reuses pids.
 *
 * @param startTime the boot id and the clock tick at which it started, which do not change when the clock is set
 */
public record ProcessId(long pid, String startTime) {
    private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");
    private static final Duration POLL = Duration.ofMillis(20);

    // Positions in /proc/PID/stat, counted from the field after the command's name. See proc_pid_stat(5).
    private static final int STATE = 0;
    private static final int THREADS = 17;
    private static final int START_TICK = 19;

    public static ProcessId current() {
        return of(ProcessHandle.current().pid()).orElseThrow();
    }

    /** Empty if no such process runs. A zombie counts as ended. */
    public static Optional<ProcessId> of(long pid) {
        try {
            String stat = Files.readString(Path.of("/proc/" + pid + "/stat"), StandardCharsets.ISO_8859_1);
            String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
            boolean ended = fields[STATE].matches("[ZX]") && Integer.parseInt(fields[THREADS]) <= 1;
            String startTime = Files.readString(BOOT_ID).strip() + "/" + fields[START_TICK];
            return ended ? Optional.empty() : Optional.of(new ProcessId(pid, startTime));
        } catch (IOException gone) {
            return Optional.empty();
        }
    }

    public boolean isRunning() {
        return of(pid).filter(this::equals).isPresent();
    }

    /** Sends SIGTERM. */
    public void terminate() {
        handle().ifPresent(ProcessHandle::destroy);
    }

    /** Sends SIGKILL. */
    public void kill() {
        handle().ifPresent(ProcessHandle::destroyForcibly);
    }

    /** Whether the process ended within {@code limit}. */
    public boolean awaitEnd(Duration limit) {
        long start = System.nanoTime();
        while (isRunning()) {
            if (System.nanoTime() - start > limit.toNanos()) {
                return false;
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
        return true;
    }

    private Optional<ProcessHandle> handle() {
        return ProcessHandle.of(pid).filter(found -> isRunning());
    }
}
