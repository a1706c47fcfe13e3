package dev.weft.stack.backup;

import dev.weft.executor.sandbox.PrivatePaths;
import java.nio.file.Path;
import java.util.List;

/** Hides other copies of a stack's keys from jobs: a backup file, and the old and new folders of a restore. */
final class PrivateCopies {
    private PrivateCopies() {}

    /** Makes this user's executors leave the path out of their sandboxes, for as long as it exists. */
    static void hideFromJobs(Path path) {
        new PrivatePaths(List.of(path)).publish(path.toAbsolutePath(), System.getenv());
    }
}
