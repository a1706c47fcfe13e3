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

/** Gives a container that runs as nobody what its earlier attempts saved as the image's user. */
final class CheckpointHandover {
    private static final int NOBODY = JobUsers.NOBODY.uid();

    private CheckpointHandover() {}

    static void toNobody(Path folder) throws IOException {
        List<Path> foreign = foreignEntries(folder);
        if (foreign.isEmpty() || (Account.isRoot() && chown(folder))) {
            return;
        }
        refuseUnreadable(foreign);
    }

    /** The program follows no link, even one that the job's other hosts put in its way. */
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

    /** Under an engine that maps users, nobody has a higher uid on the host, and root has the executor's. */
    private static boolean isForeign(Path entry) {
        try {
            int owner = (Integer) Files.getAttribute(entry, "unix:uid", NOFOLLOW_LINKS);
            return owner != NOBODY && (owner < NOBODY || owner == Account.uid());
        } catch (IOException gone) {
            return false;
        }
    }
}
