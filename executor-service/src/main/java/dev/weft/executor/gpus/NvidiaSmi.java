package dev.weft.executor.gpus;

import static dev.weft.executor.gpus.NvidiaSmiCalls.ALL_GPUS;
import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.HostReport.Gpu;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.gpus.GpuInventory.Card;
import dev.weft.executor.gpus.NvidiaSmiCalls.Result;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The machine's GPUs as nvidia-smi last showed them. Only {@link #refresh} runs the program and blocks. */
public final class NvidiaSmi {
    private static final Logger LOG = LoggerFactory.getLogger(NvidiaSmi.class);

    /** Without persistence mode a query first wakes every GPU, which takes seconds. */
    private static final Duration TIMEOUT = Duration.ofSeconds(15);

    /** A busy host can fail a single query. A query that hangs counts as two misses, because it takes so long. */
    private static final int MISSES_BEFORE_FAULT = 3;

    private static final Path DRIVERS_LIST = Path.of("/proc/driver/nvidia/gpus");
    private static final String NO_DEVICES = "No devices were found";
    private static final String UNKNOWN_FIELD = "is not a valid field";

    private final NvidiaSmiCalls calls;
    private final GpuInventory inventory;

    /** By UUID, how many readings in a row each GPU has missed. */
    private final Map<String, Integer> misses = new HashMap<>();

    private List<String> fields = NvidiaSmiTable.OPTIONAL_FIELDS;
    private volatile List<Gpu> gpus;
    private volatile @Nullable String problem;
    private volatile boolean installed;
    private volatile Map<String, String> busIds;
    private volatile @Nullable List<GpuProcess> processes;

    public NvidiaSmi(ExecutorFolders data) {
        this("nvidia-smi", TIMEOUT, new GpuInventory(data, DRIVERS_LIST));
    }

    NvidiaSmi(String program, Duration timeout, GpuInventory inventory) {
        this.calls = new NvidiaSmiCalls(program, timeout);
        this.inventory = inventory;
        List<Card> cards = inventory.remembered();
        this.gpus = cards.stream()
                .map(card -> Gpu.unread(card.uuid(), card.model()))
                .toList();
        this.busIds = cards.stream().collect(Collectors.toMap(Card::uuid, Card::busId, (first, again) -> first));
        // Their health is unknown, so they get no work until they have been read.
        cards.forEach(card -> misses.put(card.uuid(), MISSES_BEFORE_FAULT));
    }

    public List<Gpu> gpus() {
        return gpus;
    }

    /** The GPU's PCI address, or "" if it is not known. */
    public String busId(String uuid) {
        return busIds.getOrDefault(uuid, "");
    }

    /** The processes that use the GPUs, or empty if they could not be read. */
    public Optional<List<GpuProcess>> processes() {
        return Optional.ofNullable(processes);
    }

    /** Why the last query failed, if it did. */
    public Optional<String> problem() {
        return Optional.ofNullable(problem);
    }

    /** Whether the last query found the program. */
    public boolean isInstalled() {
        return installed;
    }

