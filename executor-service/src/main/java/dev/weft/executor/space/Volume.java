package dev.weft.executor.space;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file system, identified by its device and a folder on it. */
public record Volume(Path folder, long device) {
    public static final long MIB = 1024 * 1024;

    private static final long LARGEST_RESERVE = 1024 * MIB;
    private static final long SMALL_RESERVE = 32 * MIB;

    /** The volume that holds {@code path}, or will hold it once it is created. */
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

    /** Zero if the file system reports no size, or while the folder is missing. */
    public long totalBytes() {
        return folder.toFile().getTotalSpace();
    }

    /** What an ordinary user may still write. {@code Long.MAX_VALUE} if the size is not known. */
    public long freeBytes() {
        return totalBytes() == 0 ? Long.MAX_VALUE : folder.toFile().getUsableSpace();
    }

    /** The device as /proc/PID/mountinfo writes it. */
    String majorAndMinor() {
        long major = ((device >>> 8) & 0xfff) | ((device >>> 32) & 0xfffff000L);
        long minor = (device & 0xff) | ((device >>> 12) & 0xffffff00L);
        return major + ":" + minor;
    }

    /**
     * The space that no job may take: a tenth of the volume, kept between 32 MiB and 1 GiB, and never more than a
     * quarter.
     */
    public long reserveBytes() {
        long total = totalBytes();
        return Math.min(total / 4, Math.max(SMALL_RESERVE, Math.min(total / 10, LARGEST_RESERVE)));
    }
}
