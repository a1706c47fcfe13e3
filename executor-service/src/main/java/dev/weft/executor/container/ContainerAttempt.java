package dev.weft.executor.container;

import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.work.Driver;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The state of one container attempt. The attempt's thread, which calls the engine, shares it with the host's thread,
 * which must never block on the engine.
 */
final class ContainerAttempt {
    private static final Logger LOG = LoggerFactory.getLogger(ContainerAttempt.class);

    private final Path folder;
    private final Path log;
    private final Runnable onChange;
    private final Semaphore wakeUps = new Semaphore(0);
    private final Queue<String> signals = new ConcurrentLinkedQueue<>();
    private final UnfinishedLines unfinishedLines = new UnfinishedLines();
    private volatile ContainerRecord record;
    private volatile boolean saved = true;
    private volatile @Nullable Outcome stop;
    private volatile @Nullable TimeLimit askedLimit;
    private volatile @Nullable String progress;
    private volatile @Nullable String engineError;

    ContainerAttempt(Path folder, Path log, ContainerRecord record, Runnable onChange) {
        this.folder = folder;
        this.log = log;
        this.record = record;
        this.onChange = onChange;
    }

    Driver.Status status() {
        ContainerRecord known = record;
        End end = known.end();
        return end != null
                ? new Driver.Ended(known.startedAt(), end)
                : new Driver.Running(
                        known.startedAt(), HostReport.HEARTBEAT, engineError == null ? progress : engineError);
    }

    Path log() {
        return log;
    }

    UnfinishedLines unfinishedLines() {
        return unfinishedLines;
    }

    LimitTimer timer() {
        return new LimitTimer(folder);
    }

    ContainerRecord record() {
        return record;
    }

    /** For a change that must not apply unless it has reached the disk, such as the start. */
    void save(ContainerRecord next) throws IOException {
        next.write(folder);
        record = next;
    }

    boolean isSaved() {
        return saved;
    }

    /**
     * For use after the start: the change applies even if it cannot be saved, so that a job can be stopped on a full
     * disk.
     */
    void update(ContainerRecord next) throws InterruptedException {
        try {
            next.write(folder);
            saved = true;
        } catch (IOException failure) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            LOG.warn("Cannot record the state of {}: {}", folder, failure.toString());
            saved = false;
        }
        record = next;
        onChange.run();
    }

    /** Only the first request counts. */
    void askToStop(Outcome outcome) {
        if (stop == null) {
            stop = outcome;
            wake();
        }
    }

    @Nullable
    Outcome askedToStop() {
        return stop;
    }

    void askForLimit(TimeLimit limit) {
        if (!limit.equals(askedLimit)) {
            askedLimit = limit;
            wake();
        }
    }

    Optional<TimeLimit> askedLimit() {
        return Optional.ofNullable(askedLimit);
    }

    /** While its image is pulled, this is the limit that the container will be started with. */
    Optional<TimeLimit> timeLimit() {
        return record.timeLimit().or(this::askedLimit);
    }

    void askToSignal(String signal) {
        signals.add(signal);
        wake();
    }

    @Nullable
    String nextSignal() {
        return signals.poll();
    }

    /** Progress goes out with the host's next heartbeat, so that a fast pull does not cause a flood of reports. */
    void progress(@Nullable String text) {
        progress = text;
    }

    /** Why the engine cannot be asked about the container, or null if it can. */
    @Nullable
    String engineError() {
        return engineError;
    }

    void engineError(@Nullable String cause) {
        if (cause != null && !Objects.equals(cause, engineError)) {
            LOG.warn("Cannot look after {} for now: {}", folder, cause);
        }
        engineError = cause;
    }

    void wake() {
        wakeUps.release();
    }

    /** Returns at once if {@link #wake} was called since the last time. */
    void sleep(Duration atMost) throws InterruptedException {
        if (wakeUps.tryAcquire(atMost.toMillis(), TimeUnit.MILLISECONDS)) {
            wakeUps.drainPermits();
        }
    }
}
