package dev.weft.executor.logs;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.executor.disk.DataFolder;
import dev.weft.executor.disk.Marks;
import dev.weft.executor.hosts.Host;
import dev.weft.executor.hosts.Hosts;
import dev.weft.executor.process.AttemptFolder;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.space.Coreutils;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Keeps the disk from filling: it trims container logs, and deletes attempts, homes and checkpoints when their
 * retention ends.
 */
public final class Upkeep implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);
    private static final Duration SWEEP_EVERY = Duration.ofHours(1);

    /** How long a host remembers that it deleted an attempt's log. */
    private static final Duration TOMBSTONE_RETENTION = Duration.ofDays(365);

    /** One thread for each task, so that a large folder or a hung mount does not delay the other tasks. */
    private final ScheduledExecutorService threads =
            Executors.newScheduledThreadPool(3, new CustomizableThreadFactory("weft-upkeep-"));

    private final DataFolder data;
    private final Hosts hosts;
    private final Supervisor supervisor;
    private final Retention retention;

    /**
     * How long to keep an ended attempt's folders, the checkpoints of a job that succeeded, and checkpoints that are
     * not in use.
     */
    public record Retention(Duration attempts, Duration checkpoints, Duration unusedCheckpoints) {}

    private interface Chore {
        void run() throws IOException;
    }

    public Upkeep(DataFolder data, Hosts hosts, Supervisor supervisor, Retention retention) {
        this.data = data;
        this.hosts = hosts;
        this.supervisor = supervisor;
        this.retention = retention;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Each chore logs its own failure, and ends with the threads.
    public void start() {
        long beat = HostReport.HEARTBEAT.toMillis();
        threads.scheduleWithFixedDelay(this::trimPresentLogs, beat, beat, TimeUnit.MILLISECONDS);
        long every = SWEEP_EVERY.toMillis();
        threads.scheduleWithFixedDelay(() -> sweep(Instant.now()), beat, every, TimeUnit.MILLISECONDS);
        // Not at once: a host that was offline for long must first learn which checkpoints queued jobs still need.
        threads.scheduleWithFixedDelay(() -> sweepCheckpoints(Instant.now()), every, every, TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    void sweep(Instant now) {
        for (Host host : hosts.all()) {
            attempt(() -> sweepTombstones(host, now));
            attempt(() -> {
                for (Path folder : list(data.attempts(host.name()))) {
                    attempt(() -> sweepAttempt(host, folder, now));
                }
            });
        }
        attempt(() -> sweepHomes(now));
    }

    void sweepCheckpoints(Instant now) {
        for (Host host : hosts.all()) {
            Stream<String> running = host.snapshot().attempts().stream()
                    .filter(work -> work.startedAt() != null)
                    .map(work -> work.id().jobId());
            Stream.concat(running, host.awaitedCheckpoints().stream())
                    .forEach(job -> attempt(() -> new Marks(data.jobStorage(job)).use(now)));
        }
        attempt(() -> {
            for (Path storage : list(data.checkpointRoot())) {
                attempt(() -> sweepJobStorage(storage, now));
            }
        });
    }

    private void trimPresentLogs() {
        for (Host host : hosts.all()) {
            for (Work work : host.snapshot().attempts()) {
                if (work.startedAt() != null) {
                    attempt(() -> supervisor.trimLog(new AttemptFolder(data, host.name(), work.id())));
                }
            }
        }
    }

    private void sweepAttempt(Host host, Path folder, Instant now) throws IOException {
        AttemptId id = DataFolder.attemptIn(folder).orElse(null);
        if (id == null || host.answersFor(id)) {
            return;
        }
        Path log = data.log(host.name(), id);
        if (!isOlder(folder, retention.attempts(), now)
                || (Files.exists(log) && !isOlder(log, retention.attempts(), now))) {
            supervisor.trimLog(new AttemptFolder(data, host.name(), id));
            return;
        }
        Path tombstone = data.tombstone(host.name(), id);
        Files.createDirectories(tombstone.resolveSibling(""));
        Files.write(tombstone, new byte[0]);
        // Delete the log first, so that it is never served without the fingerprints that mask its secrets.
        Files.deleteIfExists(log);
        Coreutils.deleteFolder(data.workspace(host.name(), id));
        Coreutils.deleteFolder(folder);
    }

    /** A home is kept for as long as any attempt that used it. */
    private void sweepHomes(Instant now) throws IOException {
        Set<Path> used = new HashSet<>();
        for (Host host : hosts.all()) {
            for (Path folder : list(data.attempts(host.name()))) {
                DataFolder.attemptIn(folder)
                        .flatMap(id -> new AttemptFolder(data, host.name(), id).home())
                        .ifPresent(used::add);
            }
        }
        for (Path home : list(data.homes())) {
            if (!used.contains(home)) {
                attempt(() -> sweepHome(home, now));
            }
        }
    }

    /**
     * Each launch sets the home's mode, which updates its ctime. The home is renamed before deletion, so that no job
     * starts in a half-deleted one.
     */
    private void sweepHome(Path home, Instant now) throws IOException {
        Instant changedAt = ((FileTime) Files.getAttribute(home, "unix:ctime")).toInstant();
        if (changedAt.plus(retention.attempts()).isBefore(now)) {
            Coreutils.deleteFolder(Files.move(home, home.resolveSibling(".deleted-" + UUID.randomUUID())));
        }
    }

    private void sweepJobStorage(Path storage, Instant now) throws IOException {
        var marks = new Marks(storage);
        if (Files.isDirectory(storage)
                && ((isOlder(storage, retention.checkpoints(), now) && marks.jobSucceeded())
                        || marks.unusedSince(now.minus(retention.unusedCheckpoints())))) {
            Coreutils.deleteFolder(storage);
        }
    }

    private void sweepTombstones(Host host, Instant now) throws IOException {
        for (Path tombstone : list(data.tombstones(host.name()))) {
            if (isOlder(tombstone, TOMBSTONE_RETENTION, now)) {
                Files.delete(tombstone);
            }
        }
    }

    private static boolean isOlder(Path path, Duration age, Instant now) throws IOException {
        return Duration.between(Files.getLastModifiedTime(path).toInstant(), now)
                        .compareTo(age)
                > 0;
    }

    private static List<Path> list(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(folder)) {
            return files.toList();
        }
    }

    private static void attempt(Chore chore) {
        try {
            chore.run();
        } catch (IOException | RuntimeException failure) {
            LOG.warn("Upkeep of the disk failed, and will be tried again: {}", failure.toString());
        }
    }
}