    /**
     * Reads all GPUs. One broken GPU can fail the combined query, so those that are missing from it are then queried
     * one by one.
     */
    public synchronized void refresh() {
        try {
            Result all = queryAll();
            List<Gpu> listed = NvidiaSmiTable.parse(all.output());
            Map<String, Gpu> found = new LinkedHashMap<>();
            addGpus(all, found);
            boolean whole = all.exitCode() == 0 && !listed.isEmpty();
            Map<String, Result> byAddress = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            if (!whole && all.ran()) {
                byAddress.putAll(query(addressesExcept(found.keySet())));
                byAddress.values().forEach(answer -> addGpus(answer, found));
            }
            misses.keySet().removeAll(found.keySet());
            List<String> readable = found.keySet().stream().map(this::busId).toList();
            // Keep missing GPUs as unreadable only if the whole list failed. One that a list omits is gone, for CUDA
            // too.
            if (listed.isEmpty() && !all.output().contains(NO_DEVICES)) {
                gpus.forEach(gpu -> found.computeIfAbsent(
                        gpu.uuid(), uuid -> unread(gpu, byAddress.getOrDefault(busId(uuid), all))));
            }
            publish(found.values(), whole ? null : all.errorText());
            installed = all.ran();
            processes = queryProcesses(whole ? List.of(ALL_GPUS) : readable);
            if (readable.isEmpty()) {
                // The driver may be replaced by another version before it works again, so ask for every field next
                // time.
                fields = NvidiaSmiTable.OPTIONAL_FIELDS;
            }
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    private Result queryAll() throws InterruptedException {
        Result answer = requireNonNull(query(List.of(ALL_GPUS)).get(ALL_GPUS));
        if (answer.output().contains(UNKNOWN_FIELD) && !fields.isEmpty()) {
            fields = NvidiaSmiTable.without(fields, answer.output());
            return queryAll();
        }
        return answer;
    }

    private Map<String, Result> query(List<String> targets) throws InterruptedException {
        String optional = fields.stream().map(field -> "," + field).collect(Collectors.joining());
        return calls.ask(targets, "--query-gpu=" + NvidiaSmiTable.BASIC + optional, "--format=csv");
    }

    private void addGpus(Result answer, Map<String, Gpu> found) {
        NvidiaSmiTable.parse(answer.output()).forEach(gpu -> found.put(gpu.uuid(), gpu));
        Map<String, String> known = new HashMap<>(busIds);
        // A broken GPU may not report its address, and must still keep its position in the PCI order.
        NvidiaSmiTable.busIds(answer.output())
                .forEach((uuid, address) -> known.merge(uuid, address, (old, now) -> now.contains(":") ? now : old));
        busIds = known;
    }

    private List<String> addressesExcept(Set<String> uuids) {
        Set<String> addresses = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        addresses.addAll(busIds.values());
        addresses.addAll(inventory.addresses());
        uuids.forEach(uuid -> addresses.remove(busId(uuid)));
        return addresses.stream().filter(address -> address.contains(":")).toList();
    }

    /**
     * Returns the GPU without readings. It keeps its last fault until it has missed enough readings to count as broken.
     */
    private Gpu unread(Gpu last, Result answer) {
        int missed = Math.min(MISSES_BEFORE_FAULT, misses.getOrDefault(last.uuid(), 0) + (answer.hung() ? 2 : 1));
        misses.put(last.uuid(), missed);
        boolean broken = missed == MISSES_BEFORE_FAULT || NvidiaSmiTable.brokenBy(answer.output()) != null;
        return NvidiaSmiTable.withFault(
                Gpu.unread(last.uuid(), last.model()),
                broken ? "it cannot be read (" + answer.errorText() + ")" : last.fault());
    }

    private void publish(Collection<Gpu> found, @Nullable String error) {
        if (error != null && problem == null && !gpus.isEmpty()) {
            LOG.warn("Not all GPUs can be read: {}", error);
        }
        problem = error;
        gpus = found.stream()
                .sorted(Comparator.comparing(gpu -> busId(gpu.uuid()), String.CASE_INSENSITIVE_ORDER))
                .toList();
        inventory.remember(gpus.stream()
                .map(gpu -> new Card(gpu.uuid(), gpu.model(), busId(gpu.uuid())))
                .toList());
    }

    private @Nullable List<GpuProcess> queryProcesses(List<String> targets) throws InterruptedException {
        String query = "--query-compute-apps=" + NvidiaSmiTable.PROCESS_FIELDS;
        List<GpuProcess> found = new ArrayList<>();
        boolean answered = false;
        for (Result answer :
                calls.ask(targets, query, "--format=csv,noheader,nounits").values()) {
            found.addAll(NvidiaSmiTable.processes(answer.output()));
            answered |= answer.exitCode() == 0;
        }
        return answered || !found.isEmpty() ? found : null;
    }
}
