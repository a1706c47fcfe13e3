package dev.weft.executor.space;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file system, known by a folder on it. */
public record Volume(Path folder, long device) {
    public static final long MIB = 1024 * 1024;

    private static final long LARGEST_RESERVE = 1024 * MIB;
    private static final long SMALL_RESERVE = 32 * MIB;

    /** The one that holds {@code path}, or will once that is created. */
    public static Volume of(Path path) {
        Path existing = path.toAbsolutePath();
        while (!Files.exists(existing)) {
            existing = existing.resolve("..").normalize();
        }
        try {
            return new Volume(existing, (Long) Files.getAttribute(existing, "unix:dev"));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Zero for a file system that does not tell, or while the folder is missing. */
    public long totalBytes() {
        return folder.toFile().getTotalSpace();
    }

    /** What an ordinary user may still write. Endless where the size is not known. */
    public long freeBytes() {
        return totalBytes() == 0 ? Long.MAX_VALUE : folder.toFile().getUsableSpace();
    }

    /** The device as /proc/PID/mountinfo writes it. */
    String majorAndMinor() {
        long major = ((device >>> 8) & 0xfff) | ((device >>> 32) & 0xfffff000L);
        long minor = (device & 0xff) | ((device >>> 12) & 0xffffff00L);
        return major + ":" + minor;
    }

    /** The room that no job may take: a tenth, but from 32 MiB to 1 GiB, and never over a quarter. */
    public long reserveBytes() {
        long total = totalBytes();
        return Math.min(total / 4, Math.max(SMALL_RESERVE, Math.min(total / 10, LARGEST_RESERVE)));
    }
}
