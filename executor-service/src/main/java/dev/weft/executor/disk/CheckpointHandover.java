package dev.weft.executor.disk;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.weft.executor.work.JobFolders.CheckpointMissingException;
import dev.weft.executor.work.JobUsers;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Lets a container that runs as the user {@code nobody} read the checkpoints that earlier attempts saved as the image's
 * user.
 */
final class CheckpointHandover {
    private static final int NOBODY = JobUsers.NOBODY.uid();

    private CheckpointHandover() {}

    static void toNobody(Path folder) throws IOException {
        List<Path> foreign = foreignEntries(folder);
        if (foreign.isEmpty() || (CurrentAccount.isRoot() && chown(folder))) {
            return;
        }
        refuseUnreadable(foreign);
    }

    /** Uses chown because it follows no symbolic link, even one that the job's other hosts create while it runs. */
    private static boolean chown(Path folder) throws IOException {
        return new ProcessBuilder("chown", "-hR", Integer.toString(NOBODY), folder.toString())
                        .redirectError(Redirect.DISCARD)
                        .start()
                        .onExit()
                        .join()
                        .exitValue()
                == 0;
    }

    private static void refuseUnreadable(List<Path> entries) throws IOException {
        for (Path entry : entries) {
            boolean isFolder = Files.isDirectory(entry, NOFOLLOW_LINKS);
            int needed = isFolder ? 0005 : 0004;
            if (((Integer) Files.getAttribute(entry, "unix:mode", NOFOLLOW_LINKS) & needed) != needed) {
                throw new CheckpointMissingException("the job runs as nobody, who cannot read its checkpoint " + entry
                        + ", and the executor cannot hand that over; an admin can open it with chmod -R a+rwX");
            } else if (isFolder) {
                refuseUnreadable(foreignEntries(entry));
            }
        }
    }

    private static List<Path> foreignEntries(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.filter(CheckpointHandover::isForeign).toList();
        } catch (NoSuchFileException replacedByAnotherHost) {
            return List.of();
        }
    }

    /**
     * Whether the entry belongs to another user than {@code nobody}. If the engine maps user ids, {@code nobody} has a
     * higher uid on the host, and the container's root has the executor's.
     */
    private static boolean isForeign(Path entry) {
        try {
            int owner = (Integer) Files.getAttribute(entry, "unix:uid", NOFOLLOW_LINKS);
            return owner != NOBODY && (owner < NOBODY || owner == CurrentAccount.uid());
        } catch (IOException gone) {
            return false;
        }
    }
}
