package dev.weft.executor.sandbox;

import dev.weft.executor.linux.KernelFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Finds the device files of a GPU. CUDA leaves out the GPUs whose files are missing, and numbers the rest from 0.
 *
 * @param root the folder that holds dev, proc and sys
 */
public record GpuFiles(Path root) {
    private static final String MINOR = "Device Minor:";

    /** Whether each GPU has its own device file. Under WSL one file serves them all. */
    public boolean areSeparate() {
        return !Files.exists(root.resolve("dev/dxg"));
    }

    /**
     * Asks the driver for the GPU's minor number, which need not follow PCI order. PCI order is assumed only where the
     * driver does not say, as in some containers.
     *
     * @param busId as nvidia-smi prints it, or "" for a pretend GPU
     * @param index the GPU's position in PCI order
     * @return paths relative to {@link #folder}
     */
    public List<Path> of(String busId, int index) {
        if (busId.isEmpty()) {
            return List.of();
        }
        String address = KernelFiles.pciAddress(busId);
        List<Path> files = new ArrayList<>();
        FileLookups.lines(root.resolve("proc/driver/nvidia/gpus/" + address + "/information")).stream()
                .filter(line -> line.startsWith(MINOR))
                .map(line -> Path.of("nvidia" + line.substring(MINOR.length()).strip()))
                .findFirst()
                .or(() -> inOrder(index))
                .ifPresent(files::add);
        FileLookups.entries(root.resolve("sys/bus/pci/devices/" + address + "/drm"))
                .forEach(node -> files.add(Path.of("dri").resolve(node.getFileName())));
        return files.stream()
                .filter(file -> Files.exists(folder().resolve(file)))
                .toList();
    }

    Path folder() {
        return root.resolve("dev");
    }

    private Optional<Path> inOrder(int index) {
        return FileLookups.entries(folder()).stream()
                .map(file -> file.getFileName().toString())
                .filter(name -> name.matches("nvidia\\d+"))
                .sorted(Comparator.comparingInt(String::length))
                .skip(index)
                .findFirst()
                .map(Path::of);
    }
}
