package dev.weft.executor.disk;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The operating system account that this process runs as. */
public final class CurrentAccount {
    private CurrentAccount() {}

    /** Read from /proc, because the JDK's {@code UnixSystem} gives 0 for an account that has no name. */
    public static int uid() {
        try {
            return (Integer) Files.getAttribute(Path.of("/proc/self"), "unix:uid");
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    public static boolean isRoot() {
        return uid() == 0;
    }
}
