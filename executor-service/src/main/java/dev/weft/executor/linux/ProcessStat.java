package dev.weft.executor.linux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The fields of /proc/PID/stat that the executor uses.
 *
 * @param startTicks when the process started, in clock ticks since the boot
 */
public record ProcessStat(long pid, String state, long parent, long session, String startTicks) {
    // Positions counted from the field after the command's name, which may itself contain spaces and parentheses.
    private static final int STATE = 0;
    private static final int PARENT = 1;
    private static final int SESSION = 3;
    private static final int START_TICKS = 19;

    /** Throws if the process has ended, or is hidden from the executor. */
    public static ProcessStat read(long pid) throws IOException {
        String stat = Files.readString(Path.of("/proc", Long.toString(pid), "stat"), ISO_8859_1);
        if (stat.isEmpty()) {
            throw new IOException("process " + pid + " has ended");
        }
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return new ProcessStat(
                pid,
                fields[STATE],
                Long.parseLong(fields[PARENT]),
                Long.parseLong(fields[SESSION]),
                fields[START_TICKS]);
    }
}
