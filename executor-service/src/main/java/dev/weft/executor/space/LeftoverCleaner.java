package dev.weft.executor.space;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.space.Coreutils.Inode;
import dev.weft.executor.space.WatchedAttempt.DiskOveruse;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the disposable files of an ended attempt that filled a volume.
 *
 * @param holdsRoot tells which of the executor's root folders are on that volume
 * @param deadline after this the job's next attempt may be running, so its checkpoints are left alone
 */
record LeftoverCleaner(
        ExecutorFolders data,
        Predicate<Path> holdsRoot,
        String host,
        WatchedAttempt attempt,
        DiskOveruse overuse,
        Instant deadline) {
    private static final Logger LOG = LoggerFactory.getLogger(LeftoverCleaner.class);
    private static final List<Path> TEMPORARY_FOLDERS = List.of(Path.of("/tmp"), Path.of("/var/tmp"));

    /** Deleting stops once the free space is this many times the volume's reserve. */
    private static final int AMPLE_RESERVES = 3;

    /** Files whose times are further apart than this belong to different saves. */
    private static final Duration ONE_SAVE_GAP = Duration.ofSeconds(5);

    private record FoundFile(Path path, BasicFileAttributes attributes) {
        Instant changedAt() {
            return attributes.lastModifiedTime().toInstant();
        }
    }

    /** @param created the files that the attempt created and had open, wherever they are */
    void free(Map<Inode, Path> created, @Nullable SharedHome home) throws IOException {
        AttemptId id = attempt.id;
        Volume volume = overuse.volume();
        long half = overuse.writtenBytes() / 2;
        // Once this much is free, the files that filled the volume have been found.
        long regained = volume.freeBytes() + half;
        if (holdsRoot.test(data.scratchRoot())) {
            deleteScratch();
        }
        created.forEach(this::deleteIfTemporary);
        if (volume.freeBytes() < regained
                && holdsRoot.test(data.root())
                && data.log(host, id).toFile().length() >= half) {
            Coreutils.run(new ProcessBuilder(
                            "bash", data.supervisorScript().toString(), "trim", "-", Long.toString(Volume.MIB))
                    .directory(data.attempt(host, id).toFile()));
        }
        if (home != null && attempt.home != null && isShortOfSpace()) {
            deleteCreatedIn(attempt.home, home);
        }
        if (volume.freeBytes() < regained && overuse.bySaving()) {
            deleteUnfinishedSave();
        }
    }

    /** Deletes the workspace except for the request folder, whose time shows when the job last confirmed a save. */
    private void deleteScratch() throws IOException {
        try (Stream<Path> folders = Files.list(data.workspace(host, attempt.id))) {
            for (Path folder : folders.filter(any -> !any.equals(requests())).toList()) {
                try {
                    Coreutils.deleteFolder(folder);
                } catch (IOException failure) {
                    LOG.warn("Cannot free all that {} has left: {}", attempt.id, failure.toString());
                }
            }
        }
    }

    private void deleteCreatedIn(Path folder, SharedHome home) throws IOException {
        Map<Inode, Instant> creationTimes = Coreutils.creationTimes(folder, attempt.since);
        creationTimes
                .values()
                .removeIf(createdAt -> createdAt.isBefore(attempt.since) || !home.wasWrittenBy(attempt.id, createdAt));
        for (FoundFile file : filesIn(folder)) {
            deleteIfAmong(creationTimes.keySet(), file.path());
        }
    }

    /** Deletes checkpoint files newest first, and only those of the save that was cut off. */
    private void deleteUnfinishedSave() throws IOException {
        // A job confirms a save by deleting the request file, so files older than the request folder are part of a
        // complete save.
        Instant lastRequest = Files.getLastModifiedTime(requests()).toInstant();
        List<FoundFile> files = filesIn(data.checkpoints(attempt.id.jobId()));
        files.removeIf(file -> file.changedAt().isBefore(lastRequest));
        files.sort(Comparator.comparing(FoundFile::changedAt).reversed());
        Instant later = overuse.at();
        for (FoundFile file : files) {
            if (!isShortOfSpace()
                    || file.changedAt().plus(ONE_SAVE_GAP).isBefore(later)
                    || Instant.now().isAfter(deadline)) {
                return;
            }
            later = file.changedAt();
            delete(file.path(), file.attributes().fileKey());
        }
    }

    private Path requests() {
        return data.request(host, attempt.id).resolveSibling("");
    }

    private static List<FoundFile> filesIn(Path folder) throws IOException {
        List<FoundFile> files = new ArrayList<>();
        Files.walkFileTree(folder.toRealPath(), new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                if (attributes.isRegularFile()) {
                    files.add(new FoundFile(file, attributes));
                }
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException unreadable) {
                return FileVisitResult.CONTINUE;
            }
        });
        return files;
    }

    private void deleteIfTemporary(Inode inode, Path file) {
        if (TEMPORARY_FOLDERS.stream().anyMatch(file::startsWith)
                && Stream.of(data.root(), data.scratchRoot(), data.checkpointRoot())
                        .noneMatch(file::startsWith)) {
            deleteIfAmong(Set.of(inode), file);
        }
    }

    private static void deleteIfAmong(Set<Inode> inodes, Path file) {
        try {
            Map<String, Object> attributes = Files.readAttributes(file, "unix:dev,ino,fileKey", NOFOLLOW_LINKS);
            if (attributes.get("dev") instanceof Long device
                    && attributes.get("ino") instanceof Long number
                    && inodes.contains(new Inode(device, number))) {
                delete(file, requireNonNull(attributes.get("fileKey")));
            }
        } catch (IOException gone) {
            // The file is already gone.
        }
    }

    /**
     * Deletes the file only if the name still refers to it, so a job cannot redirect the deletion with a symbolic link.
     */
    private static void delete(Path file, Object fileKey) {
        try (DirectoryStream<Path> folder = Files.newDirectoryStream(file.resolveSibling(""))) {
            if (folder instanceof SecureDirectoryStream<Path> opened
                    && fileKey.equals(opened.getFileAttributeView(
                                    file.getFileName(), BasicFileAttributeView.class, NOFOLLOW_LINKS)
                            .readAttributes()
                            .fileKey())) {
                opened.deleteFile(file.getFileName());
            }
        } catch (IOException failure) {
            LOG.warn("Cannot delete {}: {}", file, failure.toString());
        }
    }

    private boolean isShortOfSpace() {
        return overuse.volume().freeBytes() < AMPLE_RESERVES * overuse.volume().reserveBytes();
    }
}
