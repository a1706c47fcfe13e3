package dev.weft.stack.backup;

import dev.weft.executor.sandbox.PrivatePaths;
import java.nio.file.Path;
import java.util.List;

/** A backup, and the folders on either side of a restore, hold a stack's keys as its own folder does. */
final class PrivateCopies {
    private PrivateCopies() {}

    /** Has this user's executors leave the path out of their sandboxes, for as long as it exists. */
    static void hideFromJobs(Path path) {
        new PrivatePaths(List.of(path)).publish(path.toAbsolutePath(), System.getenv());
    }
}
