package dev.weft.executor.hosts;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.CheckpointStorage;
import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.executor.work.AssignmentFollower;
import dev.weft.executor.work.Driver;
import dev.weft.executor.work.HealthChecks;
import dev.weft.executor.work.JobFolders;
import dev.weft.executor.work.Journal;
import dev.weft.executor.work.LaunchPreparer;
import dev.weft.executor.work.Reconciler;
import dev.weft.executor.work.TelemetryCollector;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One host of this executor. It runs the host's reconciler whenever a set arrives, work changes or a recheck is due. It
 * is thread-safe.
 */
public final class ManagedHost {
    private final String name;
    private final HostSettings settings;
    private final int firstPort;
    private final HostCapacity capacity;
    private final Driver driver;
    private final Supplier<List<Gpu>> gpus;
    private final Reconciler reconciler;
    private final AssignmentFollower follower;
    private final JobFolders folders;
    private final TelemetryCollector telemetry;
    private final LogSizes logSizes;
    private final HealthChecks health;
    private final ScheduledExecutorService threads;
    private final AtomicBoolean woken = new AtomicBoolean();
    private volatile Reconciler.Snapshot snapshot;
    private volatile List<Assignment> running = List.of();
    private volatile List<String> awaitedCheckpoints = List.of();
    private volatile Runnable onChange = () -> {};
    private @Nullable Future<?> recheck;

    ManagedHost(
            LaunchPreparer launcher,
            HostSettings settings,
            int firstPort,
            HostCapacity capacity,
            Supplier<List<Gpu>> gpus,
            Journal journal,
            LogSizes logSizes,
            Function<Runnable, Driver> driver,
            ScheduledExecutorService threads) {
        this.name = launcher.host();
        this.settings = settings;
        this.firstPort = firstPort;
        this.capacity = capacity;
        this.driver = driver.apply(this::wake);
        this.gpus = gpus;
        this.folders = launcher.folders();
        this.telemetry = new TelemetryCollector(name, Clock.systemUTC());
        this.logSizes = logSizes;
        this.threads = threads;
        this.health = new HealthChecks(threads, () -> onChange.run());
        this.reconciler = new Reconciler(launcher, journal, this.driver, settings.checkpointGrace(), Clock.systemUTC());
        this.snapshot = reconciler.snapshot();
        this.follower = new AssignmentFollower(name, reconciler);
    }

    public String name() {
        return name;
    }

    /** The address at which other hosts reach this one, if one is configured. */
    public Optional<String> address() {
        return Optional.ofNullable(settings.address());
    }

    public int firstPort() {
        return firstPort;
    }

    public HostCapacity capacity() {
        return capacity;
    }

    public Set<DriverKind> drivers() {
        return driver.kinds();
    }

    public CheckpointStorage storage() {
        return folders.storage();
    }

    /** The queued jobs that will resume from this host's checkpoint folder, as of the last set. */
    public List<String> awaitedCheckpoints() {
        return awaitedCheckpoints;
    }

    public List<Gpu> gpus() {
        return gpus.get();
    }

    /**
     * Adds telemetry and health to the reconciler's snapshot. A change in telemetry triggers no report, and a change in
     * health does.
     */
    public Reconciler.Snapshot snapshot() {
        Reconciler.Snapshot bare = snapshot;
        return new Reconciler.Snapshot(
                bare.journalId(),
                bare.applied(),
                bare.attempts().stream()
                        .map(telemetry::withTelemetry)
                        .map(health::withHealth)
                        .toList(),
                bare.history());
    }

    /** Whether the attempt is in the journal, in any phase. */
    public boolean hasAttempt(AttemptId id) {
        return snapshot.attempts().stream().anyMatch(work -> work.id().equals(id));
    }

    /** The attempts that have been launched and have not ended. */
    List<Assignment> running() {
        return running;
    }

    /** @param fractions the MiB that each fraction among the {@code measured} attempts holds */
    void recordGpuReadings(List<Assignment> measured, Map<AttemptId, OptionalInt> fractions) {
        List<AttemptId> ids = measured.stream().map(Assignment::id).toList();
        telemetry.read(
                snapshot.attempts().stream()
                        .filter(work -> ids.contains(work.id()))
                        .toList(),
                gpus(),
                fractions);
    }

    /** Adopts the work of an earlier executor. From then on {@code listener} is called for every new snapshot. */
    public void start(Runnable listener) {
        onChange = listener;
        step();
    }

    /**
     * If several sets arrive between two steps, or before {@link #caughtUp}, only the one with the highest version is
     * applied.
     */
    public void offer(AssignmentSet set) {
        if (follower.offer(set)) {
            awaitedCheckpoints = Objects.requireNonNullElse(set.keepCheckpoints(), List.of());
            wake();
        }
    }

    /**
     * Called once every set that was written before the executor started has been offered. Nothing launches before
     * that.
     */
    public void caughtUp() {
        follower.caughtUp();
        wake();
    }

    private void wake() {
        if (woken.compareAndSet(false, true)) {
            threads.execute(this::step);
        }
    }

    private synchronized void step() {
        woken.set(false);
        follower.step(gpus().stream().map(Gpu::uuid).toList());
        if (recheck != null) {
            recheck.cancel(false);
        }
        recheck = threads.schedule(this::wake, reconciler.recheckIn().toMillis(), TimeUnit.MILLISECONDS);
        Reconciler.Snapshot next = reconciler.snapshot();
        running = reconciler.running();
        telemetry.follow(next.attempts());
        reconciler.periodicSaves().forEach(telemetry::noteSave);
        readLogs(next.attempts());
        health.follow(running);
        if (!next.equals(snapshot)) {
            snapshot = next;
            onChange.run();
        }
    }

    /** A step comes at least with every heartbeat. */
    private void readLogs(List<Work> attempts) {
        Set<AttemptId> watched = running.stream()
                .filter(assignment -> assignment.spec().policy().noOutputTimeout() != null)
                .map(Assignment::id)
                .collect(Collectors.toSet());
        attempts.stream()
                .filter(work -> watched.contains(work.id()))
                .forEach(work -> telemetry.readLog(work.id(), logSizes.of(work, driver.unloggedOutput(work.id()))));
    }
}
