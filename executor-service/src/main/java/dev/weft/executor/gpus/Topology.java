package dev.weft.executor.gpus;

import dev.weft.executor.linux.KernelFiles;
import dev.weft.executor.work.HostResources;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads which cores and how much memory the executor may give to jobs, and which cores are on each GPU's NUMA node. */
public final class Topology {
    private static final String ALLOWED = "Cpus_allowed_list:";
    private static final String NVIDIA_VENDOR = "0x10de";

    /** The PCI class of every GPU, whether or not it can drive a screen. NVIDIA also makes bridges and network cards. */
    private static final String DISPLAY_CLASS = "0x03";

    /** Kept for the operating system and the executor. */
    private static final int RESERVED_MEMORY_PERCENT = 5;

    private final Path root;

    /** @param root the folder that holds proc and sys */
    public Topology(Path root) {
        this.root = root;
    }

    /** {@code busId} gives a GPU's PCI address as nvidia-smi prints it, or "" if it is not known. */
    public HostResources machine(List<String> gpus, Function<String, String> busId) {
        Map<String, List<Integer>> near = new LinkedHashMap<>();
        gpus.forEach(gpu -> near.put(gpu, near(busId.apply(gpu))));
        // The JDK's figure respects the limit of a container that the executor runs in.
        long memory = ManagementFactory.getPlatformMXBean(com.sun.management.OperatingSystemMXBean.class)
                .getTotalMemorySize();
        return new HostResources(allowed(), memory / 100 * (100 - RESERVED_MEMORY_PERCENT), near);
    }

    /** Whether the machine has an NVIDIA graphics or compute card. The kernel lists one even without its driver. */
    public boolean hasNvidiaCard() {
        try (Stream<Path> devices = Files.list(root.resolve("sys/bus/pci/devices"))) {
            return devices.anyMatch(
                    device -> KernelFiles.text(device.resolve("vendor")).startsWith(NVIDIA_VENDOR)
                            && KernelFiles.text(device.resolve("class")).startsWith(DISPLAY_CLASS));
        } catch (IOException noPciBus) {
            return false;
        }
    }

    private List<Integer> allowed() {
        List<Integer> cpus = text("proc/self/status")
                .lines()
                .filter(line -> line.startsWith(ALLOWED))
                .flatMap(line -> cpuList(line.substring(ALLOWED.length())))
                .toList();
        if (cpus.isEmpty()) {
            return IntStream.range(0, Runtime.getRuntime().availableProcessors())
                    .boxed()
                    .toList();
        }
        Map<Integer, Integer> cores = new LinkedHashMap<>();
        cpus.forEach(cpu -> cores.put(cpu, core(cpu)));
        return cpus.stream()
                .sorted(Comparator.comparing(cpu -> cores.getOrDefault(cpu, cpu)))
                .toList();
    }

    private int core(int cpu) {
        return cpuList(text("sys/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list"))
                .findFirst()
                .orElse(cpu);
    }

    private List<Integer> near(String busId) {
        return cpuList(text("sys/bus/pci/devices/" + KernelFiles.pciAddress(busId) + "/local_cpulist"))
                .toList();
    }

    private static Stream<Integer> cpuList(String text) {
        return Pattern.compile("(\\d+)(?:-(\\d+))?").matcher(text).results().flatMap(range -> {
            int first = Integer.parseInt(range.group(1));
            return IntStream.rangeClosed(first, range.group(2) == null ? first : Integer.parseInt(range.group(2)))
                    .boxed();
        });
    }

    private String text(String file) {
        return KernelFiles.text(root.resolve(file));
    }
}
