package dev.weft.executor.hosts;

import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.executor.container.Containers;
import dev.weft.executor.disk.CheckpointStore;
import dev.weft.executor.disk.DiskJobFolders;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.disk.JournalFile;
import dev.weft.executor.gpus.ForeignProcesses;
import dev.weft.executor.gpus.NvidiaSmi;
import dev.weft.executor.gpus.PretendGpus;
import dev.weft.executor.gpus.Topology;
import dev.weft.executor.memory.MemoryLimits;
import dev.weft.executor.process.ProcessDriver;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.space.DiskGuard;
import dev.weft.executor.work.BundleSource;
import dev.weft.executor.work.CoreAllocator;
import dev.weft.executor.work.Driver;
import dev.weft.executor.work.HostResources;
import dev.weft.executor.work.LaunchPreparer;
import dev.weft.executor.work.SecretSource;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The hosts that one executor serves, and the few threads that they share. Closing it leaves their work running. */
public final class ManagedHosts implements AutoCloseable {
    /** Enough that one host's slow disk write, or a hanging nvidia-smi, does not hold up the rest. */
    private static final int THREADS = 4;

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

    /** A process can fill about half a gigabyte in this time. */
    private static final Duration CHECK_PROCESSES = Duration.ofMillis(200);

    /** Finding a container's processes reads all of /proc, and its engine usually holds it to its limit anyway. */
    private static final Duration CHECK_CONTAINERS = Duration.ofSeconds(1);

    /**
     * The least that a pretend host reports. CPU jobs get half of an idle host, so with this a job of 2 cores and 4 GiB
     * can be tried on any machine.
     */
    private static final int PRETEND_CPUS = 4;

    private static final long PRETEND_MEMORY_BYTES = 8L << 30;

    private record Ports(int first, int firstSpare) {}

    private final CoreAllocator cores = new CoreAllocator();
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
        addPretend(
                IntStream.rangeClosed(1, hostCount)
                        .mapToObj(number -> "host-" + number)
                        .toList(),
                gpusEach);
    }

    public void addPretend(List<String> names, int gpusEach) {
        reservePorts(names, gpusEach).forEach((name, own) -> {
            List<Gpu> gpus = PretendGpus.of(name, gpusEach);
            add(name, true, own, () -> gpus, gpu -> "");
        });
    }

    public void addCpuOnly(String name) {
        reservePorts(List.of(name), 0).forEach((only, own) -> add(only, false, own, List::of, gpu -> ""));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The refresh handles its own failures, and ends with the threads.
    public void addReal(String name, NvidiaSmi nvidiaSmi) {
        nvidiaSmi.refresh();
        if (nvidiaSmi.gpus().isEmpty()) {
            throw new IllegalStateException(
                    "found no GPU (" + nvidiaSmi.problem().orElse("nvidia-smi lists none")
                            + "); to run without one, set weft.executor.cpu-only, or pretend-hosts and pretend-gpus");
        }
        ForeignProcesses foreign = new ForeignProcesses(settings.toleratedProcesses());
        reservePorts(List.of(name), nvidiaSmi.gpus().size())
                .forEach(
                        (only, own) -> add(only, false, own, () -> foreign.marked(nvidiaSmi.gpus()), nvidiaSmi::busId));
        GpuPoller watch = new GpuPoller(named(name).orElseThrow(), nvidiaSmi, foreign, new MemoryLimits(data, name));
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

    /** The GPUs' ports come first, so that they are where a release without spare ports had them. */
    private Map<String, Ports> reservePorts(List<String> names, int gpusEach) {
        List<Integer> firsts = names.stream().map(name -> ports.take(gpusEach)).toList();
        Set<Integer> inUse = names.stream()
                .flatMap(name -> new JournalFile(data, name).read().entries().stream())
                .filter(entry -> entry.end() == null)
                .map(entry -> entry.assignment().rendezvous().port())
                .collect(Collectors.toSet());
        List<Integer> spares = ports.takeSpares(names.size(), inUse);
        Map<String, Ports> byHost = new LinkedHashMap<>();
        for (int place = 0; place < names.size(); place++) {
            byHost.put(names.get(place), new Ports(firsts.get(place), spares.get(place)));
        }
        return byHost;
    }

    private void add(
            String name, boolean pretend, Ports own, Supplier<List<Gpu>> gpus, Function<String, String> busId) {
        Function<Runnable, Driver> driver = onChange -> new RoutingDriver(
                new ProcessDriver(name, supervisor, busId::apply, Clock.systemUTC(), onChange),
                containers.driver(name, pretend, onChange));
        List<String> uuids = gpus.get().stream().map(Gpu::uuid).toList();
        HostResources machine = topology.machine(uuids, busId);
        LaunchPreparer launcher = new LaunchPreparer(
                name,
                machine,
                secrets,
                bundles,
                new DiskJobFolders(data, checkpoints, name),
                cores,
                uuid -> pretend ? Integer.valueOf(PretendGpus.MEMORY_MIB) : memoryMib(gpus.get(), uuid));
        ManagedHost host = new ManagedHost(
                launcher,
                settings,
                own.first(),
                new HostCapacity(
                        Math.max(machine.cpus().size(), pretend ? PRETEND_CPUS : 0),
                        Math.max(machine.memoryBytes(), pretend ? PRETEND_MEMORY_BYTES : 0),
                        own.firstSpare()),
                gpus,
                new JournalFile(data, name),
                new LogSizes(data, name),
                onChange -> disks.wrap(driver.apply(onChange), name, onChange),
                threads);
        byName.put(name, host);
        checkLimits(host, DriverKind.PROCESS, CHECK_PROCESSES);
        checkLimits(host, DriverKind.CONTAINER, CHECK_CONTAINERS);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The check handles its own failures, and ends with the threads.
    private void checkLimits(ManagedHost host, DriverKind kind, Duration period) {
        MemoryLimits limits = new MemoryLimits(data, host.name());
        threads.scheduleWithFixedDelay(
                () -> limits.checkMemory(host.running(), kind), 0, period.toMillis(), TimeUnit.MILLISECONDS);
    }

    private static @Nullable Integer memoryMib(List<Gpu> gpus, String uuid) {
        return gpus.stream()
                .filter(gpu -> gpu.uuid().equals(uuid))
                .findFirst()
                .map(Gpu::memoryTotalMib)
                .orElse(null);
    }
}
