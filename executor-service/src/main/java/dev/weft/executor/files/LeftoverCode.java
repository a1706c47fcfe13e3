package dev.weft.executor.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.disk.JournalFile;
import dev.weft.executor.space.Coreutils;
import dev.weft.executor.work.Journal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the files of ended attempts that are still as their bundle had them. A file that the job wrote, renamed, linked
 * or copied has a later ctime than the record of the unpacking, and stays.
 */
public final class LeftoverCode {

    private static final String NOTE = "WEFT-CODE-REMOVED.txt";

    private static final Logger LOG = LoggerFactory.getLogger(LeftoverCode.class);
    private static final String RECORD = "bundle.unpacked";
    private static final Duration TICK = Duration.ofMillis(2);

    private final ExecutorFolders data;

    /** @param stamp the mtime that each file was given */
    private record Copy(Path folder, Instant unpackedAt, Instant stamp, long bytes) {}

    public LeftoverCode(ExecutorFolders data) {
        this.data = data;
    }

    /** Returns once the file system's coarse clock has moved on, so that any change by the job is later than the record. */
    static void record(Path folder, Instant stamp, long bytes) throws IOException {
        FileTime recorded = Files.getLastModifiedTime(
                Files.writeString(folder.resolveSibling(RECORD), stamp.getEpochSecond() + " " + bytes));
        Path probe = folder.resolveSibling("bundle.clock");
        while (Files.getLastModifiedTime(Files.writeString(probe, "?")).equals(recorded)) {
            LockSupport.parkNanos(TICK.toNanos());
        }
        Files.delete(probe);
    }

    /** Leaves the code of the latest ended attempts, up to this size. */
    public synchronized void trimTo(long keptBytes) {
        List<Copy> copies = new ArrayList<>();
        try {
            data.journalledHosts().forEach(host -> addEnded(host, copies));
        } catch (RuntimeException failure) {
            LOG.warn("Cannot list the code of ended attempts: {}", failure.toString());
        }
        copies.sort(Comparator.comparing(Copy::unpackedAt).reversed());
        long total = 0;
        for (Copy copy : copies) {
            total += copy.bytes();
            if (total > keptBytes) {
                remove(copy);
            }
        }
    }

    private void addEnded(String host, List<Copy> copies) {
        var journal = new JournalFile(data, host);
        // An attempt is journalled before it has a folder, so in this order a new one cannot pass for ended.
        List<AttemptId> known = journal.archivedIds();
        Set<AttemptId> unended = journal.read().entries().stream()
                .filter(entry -> entry.end() == null)
                .map(Journal.Entry::id)
                .collect(Collectors.toSet());
        for (AttemptId id : known) {
            Path folder = data.scratch(host, id);
            Path record = folder.resolveSibling(RECORD);
            if (unended.contains(id) || !Files.isRegularFile(record, NOFOLLOW_LINKS)) {
                continue;
            }
            try {
                String[] fields = Files.readString(record).split(" ", -1);
                copies.add(new Copy(
                        folder,
                        Files.getLastModifiedTime(record).toInstant(),
                        Instant.ofEpochSecond(Long.parseLong(fields[0])),
                        Long.parseLong(fields[1])));
            } catch (IOException | RuntimeException damaged) {
                LOG.debug("Cannot read {}: {}", record, damaged.toString());
            }
        }
    }

    private static void remove(Copy copy) {
        Path record = copy.folder().resolveSibling(RECORD);
        try {
            Coreutils.deleteUnchanged(copy.folder(), copy.stamp(), record);
            Files.delete(record);
            // The note is made outside the job's folder, where no link of the job's can redirect a write.
            Path note = Files.writeString(copy.folder().resolveSibling(NOTE), """
                    To save disk space, Weft has deleted the uploaded files that this job left unchanged.
                    All that the job wrote or changed is still here.
                    """);
            Files.setPosixFilePermissions(note, PosixFilePermissions.fromString("rw-r--r--"));
            Files.move(note, copy.folder().resolve(NOTE));
        } catch (IOException failure) {
            LOG.warn("Cannot clear the uploaded code from {}: {}", copy.folder(), failure.toString());
        }
    }
}
