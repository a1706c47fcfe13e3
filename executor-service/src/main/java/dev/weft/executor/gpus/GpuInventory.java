package dev.weft.executor.gpus;

import dev.weft.contracts.json.Json;
import dev.weft.executor.disk.DurableFiles;
import dev.weft.executor.disk.ExecutorFolders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;

/**
 * Lists the machine's GPUs without nvidia-smi. A driver update breaks nvidia-smi while jobs keep running, and an
 * executor that starts then must still report its host and supervise those jobs.
 */
final class GpuInventory {
    private static final Logger LOG = LoggerFactory.getLogger(GpuInventory.class);

    private final Path file;
    private final Path driversList;
    private List<Card> saved = List.of();

    record Card(String uuid, String model, String busId) {}

    /** @param driversList the kernel driver's folder, which has an entry for each GPU */
    GpuInventory(ExecutorFolders data, Path driversList) {
        this.file = data.root().resolve("gpus.json");
        this.driversList = driversList;
    }

    /** The GPUs that an earlier executor saw. */
    List<Card> remembered() {
        try {
            return List.of(Json.read(Files.readString(file), Card[].class));
        } catch (IOException | JacksonException neverSavedOrDamaged) {
            return List.of();
        }
    }

    void remember(List<Card> cards) {
        if (!cards.isEmpty() && !cards.equals(saved)) {
            saved = cards;
            try {
                Files.createDirectories(file.resolveSibling(""));
                DurableFiles.replace(file, Json.MAPPER.writeValueAsBytes(cards));
            } catch (IOException failure) {
                LOG.warn("Cannot write {}: {}", file, failure.toString());
            }
        }
    }

    /** The PCI addresses that the kernel's driver lists, with the domain padded as nvidia-smi pads it. */
    List<String> addresses() {
        try (Stream<Path> gpus = Files.list(driversList)) {
            return gpus.map(gpu -> String.valueOf(gpu.getFileName()).replaceFirst("^(?=\\p{XDigit}{4}:)", "0000"))
                    .toList();
        } catch (IOException noDriver) {
            return List.of();
        }
    }
}
