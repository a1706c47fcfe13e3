package dev.weft.executor.disk;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;

/** A random id stored in a checkpoint folder, by which hosts find out whether they share that folder. */
final class StorageId {
    /** The name starts with a dot so that it cannot clash with a job's folder. */
    private static final String FOLDER = ".storage";

    private static final String FILE = "id";

    private StorageId() {}

    /** Reads the id, and creates it first if no host has used the folder yet. */
    static String of(Path checkpointRoot) throws IOException {
        Path file = checkpointRoot.resolve(FOLDER).resolve(FILE);
        try {
            return Files.readString(file).strip();
        } catch (NoSuchFileException first) {
            make(checkpointRoot);
            return Files.readString(file).strip();
        }
    }

    /**
     * A folder cannot be renamed onto one that is not empty, so exactly one of several racing hosts wins. This works on
     * storage without hard links.
     */
    private static void make(Path root) throws IOException {
        String id = UUID.randomUUID().toString();
        Path draft = Files.createDirectories(root.resolve(FOLDER + "." + id));
        try {
            DurableFiles.sync(Files.writeString(draft.resolve(FILE), id + "\n"));
            DurableFiles.sync(draft);
            Files.move(draft, root.resolve(FOLDER), StandardCopyOption.ATOMIC_MOVE);
            DurableFiles.sync(root);
        } catch (IOException failure) {
            Files.deleteIfExists(draft.resolve(FILE));
            Files.deleteIfExists(draft);
            if (Files.notExists(root.resolve(FOLDER).resolve(FILE))) {
                throw failure;
            }
        }
    }
}
