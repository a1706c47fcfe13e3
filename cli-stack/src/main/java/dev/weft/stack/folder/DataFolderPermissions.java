package dev.weft.stack.folder;

import dev.weft.client.local.DataFolder;
import dev.weft.executor.disk.Account;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/** Root runs jobs as other users, who must pass through its data folder to their own folders and reach nothing else. */
final class DataFolderPermissions {
    private static final Set<PosixFilePermission> OWNER = PosixFilePermissions.fromString("rwx------");
    private static final Set<PosixFilePermission> PASSABLE = PosixFilePermissions.fromString("rwx--x--x");

    private DataFolderPermissions() {}

    /** Makes the folder, and those above it that are missing. */
    static void create(DataFolder folder) throws IOException {
        if (!Files.isDirectory(folder.path())) {
            Files.createDirectories(
                    folder.path(), PosixFilePermissions.asFileAttribute(Account.isRoot() ? PASSABLE : OWNER));
        }
    }

    /** Weft makes its own files private. One that an editor or a restore has left open is closed first. */
    static void open(DataFolder folder) throws IOException {
        if (!Account.isRoot()) {
            Files.setPosixFilePermissions(folder.path(), OWNER);
            return;
        }
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder.path())) {
            for (Path entry : entries) {
                if (!entry.equals(folder.executor()) && !Files.isSymbolicLink(entry)) {
                    Set<PosixFilePermission> mode = Files.getPosixFilePermissions(entry, LinkOption.NOFOLLOW_LINKS);
                    if (mode.retainAll(OWNER)) {
                        Files.setPosixFilePermissions(entry, mode);
                    }
                }
            }
        }
        Files.setPosixFilePermissions(folder.path(), PASSABLE);
    }
}
