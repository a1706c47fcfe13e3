package dev.weft.simulation;

import static dev.weft.simulation.SimulatedWorld.SECOND;

import dev.weft.contracts.api.Names;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.Topic;
import dev.weft.executor.work.AssignmentFollower;
import dev.weft.executor.work.BundleSource;
import dev.weft.executor.work.HostResources;
import dev.weft.executor.work.LaunchPreparer;
import dev.weft.executor.work.Reconciler;
import dev.weft.executor.work.SecretSource;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A machine, on which one executor after another follows its sets and reports. */
final class SimulatedHost {
    static final int GPUS = 4;
    static final HostCapacity CAPACITY = new HostCapacity(16, 64L << 30, 30000);

    /** The longest that a late report may take to arrive. */
    static final long MAX_REPORT_DELAY = 4 * SECOND;

    private static final HostResources MACHINE = new HostResources(List.of(0), 1 << 30, Map.of());
    private static final Duration CHECKPOINT_GRACE = Duration.ofSeconds(5);

    enum Kind {
        WITH_GPUS,
        WITHOUT_GPUS,
        /** It has GPUs, and reports no cores, memory or time limits. */
        OLD_EXECUTOR
    }

    private final SimulatedWorld world;
    private final SimulatedKafka bus;
    private final InvariantChecker checker;
    private final String name;
    private final Kind kind;
    private final List<String> gpus;
    private final SimulatedWorld.WallClock clock;
    private final SimulatedGateway gateway;
    private final SimulatedStorage shared;
    private final SimulatedKafka.Log sets;
    private SimulatedJobFolders folders;
    private SimulatedJournal disk;
    private SimulatedDriver processes;
    private Executor executor;
    private long cutOffUntil;

    /**
     * {@code gateway} is null for a host that talks to the bus itself, and {@code shared} for one that saves to its own
     * disk.
     */
    SimulatedHost(
            SimulatedWorld world,
            SimulatedKafka bus,
            SimulatedGateway gateway,
            InvariantChecker checker,
            String name,
            SimulatedStorage shared,
            Kind kind) {
        this.kind = kind;
        this.gateway = gateway;
        this.shared = shared;
        this.world = world;
        this.bus = bus;
        this.checker = checker;
        this.name = name;
        gpus = IntStream.range(0, hasGpus() ? GPUS : 0)
                .mapToObj(gpu -> name + "-" + gpu)
                .toList();
        clock = world.new WallClock();

        sets = bus.log(Topic.ASSIGNMENTS, name);
        sets.onAppend(this::wake);
        checker.built(name, capacity());
        install();
        restartAfter(world.latency());
    }

    boolean hasGpus() {
        return kind != Kind.WITHOUT_GPUS;
    }

    private HostCapacity capacity() {
        return kind == Kind.OLD_EXECUTOR ? null : CAPACITY;
    }

    String name() {
        return name;
    }

    SimulatedWorld.WallClock clock() {
        return clock;
    }

    SimulatedJournal disk() {
        return disk;
    }

    boolean isUp() {
        return executor != null;
    }

    boolean isConnected() {
        return isUp() && world.now() >= cutOffUntil && (gateway == null || gateway.isUp());
    }

    boolean isJoined() {
        return gateway != null;
    }

    void cutOff(long time) {
        cutOffUntil = Math.max(cutOffUntil, world.now() + time);
    }

    void losePower() {
        executor = null;
        processes.losePower();
    }

    void install() {
        disk = new SimulatedJournal(world, name, id -> checker.journalled(name, id));
        processes = new SimulatedDriver(world, checker, name, clock, disk, this::wake);
        SimulatedStorage storage = shared != null ? shared : new SimulatedStorage(name + "-" + disk.journalId());
        folders = new SimulatedJobFolders(world, name, clock, storage, processes);
        checker.installed(name, disk.journalId(), storage);
    }

