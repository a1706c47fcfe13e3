package dev.weft.executor.logs;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.executor.disk.CheckpointMarkers;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.hosts.ManagedHost;
import dev.weft.executor.hosts.ManagedHosts;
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
public final class DiskCleaner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DiskCleaner.class);
    private static final Duration SWEEP_EVERY = Duration.ofHours(1);

    /** How long a host remembers that it deleted an attempt's log. */
    private static final Duration TOMBSTONE_RETENTION = Duration.ofDays(365);

    /** One thread for each task, so that a large folder or a hung mount does not delay the other tasks. */
    private final ScheduledExecutorService threads =
            Executors.newScheduledThreadPool(3, new CustomizableThreadFactory("weft-upkeep-"));

    private final ExecutorFolders data;
    private final ManagedHosts hosts;
    private final Supervisor supervisor;
    private final Retention retention;

    /**
     * How long to keep an ended attempt's folders, the checkpoints of a job that succeeded, and checkpoints that are
     * not in use.
     */
    public record Retention(Duration attempts, Duration checkpoints, Duration unusedCheckpoints) {}

    private interface CleaningTask {
        void run() throws IOException;
    }

    public DiskCleaner(ExecutorFolders data, ManagedHosts hosts, Supervisor supervisor, Retention retention) {
        this.data = data;
        this.hosts = hosts;
        this.supervisor = supervisor;
        this.retention = retention;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Each chore logs its own failure, and ends with the threads.
    public void start() {
        long heartbeat = HostReport.HEARTBEAT.toMillis();
        threads.scheduleWithFixedDelay(this::trimCurrentLogs, heartbeat, heartbeat, TimeUnit.MILLISECONDS);
        long every = SWEEP_EVERY.toMillis();
        threads.scheduleWithFixedDelay(() -> sweep(Instant.now()), heartbeat, every, TimeUnit.MILLISECONDS);
        // Not at once: a host that was offline for long must first learn which checkpoints queued jobs still need.
        threads.scheduleWithFixedDelay(() -> sweepCheckpoints(Instant.now()), every, every, TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    void sweep(Instant now) {
        for (ManagedHost host : hosts.all()) {
            logFailure(() -> sweepTombstones(host, now));
            logFailure(() -> {
                for (Path folder : list(data.attempts(host.name()))) {
                    logFailure(() -> sweepAttempt(host, folder, now));
                }
            });
        }
        logFailure(() -> sweepHomes(now));
    }

    void sweepCheckpoints(Instant now) {
        for (ManagedHost host : hosts.all()) {
            Stream<String> running = host.snapshot().attempts().stream()
                    .filter(work -> work.startedAt() != null)
                    .map(work -> work.id().jobId());
            Stream.concat(running, host.awaitedCheckpoints().stream())
                    .forEach(job -> logFailure(() -> new CheckpointMarkers(data.jobStorage(job)).use(now)));
        }
        logFailure(() -> {
            for (Path storage : list(data.checkpointRoot())) {
                logFailure(() -> sweepJobStorage(storage, now));
            }
        });
    }

    private void trimCurrentLogs() {
        for (ManagedHost host : hosts.all()) {
            for (Work work : host.snapshot().attempts()) {
                if (work.startedAt() != null) {
                    logFailure(() -> supervisor.trimLog(new AttemptFolder(data, host.name(), work.id())));
                }
            }
        }
    }

    private void sweepAttempt(ManagedHost host, Path folder, Instant now) throws IOException {
        AttemptId id = ExecutorFolders.attemptIn(folder).orElse(null);
        if (id == null || host.hasAttempt(id)) {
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
        for (ManagedHost host : hosts.all()) {
            for (Path folder : list(data.attempts(host.name()))) {
                ExecutorFolders.attemptIn(folder)
                        .flatMap(id -> new AttemptFolder(data, host.name(), id).home())
                        .ifPresent(used::add);
            }
        }
        for (Path home : list(data.homes())) {
            if (!used.contains(home)) {
                logFailure(() -> sweepHome(home, now));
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
        var marks = new CheckpointMarkers(storage);
        if (Files.isDirectory(storage)
                && ((isOlder(storage, retention.checkpoints(), now) && marks.jobSucceeded())
                        || marks.unusedSince(now.minus(retention.unusedCheckpoints())))) {
            Coreutils.deleteFolder(storage);
        }
    }

    private void sweepTombstones(ManagedHost host, Instant now) throws IOException {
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

    private static void logFailure(CleaningTask task) {
        try {
            task.run();
        } catch (IOException | RuntimeException failure) {
            LOG.warn("Upkeep of the disk failed, and will be tried again: {}", failure.toString());
        }
    }
}
