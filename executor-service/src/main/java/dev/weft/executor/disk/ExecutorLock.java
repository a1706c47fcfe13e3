package dev.weft.executor.disk;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;

/** Closes a data folder to other users, and locks it so that only one executor uses it. */
public final class ExecutorLock implements AutoCloseable {
    /**
     * The folders that this JVM has locked. It must not open a lock file twice, because closing any channel to a file
     * releases the whole process's lock on it.
     */
    private static final Set<Path> HELD = Collections.synchronizedSet(new HashSet<>());

    private final Path root;
    private final FileChannel channel;

    private ExecutorLock(Path root, FileChannel channel) {
        this.root = root;
        this.channel = channel;
    }

    public static ExecutorLock take(ExecutorFolders data) throws IOException {
        Path root = Files.createDirectories(data.root()).toRealPath();
        Path hosts = Files.createDirectories(root.resolve("hosts"));
        Files.setPosixFilePermissions(hosts, PosixFilePermissions.fromString("rwx------"));
        // A root executor runs jobs as other users, who must be able to traverse this folder to reach their own.
        Files.setPosixFilePermissions(
                root, PosixFilePermissions.fromString(CurrentAccount.isRoot() ? "rwx--x--x" : "rwx------"));
        synchronized (HELD) {
            if (!HELD.contains(root)) {
                FileChannel channel =
                        FileChannel.open(root.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                // Anyone who could read the file could also hold a lock on it, and so keep the executor from starting.
                Files.setPosixFilePermissions(root.resolve("lock"), PosixFilePermissions.fromString("rw-------"));
                if (channel.tryLock() != null) {
                    HELD.add(root);
                    return new ExecutorLock(root, channel);
                }
                channel.close();
            }
        }
        throw new IllegalStateException("another executor is using the data folder " + root);
    }

    @Override
    public void close() throws IOException {
        channel.close();
        HELD.remove(root);
    }
}
