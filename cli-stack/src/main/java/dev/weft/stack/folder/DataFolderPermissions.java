package dev.weft.stack.folder;

import dev.weft.client.local.StackDataFolder;
import dev.weft.executor.disk.CurrentAccount;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/**
 * Keeps a data folder private. A stack run by root starts jobs as other users, so those may traverse its folder to
 * reach their own working folders, but can read nothing else in it.
 */
final class DataFolderPermissions {
    private static final Set<PosixFilePermission> OWNER_ONLY = PosixFilePermissions.fromString("rwx------");
    private static final Set<PosixFilePermission> TRAVERSABLE = PosixFilePermissions.fromString("rwx--x--x");

    private DataFolderPermissions() {}

    /** Makes the folder, and those above it that are missing. */
    static void createFolder(StackDataFolder folder) throws IOException {
        if (!Files.isDirectory(folder.path())) {
            Files.createDirectories(
                    folder.path(),
                    PosixFilePermissions.asFileAttribute(CurrentAccount.isRoot() ? TRAVERSABLE : OWNER_ONLY));
        }
    }

    /**
     * Sets the folder's mode. Before root makes it traversable, it makes private every entry that an editor or a
     * restore has left readable by others.
     */
    static void apply(StackDataFolder folder) throws IOException {
        if (!CurrentAccount.isRoot()) {
            Files.setPosixFilePermissions(folder.path(), OWNER_ONLY);
            return;
        }
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder.path())) {
            for (Path entry : entries) {
                if (!entry.equals(folder.executor()) && !Files.isSymbolicLink(entry)) {
                    Set<PosixFilePermission> mode = Files.getPosixFilePermissions(entry, LinkOption.NOFOLLOW_LINKS);
                    if (mode.retainAll(OWNER_ONLY)) {
                        Files.setPosixFilePermissions(entry, mode);
                    }
                }
            }
        }
        Files.setPosixFilePermissions(folder.path(), TRAVERSABLE);
    }
}
