package dev.weft.stack.up;

import dev.weft.client.local.PrivateFiles;
import dev.weft.client.local.StackDataFolder;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.LocalWork;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;

/**
 * Gives a restored stack the executor's folder of the stack that was backed up. Jobs that still run write to that
 * folder, so it is used in place. It is copied at the first start that finds no job running there.
 */
final class InheritedExecutorFolder {
    private InheritedExecutorFolder() {}

    static void takeOver(StackDataFolder folder, PrintWriter out) throws IOException {
        Path link = folder.inheritedExecutor();
        if (!Files.exists(link, LinkOption.NOFOLLOW_LINKS)) {
            return;
        }
        Path old = folder.executor();
        if (!old.equals(folder.ownExecutor())) {
            List<AttemptId> running = LocalWork.running(old);
            if (!running.isEmpty()) {
                out.println("Taking over " + StackMessages.count(running) + " from " + old
                        + ". Keep that folder until a later start has copied it.");
                return;
            }
            out.println("Copying the logs and checkpoints in " + old + " ...");
            if (!copy(old, folder)) {
                out.println("They cannot be copied, and are used where they are. Keep that folder.");
                return;
            }
        }
        Files.delete(link);
    }

    /** Uses cp, because it keeps owners, times and sparse log files. */
    private static boolean copy(Path old, StackDataFolder folder) throws IOException {
        Path draft = folder.path().resolve(PrivateFiles.DRAFT_PREFIX + "executor");
        PrivateFiles.delete(draft);
        Process cp = new ProcessBuilder("cp", "-a", "--reflink=auto", "--", old.toString(), draft.toString())
                .inheritIO()
                .start();
        if (cp.onExit().join().exitValue() != 0) {
            PrivateFiles.delete(draft);
            return false;
        }
        PrivateFiles.publish(draft, folder.ownExecutor());
        return true;
    }
}
