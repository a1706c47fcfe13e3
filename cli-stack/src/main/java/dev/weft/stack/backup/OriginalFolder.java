package dev.weft.stack.backup;

import dev.weft.client.local.StackDataFolder;
import dev.weft.executor.LocalWork;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds the data folder that a backup was taken of. If that is still on this machine, it holds newer tokens and the
 * executor's journal of what has run since.
 */
final class OriginalFolder {
    private OriginalFolder() {}

    /**
     * Prefers a folder whose stack has stopped and left work running, even at another path than the manifest's, because
     * the folder may have been moved.
     */
    static Optional<StackDataFolder> of(BackupArchive archive) {
        List<StackDataFolder> named = Stream.ofNullable(archive.manifest().folder())
                .map(path -> new StackDataFolder(Path.of(path)))
                .filter(folder -> isSameStack(archive, folder))
                .toList();
        Stream<StackDataFolder> others = Stream.concat(
                        LocalWork.foldersInUse().stream().map(executor -> new StackDataFolder(executor.resolve(".."))),
                        Stream.of(StackDataFolder.inHome()))
                .filter(folder -> isSameStack(archive, folder));
        return Stream.concat(named.stream(), others)
                .filter(folder -> folder.running().isEmpty()
                        && !LocalWork.running(folder.executor()).isEmpty())
                .findFirst()
                .or(() -> named.stream().findFirst());
    }

    /** Compares secrets.key, which is different for every stack. */
    private static boolean isSameStack(BackupArchive archive, StackDataFolder folder) {
        Path file = folder.secretsKeyFile();
        try (var key = archive.bytes(Manifest.fileEntry(file.getFileName().toString()))) {
            return Arrays.equals(Files.readAllBytes(file), key.readAllBytes());
        } catch (IOException goneOrAnotherUsers) {
            return false;
        }
    }
}
