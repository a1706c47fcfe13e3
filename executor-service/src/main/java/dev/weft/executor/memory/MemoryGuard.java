package dev.weft.executor.memory;

import dev.weft.executor.memory.FreeMemory.Reading;
import dev.weft.executor.process.AttemptMemory;
import dev.weft.executor.space.ProcessTree;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Kills the job, process or container, that is furthest over its share when memory runs short. One guard serves all hosts of an
 * executor, since they share the machine's memory.
 */
public final class MemoryGuard implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(MemoryGuard.class);

    /** A process can fill about half a gigabyte in this time. */
    private static final Duration PERIOD = Duration.ofMillis(200);

    /**
     * Measuring walks the jobs' page tables and is costly, so the guard pauses for this many times as long as a check
     * took.
     */
    private static final int PAUSE_FACTOR = 4;

    private final Supplier<List<Reading>> memory;
    private final Supplier<List<AttemptMemory>> running;
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(new CustomizableThreadFactory("weft-memory-"));

    private record Use(AttemptMemory attempt, long bytes, long share, boolean alive) {
        long excess() {
            return bytes - share;
        }
    }

    public MemoryGuard(Supplier<List<Reading>> memory, Supplier<List<AttemptMemory>> running) {
        this.memory = memory;
        this.running = running;
    }

    public void start() {
        timer.execute(this::watch);
    }

    /** Stops one job at most. */
    public void check() throws IOException {
        Reading scarcest = memory.get().stream()
                .max(Comparator.comparingLong(Reading::missingBytes))
                .orElseThrow();
        if (scarcest.missingBytes() <= 0) {
            return;
        }
        List<AttemptMemory> attempts = running.get();
        var containers = new ProcessTree(attempts.stream()
                .filter(AttemptMemory::isContainer)
                .map(attempt -> attempt.folder().path())
                .toList());
        List<Use> uses = attempts.stream()
                .flatMap(attempt -> attempt.memoryShare().stream().map(share -> measure(attempt, share, containers)))
                .toList();
        // Wait for the last job that was killed: a dying process shows no memory well before it has released all of it.
        if (uses.stream().anyMatch(use -> use.alive() && use.attempt().wasJustStoppedForMemory())) {
            return;
        }
        Use worst = uses.stream()
                .filter(use -> use.excess() > 0 && !use.attempt().isStoppedForMemory())
                .max(Comparator.comparingLong(Use::excess))
                .orElse(null);
        if (worst != null && memory.get().stream().anyMatch(reading -> reading.missingBytes() > 0)) {
            String cause = ("stopped because the host ran short of memory, with %s of %s free. This job was furthest"
                            + " over its share: it used %s, and its share is %s. Ask for more memory, or use less")
                    .formatted(
                            size(scarcest.freeBytes()),
                            size(scarcest.totalBytes()),
                            size(worst.bytes()),
                            size(worst.share()));
            worst.attempt().stopForMemory(cause);
            LOG.warn("{}: {}", worst.attempt().folder().path(), cause);
        }
    }

    private static Use measure(AttemptMemory attempt, long share, ProcessTree containers) {
        if (!attempt.isContainer()) {
            return new Use(
                    attempt, MemoryUse.bytes(attempt), share, attempt.folder().isAlive());
        }
        List<Long> processes = containers.ofContainer(attempt.folder().path());
        return new Use(attempt, MemoryUse.ofContainer(processes), share, !processes.isEmpty());
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It handles its own failures, and ends with the timer.
    private void watch() {
        long began = System.nanoTime();
        try {
            check();
        } catch (IOException | RuntimeException failure) {
            LOG.warn("Cannot check the jobs' memory: {}", failure.toString());
        }
        long pause = Math.max(PERIOD.toNanos(), PAUSE_FACTOR * (System.nanoTime() - began));
        timer.schedule(this::watch, pause, TimeUnit.NANOSECONDS);
    }

    private static String size(long bytes) {
        return bytes < 1L << 30
                ? (bytes >> 20) + " MiB"
                : String.format(Locale.ROOT, "%.1f GiB", bytes / (double) (1L << 30));
    }
}
