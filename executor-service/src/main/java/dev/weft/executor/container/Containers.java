package dev.weft.executor.container;

import dev.weft.contracts.bus.HostReport;
import dev.weft.executor.container.engine.Engine;
import dev.weft.executor.container.engine.EngineException;
import dev.weft.executor.disk.ExecutorFolders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The engines and threads that an executor's container drivers share. Closing it leaves the containers running. */
public final class Containers implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Containers.class);

    /**
     * Long enough for a host's first report to list its engine, and short enough that a hung engine does not block the
     * executor's start.
     */
    private static final Duration FIRST_PROBE_WAIT = Duration.ofSeconds(3);

    private static final Duration SWEEP_EVERY = Duration.ofMinutes(1);
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);
    private static final Path RDMA_DEVICES = Path.of("/dev/infiniband");

    private final ExecutorFolders data;
    private final ContainerSettings settings;
    private final Duration stopGrace;
    private final List<Path> sockets;
    private final EngineFinder engines;
    private final ExecutorService threads;

    /** The folders of the attempts whose thread is running. */
    private final Set<Path> running = ConcurrentHashMap.newKeySet();

    private final ReadWriteLock removalLock = new ReentrantReadWriteLock();

    private Containers(ExecutorFolders data, ContainerSettings settings, Duration stopGrace, List<Path> sockets) {
        this.data = data;
        this.settings = settings;
        this.stopGrace = stopGrace;
        this.sockets = sockets;
        this.engines = new EngineFinder(sockets);
        CustomizableThreadFactory factory = new CustomizableThreadFactory("weft-container-");
        factory.setDaemon(true);
        this.threads = Executors.newCachedThreadPool(factory);
    }

    /** The caller must hold the data folder's lock. */
    public static Containers open(
            ExecutorFolders data, ContainerSettings settings, Duration stopGrace, Map<String, String> environment) {
        Containers containers = new Containers(data, settings, stopGrace, settings.sockets(environment));
        if (!containers.sockets.isEmpty()) {
            CountDownLatch probed = new CountDownLatch(1);
            containers.threads.execute(() -> containers.watchEngine(probed));
            try {
                boolean unused = probed.await(FIRST_PROBE_WAIT.toMillis(), TimeUnit.MILLISECONDS);
            } catch (InterruptedException impatient) {
                Thread.currentThread().interrupt();
            }
        }
        return containers;
    }

    /** Starts no new container, but still monitors existing ones, through the engine named in each one's record. */
    public static Containers off(ExecutorFolders data) {
        return open(data, ContainerSettings.OFF, Duration.ZERO, Map.of());
    }

    /**
     * Makes the driver of one host.
     *
     * @param pretend whether the host's GPUs are pretend ones
     * @param onChange called on another thread when a status may have changed
     */
    public ContainerDriver driver(String host, boolean pretend, Runnable onChange) {
        List<Path> weftPaths = new ArrayList<>(sockets);
        weftPaths.addAll(List.of(data.root(), data.scratchRoot(), data.checkpointRoot()));
        // Where other stacks and hosts of this user keep their data by default.
        Stream.of(".weft", ".weft-hosts")
                .map(name -> Path.of(System.getProperty("user.home"), name))
                .filter(Files::exists)
                .forEach(weftPaths::add);
        return new ContainerDriver(
                host, this, new ContainerPlanner(settings, weftPaths, RDMA_DEVICES, pretend), onChange);
    }

    @Override
    public void close() {
        try {
            // Wait for removals in progress: an end is reported before its container is removed, and after `weft down`
            // no sweep would remove it later.
            if (removalLock.writeLock().tryLock(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
                removalLock.writeLock().unlock();
            }
            threads.shutdownNow();
            threads.awaitTermination(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException impatient) {
            threads.shutdownNow();
            Thread.currentThread().interrupt();
        }
        engines.close();
    }

    interface Task {
        void run() throws InterruptedException;
    }

    /** Runs the task on its own thread, until it finishes or the executor closes. */
    void runAttempt(Path folder, Task task) {
        running.add(folder);
        threads.execute(() -> {
            try {
                task.run();
            } catch (InterruptedException closing) {
                Thread.currentThread().interrupt();
            } finally {
                running.remove(folder);
            }
        });
    }

    /**
     * Held from recording an attempt's end until its container is removed, so that {@link #close} can wait for the
     * removal.
     */
    Lock removalLock() {
        return removalLock.readLock();
    }

    ExecutorFolders data() {
        return data;
    }

    ContainerLabels labels() {
        return new ContainerLabels(data);
    }

    EngineFinder engines() {
        return engines;
    }

    ExecutorService threads() {
        return threads;
    }

    Duration stopGrace() {
        return stopGrace;
    }

    private void watchEngine(CountDownLatch probed) {
        Instant sweepAt = Instant.MIN;
        try {
            while (true) {
                try {
                    Optional<EngineFinder.Found> found = engines.probe();
                    probed.countDown();
                    if (found.isEmpty()) {
                        sweepAt = Instant.MIN;
                    } else if (Instant.now().isAfter(sweepAt)) {
                        sweepAt = Instant.now().plus(SWEEP_EVERY);
                        sweep(found.get().engine());
                    }
                } catch (EngineException | RuntimeException failure) {
                    LOG.warn("Cannot clear away old containers: {}", failure.toString());
                }
                Thread.sleep(HostReport.HEARTBEAT.toMillis());
            }
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    /**
     * Removes the containers that a crash left behind: those with this executor's label and no record of an unfinished
     * attempt.
     */
    private void sweep(Engine engine) throws EngineException, InterruptedException {
        for (Engine.Listed container : engine.labelled(ContainerLabels.LABEL, labels().id())) {
            Optional<Path> folder = labels().attempt(container.labels());
            if (folder.isPresent()
                    && !running.contains(folder.get())
                    && ContainerRecord.read(folder.get())
                            .filter(record -> record.end() == null)
                            .isEmpty()) {
                engine.remove(container.id());
            }
        }
    }
}
