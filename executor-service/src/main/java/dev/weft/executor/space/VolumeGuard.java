package dev.weft.executor.space;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.space.UsageHistory.Growth;
import dev.weft.executor.space.WatchedAttempt.DiskOveruse;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Watches one volume on its own threads, so that shared storage that hangs does not stop the other volumes from being
 * watched.
 */
final class VolumeGuard implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(VolumeGuard.class);

    /** A check reads only the free space. A survey, which is slower, also measures what each attempt has written. */
    private static final Duration CHECK_EVERY = Duration.ofMillis(50);

    private static final Duration SURVEY_EVERY = Duration.ofSeconds(5);

    /**
     * Unless free space is shrinking, the time between surveys is at least this many times as long as the last one
     * took.
     */
    private static final int PAUSE_FACTOR = 100;

    /** With less free space than this, writes are about to fail or have just failed. */
    private static final long FULL_BYTES = 4 * Volume.MIB;

    private static final Duration RECENTLY = Duration.ofSeconds(10);

    /** The longest that an attempt's end is held back while its leftover files are deleted. */
    private static final Duration TIME_TO_FREE = Duration.ofMinutes(2);

    private final ExecutorFolders data;
    private final Volume volume;
    private final Predicate<Path> holdsRoot;
    private final Map<AttemptId, WatchedAttempt> attempts;
    private final UsageHistory history = new UsageHistory();
    private final Map<AttemptId, WrittenFiles> writtenFiles = new HashMap<>();
    private final Map<Path, SharedHome> homes = new HashMap<>();
    private final StorageThread thread = new StorageThread();

    /** A second thread reads the free space when an attempt ends, so that the end does not wait for a survey. */
    private final StorageThread freeSpaceThread = new StorageThread();

    private Instant lastSurvey = Instant.now();
    private long freeAtLastSurvey;
    private long surveyDueNanos = System.nanoTime();
    private volatile long lastFullNanos = System.nanoTime() - RECENTLY.toNanos();
    private volatile boolean nearlyFull;

    /** @param holdsRoot tells which of the executor's root folders are on this volume now */
    VolumeGuard(
            ExecutorFolders data, Volume volume, Predicate<Path> holdsRoot, Map<AttemptId, WatchedAttempt> attempts) {
        this.data = data;
        this.volume = volume;
        this.holdsRoot = holdsRoot;
        this.attempts = attempts;
        thread.repeat(() -> check(false), CHECK_EVERY);
    }

    /**
     * Records the initial sizes of the folders of an attempt that is about to start, since earlier attempts may have
     * left files there. If that takes too long, its growth counts from the first survey.
     */
    CompletableFuture<Boolean> noteInitial(WatchedAttempt attempt) {
        List<Path> unknown = new ArrayList<>(folders(attempt));
        unknown.removeAll(attempt.initialBytes.keySet());
        Optional<Path> home = home(attempt);
        if (unknown.isEmpty() && home.isEmpty()) {
            return CompletableFuture.completedFuture(true);
        }
        return thread.ask(() -> {
            try {
                home.filter(folder -> !homes.containsKey(folder)).ifPresent(unknown::add);
                Map<Path, Long> sizes = Coreutils.sizesOfFolders(unknown);
                unknown.forEach(folder -> attempt.initialBytes.putIfAbsent(folder, sizes.getOrDefault(folder, 0L)));
                home.ifPresent(folder ->
                        homes.putIfAbsent(folder, new SharedHome(sizes.getOrDefault(folder, 0L), Instant.now())));
                return true;
            } catch (IOException failure) {
                LOG.warn("Cannot measure the folders of {}: {}", attempt.id, failure.toString());
                return false;
            }
        });
    }

    /** Whether less than half of the reserve was free at the last check. */
    boolean isNearlyFull() {
        return nearlyFull;
    }

    boolean wasFullRecently() {
        return System.nanoTime() - lastFullNanos < RECENTLY.toNanos();
    }

    /**
     * Called when an attempt has ended on a host, since it may have filled the volume between two checks. If it did,
     * and {@code fails} says that it fails for that, its leftover files are deleted.
     */
    CompletableFuture<Boolean> conclude(WatchedAttempt attempt, String host, Predicate<DiskOveruse> fails) {
        Instant deadline = Instant.now().plus(TIME_TO_FREE);
        CompletableFuture<Boolean> suspected = hasOverused(attempt)
                ? CompletableFuture.completedFuture(true)
                : freeSpaceThread.ask(() -> volume.freeBytes() < volume.reserveBytes());
        return suspected
                .thenCompose(suspect -> suspect
                        ? CompletableFuture.supplyAsync(() -> freeIfToBlame(attempt, host, fails, deadline), thread)
                        : CompletableFuture.completedFuture(false))
                .completeOnTimeout(false, TIME_TO_FREE.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        thread.close();
        freeSpaceThread.close();
    }

    private void check(boolean surveyNow) {
        if (Stream.of(data.root(), data.scratchRoot(), data.checkpointRoot()).noneMatch(holdsRoot)) {
            nearlyFull = false;
            return;
        }
        try {
            long free = volume.freeBytes();
            nearlyFull = free < volume.reserveBytes() / 2;
            if (free < FULL_BYTES) {
                lastFullNanos = System.nanoTime();
            }
            if (surveyNow || System.nanoTime() - surveyDueNanos >= 0 || free < freeAtLastSurvey / 8 * 7) {
                survey();
            }
        } catch (IOException | RuntimeException failure) {
            LOG.warn("Cannot tell what the jobs have written to {}: {}", volume.folder(), failure.toString());
        }
    }

    private void survey() throws IOException {
        long start = System.nanoTime();
        Instant began = Instant.now();
        freeAtLastSurvey = volume.freeBytes();
        surveyDueNanos = start + SURVEY_EVERY.toNanos();
        List<WatchedAttempt> watched = List.copyOf(attempts.values());
        var processes = new ProcessTree(watched.stream()
                .flatMap(attempt -> attemptFolders(attempt).stream())
                .toList());
        history.add(
                new UsageHistory.DiskUsageSample(freeAtLastSurvey, measure(watched, processes), volume.freeBytes()));
        lastSurvey = began;
        surveyDueNanos = start + Math.max(SURVEY_EVERY.toNanos(), PAUSE_FACTOR * (System.nanoTime() - start));
        // Stop one attempt at a time, since that may free all the space that the others need.
        if (watched.stream().noneMatch(this::hasOverused)) {
            history.culprit(volume.reserveBytes()).ifPresent(culprit -> stop(culprit, processes));
        }
    }

    private Map<AttemptId, Growth> measure(List<WatchedAttempt> watched, ProcessTree processes) throws IOException {
        writtenFiles.keySet().retainAll(attempts.keySet());
        Map<AttemptId, Long> ofOpenFiles = new HashMap<>();
        Map<Path, List<WatchedAttempt>> byHome = new HashMap<>();
        for (WatchedAttempt attempt : watched) {
            List<Long> plain = new ArrayList<>();
            List<Long> contained = new ArrayList<>();
            for (Path attemptFolder : attemptFolders(attempt)) {
                plain.addAll(processes.ofProcessJob(attemptFolder));
                contained.addAll(processes.ofContainer(attemptFolder));
            }
            home(attempt)
                    .ifPresent(home -> byHome.computeIfAbsent(home, first -> new ArrayList<>())
                            .add(attempt));
            ofOpenFiles.put(
                    attempt.id,
                    writtenFiles
                            .computeIfAbsent(attempt.id, id -> new WrittenFiles(volume))
                            .measure(plain, contained, lastSurvey));
        }
        measureHomes(byHome, processes);
        List<Path> folders =
                watched.stream().flatMap(attempt -> folders(attempt).stream()).toList();
        Map<Path, Long> sizes = new HashMap<>(Coreutils.sizesOfFolders(folders));
        folders.forEach(folder -> sizes.putIfAbsent(folder, 0L));
        Map<AttemptId, Growth> growth = new HashMap<>();
        for (WatchedAttempt attempt : watched) {
            long ofFolders = folders(attempt).stream()
                    .mapToLong(folder -> growthOf(folder, attempt, sizes))
                    .sum();
            long ofHome = home(attempt)
                    .map(homes::get)
                    .map(home -> home.growthBy(attempt.id))
                    .orElse(0L);
            long ofCheckpoints = growthOf(data.jobStorage(attempt.id.jobId()), attempt, sizes);
            growth.put(
                    attempt.id,
                    new Growth(ofFolders + ofHome, ofOpenFiles.getOrDefault(attempt.id, 0L), ofCheckpoints));
        }
        return growth;
    }

    private void measureHomes(Map<Path, List<WatchedAttempt>> byHome, ProcessTree processes) throws IOException {
        homes.keySet().retainAll(byHome.keySet());
        Map<Path, Long> sizes = Coreutils.sizesOfFolders(byHome.keySet());
        Instant now = Instant.now();
        byHome.forEach((home, users) -> {
            Map<AttemptId, OptionalLong> written = new HashMap<>();
            users.forEach(user -> written.put(user.id, ProcessTree.bytesWrittenBy(processesOf(user, processes))));
            long bytes = sizes.getOrDefault(home, 0L);
            homes.computeIfAbsent(home, adopted -> new SharedHome(bytes, now)).measured(bytes, now, written);
        });
    }

    /** Zero for a folder that was not measured. */
    private static long growthOf(Path folder, WatchedAttempt attempt, Map<Path, Long> sizes) {
        Long bytes = sizes.get(folder);
        return bytes == null ? 0 : bytes - attempt.initialBytes.computeIfAbsent(folder, adopted -> bytes);
    }

    /** Kills the attempt without a grace period, during which it would keep writing. */
    private void stop(UsageHistory.BlamedAttempt culprit, ProcessTree processes) {
        WatchedAttempt attempt = attempts.get(culprit.id());
        if (attempt == null || attempt.overuse != null) {
            return;
        }
        LOG.warn("{} is filling the disk of {}, and is stopped", culprit.id(), volume.folder());
        attempt.overuse =
                new DiskOveruse(volume, lastSurvey, culprit.writtenBytes(), wasFullRecently(), culprit.bySaving());
        processesOf(attempt, processes).forEach(pid -> ProcessHandle.of(pid).ifPresent(ProcessHandle::destroyForcibly));
        attempt.hosts.values().forEach(Runnable::run);
        history.clear();
    }

    private boolean freeIfToBlame(WatchedAttempt attempt, String host, Predicate<DiskOveruse> fails, Instant deadline) {
        if (attempt.overuse == null) {
            check(true);
        }
        DiskOveruse overuse = attempt.overuse;
        if (overuse == null || !hasOverused(attempt) || !fails.test(overuse)) {
            return false;
        }
        try {
            WrittenFiles written = writtenFiles.getOrDefault(attempt.id, new WrittenFiles(volume));
            SharedHome home = home(attempt).map(homes::get).orElse(null);
            new LeftoverCleaner(data, holdsRoot, host, attempt, overuse, deadline).free(written.created(), home);
        } catch (IOException | RuntimeException failure) {
            LOG.warn("Cannot free all that {} has left: {}", attempt.id, failure.toString());
        }
        check(true);
        return true;
    }

    private boolean hasOverused(WatchedAttempt attempt) {
        DiskOveruse overuse = attempt.overuse;
        return overuse != null && overuse.volume().equals(volume);
    }

    private List<Long> processesOf(WatchedAttempt attempt, ProcessTree processes) {
        return attemptFolders(attempt).stream()
                .flatMap(attemptFolder -> processes.ofProcessJob(attemptFolder).stream())
                .toList();
    }

    private List<Path> attemptFolders(WatchedAttempt attempt) {
        return attempt.hosts.keySet().stream()
                .map(host -> data.attempt(host, attempt.id))
                .toList();
    }

    private List<Path> folders(WatchedAttempt attempt) {
        List<Path> folders = new ArrayList<>();
        if (holdsRoot.test(data.root())) {
            folders.addAll(attemptFolders(attempt));
        }
        if (holdsRoot.test(data.scratchRoot())) {
            attempt.hosts.keySet().forEach(host -> folders.add(data.workspace(host, attempt.id)));
        }
        if (holdsRoot.test(data.checkpointRoot())) {
            folders.add(data.jobStorage(attempt.id.jobId()));
        }
        return folders;
    }

    private Optional<Path> home(WatchedAttempt attempt) {
        return Optional.ofNullable(attempt.home).filter(home -> holdsRoot.test(data.scratchRoot()));
    }
}
