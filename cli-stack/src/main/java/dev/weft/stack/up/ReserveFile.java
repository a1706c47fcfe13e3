package dev.weft.stack.up;

import static dev.weft.executor.space.Volume.MIB;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.weft.client.console.CommandException;
import dev.weft.client.local.DataFolder;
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

/** Room on the data folder's disk that no other writer can take, and that is given to the servers when the disk fills. */
final class ReserveFile {
    private static final Logger LOG = LoggerFactory.getLogger(ReserveFile.class);

    /** What the servers need to run on: PostgreSQL writes its log in files of 16 MiB. */
    private static final long WORKING_ROOM = 20 * MIB;

    private static final long LEAST_BYTES = 24 * MIB;
    private static final long MOST_BYTES = 64 * MIB;

    /** Enough for Kafka's next writes, and little to lose to a writer that is still at work. */
    private static final long SLICE_BYTES = 2 * MIB;

    /** Time for whatever filled the disk to fail or be stopped, so that it does not take the rest too. */
    private static final Duration HOLD_BACK = Duration.ofSeconds(2);

    /** A server that fails within this time of a shortage is taken to have failed of it. */
    private static final Duration AFTERMATH = Duration.ofSeconds(20);

    private final Path file;
    private final Volume volume;
    private final long wantedBytes;
    private volatile long lastRoomyNanos = System.nanoTime();
    private volatile long lastShortNanos = System.nanoTime() - AFTERMATH.toNanos();

    private ReserveFile(DataFolder folder) {
        file = folder.path().resolve("reserve");
        volume = Volume.of(folder.path());
        wantedBytes = Math.max(LEAST_BYTES, Math.min(volume.reserveBytes(), MOST_BYTES));
    }

    /** Makes room for a start on a full disk, or refuses it. The caller holds the folder's lock. */
    static ReserveFile open(DataFolder folder) throws IOException {
        var reserve = new ReserveFile(folder);
        if (!reserve.hasWorkingRoom()) {
            reserve.shrinkTo(0);
        }
        if (reserve.volume.freeBytes() < SLICE_BYTES) {
            throw CommandException.failed("the disk of %s is full: free %d MiB or more there, and start again"
                    .formatted(folder, WORKING_ROOM / MIB));
        }
        return reserve;
    }

    /** Called many times a second, by one thread. */
    void adjust() {
        try {
            long free = volume.freeBytes();
            long now = System.nanoTime();
            if (free >= WORKING_ROOM) {
                lastRoomyNanos = now;
                refill();
                return;
            }
            lastShortNanos = now;
            if (now - lastRoomyNanos > HOLD_BACK.toNanos()) {
                shrinkTo(0);
            } else if (free < MIB && size() - SLICE_BYTES >= WORKING_ROOM) {
                shrinkTo(size() - SLICE_BYTES);
            }
        } catch (IOException failure) {
            LOG.debug("Cannot adjust {}", file, failure);
        }
    }

    boolean hasWorkingRoom() {
        return volume.freeBytes() >= WORKING_ROOM;
    }

    boolean wasShortRecently() {
        return !hasWorkingRoom() || System.nanoTime() - lastShortNanos < AFTERMATH.toNanos();
    }

    Health health() {
        if (!hasWorkingRoom()) {
            return Unhealthy.because("the data folder's disk is full");
        }
        return size() < wantedBytes && !hasRoomToRefill()
                ? Unhealthy.because("the data folder's disk is full, and the servers are using up their reserve")
                : Health.up().build();
    }

    /** With random bytes, which take room on a file system that compresses too. */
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

    /** It stays clear of the level at which jobs are stopped. */
    private boolean hasRoomToRefill() {
        return volume.freeBytes() > Math.max(volume.reserveBytes(), WORKING_ROOM) + LEAST_BYTES / 2;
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
