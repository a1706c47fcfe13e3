package dev.weft.executor.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Identifies a process uniquely. A pid can be reused, but not with the same start time in the same boot. */
public record ProcessIdentity(long pid, String startTicks, String bootId) {
    private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");

    /** Reads the form that supervise.sh writes. */
    public static Optional<ProcessIdentity> parse(String text) {
        return Optional.of(text)
                .filter(identity -> identity.matches("\\d{1,10} \\d+ \\S+"))
                .map(identity -> identity.split(" ", -1))
                .map(parts -> new ProcessIdentity(Long.parseLong(parts[0]), parts[1], parts[2]));
    }

    /** Reads a symbolic link that supervise.sh has made. Empty if it is missing or names no process. */
    public static Optional<ProcessIdentity> fromLink(Path link) {
        try {
            return parse(Files.readSymbolicLink(link).toString());
        } catch (IOException missing) {
            return Optional.empty();
        }
    }

    /** A zombie counts as dead, because in a container there may be no process that ever reaps it. */
    public boolean isAlive() {
        try {
            ProcessStat stat = ProcessStat.read(pid);
            return !List.of("Z", "X").contains(stat.state())
                    && stat.startTicks().equals(startTicks)
                    && Files.readString(BOOT_ID).strip().equals(bootId);
        } catch (IOException unreadable) {
            // A read can also fail for lack of file descriptors, which must not be taken for the death of the process.
            return Files.isReadable(Path.of("/proc", Long.toString(pid), "stat"));
        }
    }
}
