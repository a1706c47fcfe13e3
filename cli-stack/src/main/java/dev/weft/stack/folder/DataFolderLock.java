package dev.weft.stack.folder;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.weft.client.console.CommandException;
import dev.weft.client.local.PrivateFiles;
import dev.weft.client.local.ProcessId;
import dev.weft.client.local.StackDataFolder;
import java.io.IOException;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * An exclusive lock on a data folder. It is a POSIX record lock, so it is released however this process ends, and no
 * job or database that the process started inherits it.
 */
public final class DataFolderLock implements AutoCloseable {
    private static final String FORMAT = "1";

    /** What a new folder may hold: a volume's lost+found, a crashed start's draft, this command's redirected output. */
    private static final Pattern ALLOWED_IN_NEW_FOLDER =
            Pattern.compile("lost\\+found|" + Pattern.quote(PrivateFiles.DRAFT_PREFIX) + ".*|.*\\.(log|out|err|pid)");

    private final StackDataFolder folder;
    private final FileChannel lock;

    private DataFolderLock(StackDataFolder folder, FileChannel lock) {
        this.folder = folder;
        this.lock = lock;
    }

    /**
     * Locks the folder, and first makes it a data folder if it is missing or empty. An unusable one is left untouched.
     */
    public static DataFolderLock acquire(StackDataFolder folder) {
        try {
            refuseUnusable(folder);
            DataFolderPermissions.createFolder(folder);
            if (!folder.isInitialized()) {
                Files.setPosixFilePermissions(folder.path(), PosixFilePermissions.fromString("rwx------"));
                PrivateFiles.write(folder.formatFile(), FORMAT + "\n");
            }
            DataFolderLock lock = lock(folder);
            DataFolderPermissions.apply(folder);
            return lock;
        } catch (IOException failure) {
            throw CommandException.badInput("cannot use " + folder + " as the data folder: " + reason(failure));
        }
    }

    /** Tells other commands that this process serves the folder at {@code url}. */
    public void recordRunning(URI url) throws IOException {
        folder.recordRunning(new StackDataFolder.Running(url, ProcessId.current()));
    }

    @Override
    public void close() throws IOException {
        try (lock) {
            Files.deleteIfExists(folder.runningFile());
        }
    }

    private static void refuseUnusable(StackDataFolder folder) throws IOException {
        if (!Files.exists(folder.path())) {
            return;
        }
        if (!Files.isDirectory(folder.path())) {
            throw new IOException("it is a file");
        }
        if (!Files.isWritable(folder.path())) {
            throw new AccessDeniedException(folder.toString());
        }
        Optional<String> entry = firstEntry(folder);
        if (folder.isInitialized()) {
            refuseOtherFormatOrOwner(folder);
        } else if (entry.isPresent()) {
            throw new IOException(
                    "it holds files that are not Weft's, such as '" + entry.get() + "'; name a new or empty folder");
        }
    }

    private static void refuseOtherFormatOrOwner(StackDataFolder folder) throws IOException {
        if (!Files.readString(folder.formatFile()).strip().equals(FORMAT)) {
            throw new IOException("another version of Weft wrote it, and this one reads only format " + FORMAT);
        }
        // Root could write here, but would leave files that the folder's owner cannot.
        var owner = Files.getOwner(folder.formatFile());
        if (!owner.equals(Files.getOwner(Path.of("/proc/self")))) {
            throw new IOException("it belongs to the user " + owner.getName());
        }
    }

    private static Optional<String> firstEntry(StackDataFolder folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder.path())) {
            return entries.map(entry -> entry.getFileName().toString())
                    .filter(ALLOWED_IN_NEW_FOLDER.asMatchPredicate().negate())
                    .findFirst();
        }
    }

    private static DataFolderLock lock(StackDataFolder folder) throws IOException {
        FileChannel channel = FileChannel.open(folder.lockFile(), CREATE, WRITE);
        if (channel.tryLock() != null) {
            return new DataFolderLock(folder, channel);
        }
        channel.close();
        throw CommandException.badInput(folder.running()
                .map(stack -> (folder.belongsToJoinedHost()
                                ? "an executor is already running on %s, for %s (pid %d): stop it, or choose another --name"
                                : "a stack is already running on %s, at %s (pid %d): stop it, or choose another --data")
                        .formatted(folder, stack.url(), stack.process().pid()))
                .orElse("the data folder " + folder + " is already in use by another weft command"));
    }

    private static String reason(IOException failure) {
        if (failure instanceof AccessDeniedException) {
            return "it is not writable by this user";
        }
        if (failure instanceof FileSystemException refused) {
            return refused.getReason() != null ? refused.getReason() : "no folder can be made at " + refused.getFile();
        }
        return String.valueOf(failure.getMessage());
    }
}
