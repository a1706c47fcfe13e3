package dev.weft.executor.disk;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;

/** Writes files so that they survive a power cut. */
public final class DurableFiles {
    private DurableFiles() {}

    /** Replaces the file atomically: a reader, or a restart after a crash, sees either the old contents or the new. */
    public static void replace(Path file, byte[] contents) throws IOException {
        Path draft = file.resolveSibling(file.getFileName() + ".new");
        Files.write(draft, contents);
        sync(draft);
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        sync(requireNonNull(file.getParent()));
    }

    /** Writes only if the contents differ, so that an unchanged file needs no space on a full disk. */
    public static void ensure(Path file, byte[] contents) throws IOException {
        if (Files.notExists(file) || !Arrays.equals(Files.readAllBytes(file), contents)) {
            replace(file, contents);
        }
    }

    public static void sync(Path fileOrFolder) throws IOException {
        try (FileChannel channel = FileChannel.open(fileOrFolder, StandardOpenOption.READ)) {
            channel.force(true);
        }
    }
}