    void restartAfter(long time) {
        world.after(time, () -> {
            world.trace(() -> name + " starts its executor");
            executor = new Executor();
            executor.heartbeat();
        });
    }

    private void wake() {
        if (executor != null) {
            executor.stepAfter(world.latency());
        }
    }

    /** An executor's process, with all the state that a crash loses. */
    private final class Executor {
        private final Reconciler reconciler = new Reconciler(
                new LaunchPreparer(name, MACHINE, SecretSource.NONE, BundleSource.NONE, folders),
                disk,
                processes,
                CHECKPOINT_GRACE,
                clock);
        private final AssignmentFollower follower = new AssignmentFollower(name, reconciler);

        /** Compaction may have left only the last record. */
        private long offset = world.chance(0.5) ? Math.max(0, sets.end() - 1) : 0;

        private int restores = bus.restores();
        private long stepAt = Long.MAX_VALUE;
        private Reconciler.Snapshot reported;

        void heartbeat() {
            if (executor == this) {
                reported = null;
                step();
                world.after(HostReport.HEARTBEAT.toMillis(), this::heartbeat);
            }
        }

        void stepAfter(long delay) {
            long at = world.now() + delay;
            if (at < stepAt) {
                stepAt = at;
                world.after(delay, () -> {
                    if (executor == this && stepAt == at) {
                        stepAt = Long.MAX_VALUE;
                        step();
                    }
                });
            }
        }

        private void step() {
            if (isConnected() && sets.isReadable()) {
                readSets();
            }
            try {
                follower.step(gpus);
            } catch (SimulatedCrash crash) {
                executor = null;
                restartAfter(world.seconds(0, 15));
                return;
            }
            processes.forgetEnded();
            if (reconciler.recheckIn().compareTo(HostReport.HEARTBEAT) < 0) {
                stepAfter(reconciler.recheckIn().toMillis());
            }
            Reconciler.Snapshot snapshot = reconciler.snapshot();
            if (!snapshot.equals(reported) && isConnected()) {
                reported = snapshot;
                send(report(snapshot));
            }
        }

        private void readSets() {
            if (restores != bus.restores()) {
                restores = bus.restores();
                offset = 0;
            }
            for (ConsumerRecord<String, String> record : sets.fetch(offset)) {
                follower.offer((AssignmentSet) sets.read(record));
                offset++;
            }
            if (offset == sets.end()) {
                follower.caughtUp();
            } else {
                stepAfter(world.latency());
            }
        }
    }

    /** Whatever runs is healthy. */
    private HostReport report(Reconciler.Snapshot work) {
        return new HostReport(
                Names.DEFAULT_POOL,
                name,
                "http://" + name + ".invalid",
                name + ".invalid",
                29500,
                processes.kinds(),
                false,
                work.journalId(),
                work.applied(),
                gpus.stream().map(uuid -> HostReport.Gpu.unread(uuid, "H200")).toList(),
                work.attempts().stream()
                        .map(part -> part.startedAt() != null && part.end() == null
                                ? part.with(new HostReport.Health(null))
                                : part)
                        .map(part -> kind == Kind.OLD_EXECUTOR ? part.enforcing(null) : part)
                        .toList(),
                folders.storage(),
                isJoined() ? SimulatedGateway.NAME : null,
                work.history(),
                capacity());
    }

    private void send(HostReport report) {
        boolean late = world.injects(Fault.LATE_REPORT, name);
        if (late || world.injects(Fault.REPEATED_REPORT, name)) {
            world.after(world.between(1, MAX_REPORT_DELAY), () -> deliver(report));
        }
        if (!late && !world.injects(Fault.LOST_REPORT, name)) {
            deliver(report);
        }
    }

    private void deliver(HostReport report) {
        if (bus.isUp() && (gateway == null || gateway.isUp())) {
            checker.writeOffs().reported(name);
            bus.append(report);
        }
    }
}
