package dev.weft.executor.hosts;

import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.executor.container.Containers;
import dev.weft.executor.disk.CheckpointStore;
import dev.weft.executor.disk.DiskJobFolders;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.disk.JournalFile;
import dev.weft.executor.gpus.ForeignProcesses;
import dev.weft.executor.gpus.NvidiaSmi;
import dev.weft.executor.gpus.PretendGpus;
import dev.weft.executor.gpus.Topology;
import dev.weft.executor.process.ProcessDriver;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.space.DiskGuard;
import dev.weft.executor.work.BundleSource;
import dev.weft.executor.work.Driver;
import dev.weft.executor.work.LaunchPreparer;
import dev.weft.executor.work.SecretSource;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The hosts that one executor serves, and the few threads that they share. Closing it leaves their work running. */
public final class ManagedHosts implements AutoCloseable {
    /** Enough that one host's slow disk write, or a hanging nvidia-smi, does not hold up the rest. */
    private static final int THREADS = 4;

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

    private final Map<String, ManagedHost> byName = new LinkedHashMap<>();
    private final ScheduledThreadPoolExecutor threads = new ScheduledThreadPoolExecutor(
            THREADS, new CustomizableThreadFactory("weft-host-"), new ThreadPoolExecutor.DiscardPolicy());
    private final ExecutorFolders data;
    private final CheckpointStore checkpoints;
    private final Supervisor supervisor;
    private final Containers containers;
    private final SecretSource secrets;
    private BundleSource bundles = BundleSource.NONE;
    private final HostSettings settings;
    private final PortAllocator ports;
    private final DiskGuard disks;
    private final Topology topology = new Topology(Path.of("/"));

    public ManagedHosts(
            ExecutorFolders data,
            Supervisor supervisor,
            Containers containers,
            SecretSource secrets,
            HostSettings settings) {
        this.containers = containers;
        this.secrets = secrets;
        this.settings = settings;
        this.ports = new PortAllocator(settings.firstPort());
        this.data = data;
        this.checkpoints = new CheckpointStore(data);
        this.disks = new DiskGuard(data);
        this.supervisor = supervisor;
        threads.setRemoveOnCancelPolicy(true);
        threads.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    /** For the hosts that are added from here on. */
    public void takeBundlesFrom(BundleSource source) {
        bundles = source;
    }

    public void addPretend(int hostCount, int gpusEach) {
        for (int number = 1; number <= hostCount; number++) {
            addPretend("host-" + number, gpusEach);
        }
    }

    public void addPretend(String name, int gpuCount) {
        List<Gpu> gpus = PretendGpus.of(name, gpuCount);
        add(name, true, () -> gpus, gpu -> "");
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The refresh handles its own failures, and ends with the threads.
    public void addReal(String name, NvidiaSmi nvidiaSmi) {
        nvidiaSmi.refresh();
        if (nvidiaSmi.gpus().isEmpty()) {
            throw new IllegalStateException(
                    "found no GPU (" + nvidiaSmi.problem().orElse("nvidia-smi lists none")
                            + "); to run without one, set weft.executor.pretend-hosts and weft.executor.pretend-gpus");
        }
        ForeignProcesses foreign = new ForeignProcesses(settings.toleratedProcesses());
        add(name, false, () -> foreign.marked(nvidiaSmi.gpus()), nvidiaSmi::busId);
        GpuPoller watch = new GpuPoller(named(name).orElseThrow(), nvidiaSmi, foreign);
        // Twice, because a foreign process is a fault only after two readings, and the first report should show it.
        watch.run();
        watch.run();
        long period = HostReport.HEARTBEAT.toMillis();
        threads.scheduleWithFixedDelay(watch, period, period, TimeUnit.MILLISECONDS);
    }

    public Containers containers() {
        return containers;
    }

    public DiskGuard disks() {
        return disks;
    }

    public List<ManagedHost> all() {
        return List.copyOf(byName.values());
    }

    public Optional<ManagedHost> named(@Nullable String name) {
        return Optional.ofNullable(byName.get(name));
    }

    /** Lets a step in progress finish, because an interrupt would fail its launch. */
    @Override
    public void close() {
        threads.shutdown();
        ports.close();
        try {
            threads.awaitTermination(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException impatient) {
            Thread.currentThread().interrupt();
        }
        containers.close();
        disks.close();
    }

    private void add(String name, boolean pretend, Supplier<List<Gpu>> gpus, Function<String, String> busId) {
        Function<Runnable, Driver> driver = onChange -> new RoutingDriver(
                new ProcessDriver(name, supervisor, busId::apply, Clock.systemUTC(), onChange),
                containers.driver(name, pretend, onChange));
        List<String> uuids = gpus.get().stream().map(Gpu::uuid).toList();
        LaunchPreparer launcher = new LaunchPreparer(
                name, topology.machine(uuids, busId), secrets, bundles, new DiskJobFolders(data, checkpoints, name));
        byName.put(
                name,
                new ManagedHost(
                        launcher,
                        settings,
                        ports.take(uuids.size()),
                        gpus,
                        new JournalFile(data, name),
                        onChange -> disks.wrap(driver.apply(onChange), name, onChange),
                        threads));
    }
}
