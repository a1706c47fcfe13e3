package dev.weft.executor.space;

import dev.weft.contracts.bus.AttemptId;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An attempt that may be writing to disk. Pretend hosts share their disks, so one instance covers all of an executor's
 * hosts.
 */
final class WatchedAttempt {
    final AttemptId id;

    /** For each host on which it runs, the callback that makes that host check its status. */
    final Map<String, Runnable> hosts = new ConcurrentHashMap<>();

    /**
     * The size of each of its folders before it wrote anything. For an adopted attempt, the size when first measured.
     */
    final Map<Path, Long> initialBytes = new ConcurrentHashMap<>();

    final Instant since = Instant.now();

    /** The HOME that it shares with its user's other jobs. */
    final @Nullable Path home;

    volatile @Nullable DiskOveruse overuse;

    /**
     * The finding that the attempt used up a volume's reserve.
     *
     * @param wasFull whether writes had begun to fail
     * @param bySaving whether most of the space that it took went into its checkpoint folder
     */
    record DiskOveruse(Volume volume, Instant at, long writtenBytes, boolean wasFull, boolean bySaving) {
        String describe() {
            return "it filled the host's disk: it had just written %d MiB, and no space was left beyond Weft's reserve"
                    .formatted(writtenBytes / Volume.MIB);
        }
    }

    WatchedAttempt(AttemptId id, @Nullable Path home) {
        this.id = id;
        this.home = home;
    }
}
