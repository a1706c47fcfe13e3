package dev.weft.executor.space;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Submitter;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.process.AttemptFolder;
import dev.weft.executor.process.JobIdentity;
import dev.weft.executor.space.WatchedAttempt.DiskOveruse;
import dev.weft.executor.work.Driver;
import dev.weft.executor.work.LaunchPlan;
import dev.weft.platform.Unhealthy;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.health.contributor.Health;

/**
 * Guards the volumes that hold an executor's data, scratch folders and checkpoints. The last two may be network storage
 * that hangs, so only the guard's own threads touch them, and callers wait only briefly.
 */
public final class DiskGuard implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DiskGuard.class);

    /** The volumes are looked up again this often, because storage may be mounted or unmounted at any time. */
    private static final Duration LOCATE_EVERY = Duration.ofSeconds(5);

    /**
     * How long the host waits for {@link #conclude}. That usually finishes in time, and the end is then reported
     * without another step.
     */
    private static final Duration CONCLUDE_WAIT = Duration.ofMillis(100);

    private final ExecutorFolders data;
    private final Map<AttemptId, WatchedAttempt> attempts = new ConcurrentHashMap<>();
    private final Map<Path, Long> deviceOfRoot = new ConcurrentHashMap<>();
    private final Map<Long, VolumeGuard> byDevice = new ConcurrentHashMap<>();
    private final Collection<VolumeGuard> volumes = byDevice.values();
    private final List<StorageThread> locators = new ArrayList<>();
    private boolean closed;

    public DiskGuard(ExecutorFolders data) {
        this(data, Volume::of);
    }

    DiskGuard(ExecutorFolders data, Function<Path, Volume> volumeOf) {
        this.data = data;
        guard(data.root(), volumeOf.apply(data.root()));
        for (Path root : List.of(data.scratchRoot(), data.checkpointRoot())) {
            var locator = new StorageThread();
            locators.add(locator);
            locator.repeat(() -> locate(root, volumeOf), LOCATE_EVERY);
        }
    }

    /** Wraps a host's driver. {@code onChange} is called on another thread when a status may have changed. */
    public Driver wrap(Driver driver, String host, Runnable onChange) {
        return new GuardedDriver(driver, this, host, onChange);
    }

    public Health health() {
        return volumes.stream().anyMatch(VolumeGuard::isNearlyFull)
                ? Unhealthy.because("a disk that jobs write to is full")
                : Health.up().build();
    }

    @Override
    public synchronized void close() {
        closed = true;
        locators.forEach(StorageThread::close);
        volumes.forEach(VolumeGuard::close);
    }

    /** Starts watching an attempt that is about to launch. */
    WatchedAttempt watchFromStart(LaunchPlan launch, Runnable onChange) {
        AttemptId id = launch.assignment().id();
        WatchedAttempt attempt = watch(id, homeOf(launch.assignment()), launch.host(), onChange);
        attempt.initialBytes.put(data.attempt(launch.host(), id), 0L);
        attempt.initialBytes.put(data.workspace(launch.host(), id), 0L);
        if (id.number() == 1) {
            attempt.initialBytes.put(data.jobStorage(id.jobId()), 0L);
        }
        onAllVolumes(volume -> volume.noteInitial(attempt)).join();
        return attempt;
    }

    /** Starts watching an attempt that an earlier executor launched. */
    WatchedAttempt adopt(AttemptId id, String host, Runnable onChange) {
        return watch(id, new AttemptFolder(data, host, id).home().orElse(null), host, onChange);
    }

    /** If the attempt filled a disk, frees what it left there and then returns the end with that cause. */
    CompletableFuture<End> conclude(WatchedAttempt attempt, String host, End end) {
        CompletableFuture<End> concluded = onAllVolumes(
                        volume -> volume.conclude(attempt, host, overuse -> fails(end, overuse)))
                .thenApply(all -> explained(end, attempt));
        concluded
                .copy()
                .completeOnTimeout(end, CONCLUDE_WAIT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        return concluded;
    }

    void forget(AttemptId id, String host) {
        attempts.computeIfPresent(id, (same, attempt) -> {
            attempt.hosts.remove(host);
            return attempt.hosts.isEmpty() ? null : attempt;
        });
    }

    private void locate(Path root, Function<Path, Volume> volumeOf) {
        try {
            guard(root, volumeOf.apply(root));
        } catch (UncheckedIOException failure) {
            LOG.warn("Cannot tell which disk holds {}: {}", root, failure.toString());
        }
    }

    private synchronized void guard(Path root, Volume volume) {
        if (!closed) {
            deviceOfRoot.put(root, volume.device());
            Predicate<Path> holds = any -> Objects.equals(deviceOfRoot.get(any), volume.device());
            byDevice.computeIfAbsent(volume.device(), first -> new VolumeGuard(data, volume, holds, attempts));
        }
    }

    private WatchedAttempt watch(AttemptId id, @Nullable Path home, String host, Runnable onChange) {
        return attempts.compute(id, (same, known) -> {
            WatchedAttempt attempt = known == null ? new WatchedAttempt(id, home) : known;
            attempt.hosts.put(host, onChange);
            return attempt;
        });
    }

    private @Nullable Path homeOf(Assignment assignment) {
        Submitter owner = assignment.submitter();
        boolean restrictedProcess = assignment.spec().launch().image() == null
                && JobIdentity.of(assignment).restricted();
        return owner != null && restrictedProcess ? data.home(owner.user()) : null;
    }

    private CompletableFuture<Void> onAllVolumes(Function<VolumeGuard, CompletableFuture<Boolean>> task) {
        return CompletableFuture.allOf(volumes.stream().map(task).toArray(CompletableFuture<?>[]::new));
    }

    /** A job that succeeded before any write could have failed keeps its result and its files. */
    private static boolean fails(End end, DiskOveruse overuse) {
        return end.outcome() != Outcome.SUCCEEDED || overuse.wasFull();
    }

    private End explained(End end, WatchedAttempt attempt) {
        DiskOveruse overuse = attempt.overuse;
        if (overuse != null && fails(end, overuse)) {
            Outcome outcome = end.outcome() == Outcome.SUCCEEDED ? Outcome.FAILED : end.outcome();
            return new End(end.at(), outcome, end.exitCode(), overuse.describe());
        }
        if (end.outcome() == Outcome.FAILED
                && end.detail() == null
                && volumes.stream().anyMatch(VolumeGuard::wasFullRecently)) {
            return new End(end.at(), end.outcome(), end.exitCode(), "the host's disk was full, with no space left");
        }
        return end;
    }
}
