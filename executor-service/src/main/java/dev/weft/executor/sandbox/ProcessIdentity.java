package dev.weft.executor.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Identifies a process uniquely. A pid can be reused, but not with the same start time in the same boot. */
public record ProcessIdentity(long pid, String startTicks, String bootId) {
    private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");

    /** Positions in /proc/PID/stat, counted from the field after the command's name. */
    private static final int STATE = 0;

    private static final int START_TICKS = 19;

    /** Reads the form that supervise.sh writes. */
    public static Optional<ProcessIdentity> parse(String text) {
        return Optional.of(text)
                .filter(identity -> identity.matches("\\d{1,10} \\d+ \\S+"))
                .map(identity -> identity.split(" ", -1))
                .map(parts -> new ProcessIdentity(Long.parseLong(parts[0]), parts[1], parts[2]));
    }

    /** A zombie counts as dead, because in a container there may be no process that ever reaps it. */
    public boolean isAlive() {
        Path process = Path.of("/proc", Long.toString(pid));
        try {
            String stat = Files.readString(process.resolve("stat"), ISO_8859_1);
            String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
            return !List.of("Z", "X").contains(fields[STATE])
                    && fields[START_TICKS].equals(startTicks)
                    && Files.readString(BOOT_ID).strip().equals(bootId);
        } catch (IOException unreadable) {
            // A read can also fail for lack of file descriptors, which must not be taken for the death of the process.
            return Files.isReadable(process.resolve("stat"));
        }
    }
}
