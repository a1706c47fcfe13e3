package dev.weft.stack.up;

import static dev.weft.executor.space.Volume.MIB;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.weft.client.console.CommandException;
import dev.weft.client.local.StackDataFolder;
import dev.weft.executor.space.Volume;
import dev.weft.platform.Unhealthy;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.health.contributor.Health;

/**
 * A file that reserves space on the data folder's disk. When the disk fills, it is shrunk so that Kafka and PostgreSQL
 * can keep writing.
 */
final class ReserveFile {
    private static final Logger LOG = LoggerFactory.getLogger(ReserveFile.class);

    /** The free space that the servers need. PostgreSQL writes its log in files of 16 MiB. */
    private static final long WORKING_SPACE_BYTES = 20 * MIB;

    private static final long MIN_BYTES = 24 * MIB;
    private static final long MAX_BYTES = 64 * MIB;

    /**
     * The space released at a time at first. It is enough for Kafka's next writes, and small in case another writer
     * takes it.
     */
    private static final long SLICE_BYTES = 2 * MIB;

    /**
     * The whole reserve is released only after this delay, by which whatever filled the disk should have failed or been
     * stopped.
     */
    private static final Duration FULL_RELEASE_DELAY = Duration.ofSeconds(2);

    /** A server's failure within this time after the disk was full is blamed on the disk. */
    private static final Duration SHORTAGE_WINDOW = Duration.ofSeconds(20);

    private final Path file;
    private final Volume volume;
    private final long wantedBytes;
    private volatile long lastEnoughSpaceNanos = System.nanoTime();
    private volatile long lastShortageNanos = System.nanoTime() - SHORTAGE_WINDOW.toNanos();

    private ReserveFile(StackDataFolder folder) {
        file = folder.path().resolve("reserve");
        volume = Volume.of(folder.path());
        wantedBytes = Math.max(MIN_BYTES, Math.min(volume.reserveBytes(), MAX_BYTES));
    }

    /**
     * Releases the reserve if the disk is full, and refuses to start if that is not enough. The caller holds the
     * folder's lock.
     */
    static ReserveFile open(StackDataFolder folder) throws IOException {
        var reserve = new ReserveFile(folder);
        if (!reserve.hasWorkingSpace()) {
            reserve.shrinkTo(0);
        }
        if (reserve.volume.freeBytes() < SLICE_BYTES) {
            throw CommandException.failed("the disk of %s is full: free %d MiB or more there, and start again"
                    .formatted(folder, WORKING_SPACE_BYTES / MIB));
        }
        return reserve;
    }

    /** Called many times a second, by one thread. */
    void adjust() {
        try {
            long free = volume.freeBytes();
            long now = System.nanoTime();
            if (free >= WORKING_SPACE_BYTES) {
                lastEnoughSpaceNanos = now;
                refill();
                return;
            }
            lastShortageNanos = now;
            if (now - lastEnoughSpaceNanos > FULL_RELEASE_DELAY.toNanos()) {
                shrinkTo(0);
            } else if (free < MIB && size() - SLICE_BYTES >= WORKING_SPACE_BYTES) {
                shrinkTo(size() - SLICE_BYTES);
            }
        } catch (IOException failure) {
            LOG.debug("Cannot adjust {}", file, failure);
        }
    }

    boolean hasWorkingSpace() {
        return volume.freeBytes() >= WORKING_SPACE_BYTES;
    }

    boolean wasDiskFullRecently() {
        return !hasWorkingSpace() || System.nanoTime() - lastShortageNanos < SHORTAGE_WINDOW.toNanos();
    }

    Health health() {
        if (!hasWorkingSpace()) {
            return Unhealthy.because("the data folder's disk is full");
        }
        return size() < wantedBytes && !hasRoomToRefill()
                ? Unhealthy.because("the data folder's disk is full, and the servers are using up their reserve")
                : Health.up().build();
    }

    /** Writes random bytes, because zeros would take no space on a file system that compresses. */
    private void refill() throws IOException {
        while (size() < wantedBytes && hasRoomToRefill()) {
            byte[] bytes = new byte[(int) MIB];
            ThreadLocalRandom.current().nextBytes(bytes);
            try (FileChannel channel = FileChannel.open(
                    file,
                    Set.of(CREATE, APPEND),
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
                channel.write(ByteBuffer.wrap(bytes));
            }
        }
    }

    /** Refilling must leave the free space well above the level at which the executor stops jobs. */
    private boolean hasRoomToRefill() {
        return volume.freeBytes() > Math.max(volume.reserveBytes(), WORKING_SPACE_BYTES) + MIN_BYTES / 2;
    }

    private void shrinkTo(long bytes) throws IOException {
        if (size() > bytes) {
            try (FileChannel channel = FileChannel.open(file, WRITE)) {
                channel.truncate(bytes);
            }
        }
    }

    private long size() {
        return file.toFile().length();
    }
}
