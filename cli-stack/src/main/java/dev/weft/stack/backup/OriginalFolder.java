package dev.weft.stack.backup;

import dev.weft.client.local.DataFolder;
import dev.weft.executor.LocalWork;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The folder that a backup was taken of. Where it is still on this machine, it knows some of what has happened since. */
final class OriginalFolder {
    private OriginalFolder() {}

    /** One whose stack has stopped and left work running comes first, since it may have been moved. */
    static Optional<DataFolder> of(BackupArchive archive) {
        List<DataFolder> named = Stream.ofNullable(archive.manifest().folder())
                .map(path -> new DataFolder(Path.of(path)))
                .filter(folder -> isOf(archive, folder))
                .toList();
        Stream<DataFolder> others = Stream.concat(
                        LocalWork.foldersInUse().stream().map(executor -> new DataFolder(executor.resolve(".."))),
                        Stream.of(DataFolder.inHome()))
                .filter(folder -> isOf(archive, folder));
        return Stream.concat(named.stream(), others)
                .filter(folder -> folder.running().isEmpty()
                        && !LocalWork.running(folder.executor()).isEmpty())
                .findFirst()
                .or(() -> named.stream().findFirst());
    }

    /** The secrets' key tells the backup's stack from any other. */
    private static boolean isOf(BackupArchive archive, DataFolder folder) {
        Path file = folder.secretsKeyFile();
        try (var key = archive.bytes(Manifest.fileEntry(file.getFileName().toString()))) {
            return Arrays.equals(Files.readAllBytes(file), key.readAllBytes());
        } catch (IOException goneOrAnotherUsers) {
            return false;
        }
    }
}
