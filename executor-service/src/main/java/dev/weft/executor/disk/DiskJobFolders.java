package dev.weft.executor.disk;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.CheckpointFiles;
import dev.weft.contracts.bus.CheckpointFiles.Presence;
import dev.weft.contracts.bus.CheckpointStorage;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.executor.work.JobFolders;
import dev.weft.executor.work.JobUsers;
import dev.weft.executor.work.LaunchPlan.Places;
import dev.weft.executor.work.SecretSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The scratch, checkpoint and request folders of one host's jobs. Each is inside a parent folder that Weft owns, so
 * that a job cannot replace it with a symbolic link.
 */
public final class DiskJobFolders implements JobFolders {
    private static final Logger LOG = LoggerFactory.getLogger(DiskJobFolders.class);

    private final ExecutorFolders data;
    private final CheckpointStore store;
    private final String host;

    public DiskJobFolders(ExecutorFolders data, CheckpointStore store, String host) {
        this.data = data;
        this.store = store;
        this.host = host;
    }

    @Override
    public Places prepare(Assignment assignment, SecretSource.Values secrets) throws IOException {
        AttemptId id = assignment.id();
        Places places = new Places(data.scratch(host, id), data.checkpoints(id.jobId()), data.request(host, id));
        String storage = store.call(List.of("open", host, id), () -> openCheckpoints(assignment));
        SecretFingerprints.of(secrets.env().values()).writeTo(Files.createDirectories(data.attempt(host, id)));
        Files.writeString(storageIdFile(id), storage);
        for (Path folder : List.of(places.scratch(), parent(places.request()))) {
            open(folder, assignment);
        }
        return places;
    }

    /**
     * Checks that the checkpoint is here, and returns the storage's id. The allocator's own check relies on reports,
     * which may be out of date.
     */
    private String openCheckpoints(Assignment assignment) throws IOException {
        String storage = store.readId();
        Path folder = data.checkpoints(assignment.id().jobId());
        CheckpointFiles earlier = assignment.resumes();
        if (earlier != null && earlier.storage() != null && !storage.equals(earlier.storage())) {
            throw new CheckpointMissingException(
                    data.checkpointRoot() + " is not the folder that the job saved to; is its storage mounted?");
        } else if (earlier != null && earlier.presence() == Presence.SOME && presenceIn(folder) != Presence.SOME) {
            throw new CheckpointMissingException(
                    "the job's checkpoint is gone from " + folder + "; to start from nothing, submit the job again");
        }
        open(folder, assignment);
        if (assignment.spec().launch().image() != null && JobUsers.NOBODY.equals(JobUsers.inContainer(assignment))) {
            CheckpointHandover.toNobody(folder);
        }
        markers(assignment).use(Instant.now());
        return storage;
    }

    @Override
    public CheckpointStorage storage() {
        return store.lastKnown();
    }

    /**
     * If different storage has been mounted at the path since the launch, an empty folder does not prove that the job
     * saved nothing.
     */
    @Override
    public CheckpointFiles filesOf(Assignment assignment) {
        AttemptId id = assignment.id();
        String atLaunch = storageAtLaunch(id);
        var unknown = new CheckpointFiles(atLaunch, Presence.UNKNOWN);
        try {
            CheckpointFiles now = store.call(
                    List.of("look", host, id),
                    () -> new CheckpointFiles(store.readId(), presenceIn(data.checkpoints(id.jobId()))));
            return atLaunch == null || atLaunch.equals(now.storage()) || now.presence() == Presence.SOME
                    ? now
                    : unknown;
        } catch (IOException | IllegalArgumentException unreadable) {
            return unknown;
        }
    }

    private @Nullable String storageAtLaunch(AttemptId id) {
        try {
            String storage = Files.readString(storageIdFile(id));
            return storage.isEmpty() ? null : storage;
        } catch (IOException | IllegalArgumentException neverPrepared) {
            return null;
        }
    }

    private Path storageIdFile(AttemptId id) {
        return data.attempt(host, id).resolve("checkpoint-storage");
    }

    private static Presence presenceIn(Path folder) {
        try (Stream<Path> files = Files.list(folder)) {
            return files.findAny().isPresent() ? Presence.SOME : Presence.NONE;
        } catch (IOException | UncheckedIOException unreadable) {
            return Presence.UNKNOWN;
        }
    }

    @Override
    public boolean request(AttemptId id) {
        try {
            Files.createFile(data.request(host, id));
            return true;
        } catch (FileAlreadyExistsException stillOpen) {
            return true;
        } catch (IOException failure) {
            LOG.warn("Cannot ask job {} to save: {}", id.jobId(), failure.toString());
            return false;
        }
    }

    /**
     * The job answers by deleting the request. That is the last change to the folder, so the folder's modification time
     * is the time of the answer.
     */
    @Override
    public Optional<Instant> answeredAt(AttemptId id) {
        Path request = data.request(host, id);
        try {
            return Files.notExists(request, LinkOption.NOFOLLOW_LINKS)
                    ? Optional.of(Files.getLastModifiedTime(parent(request)).toInstant())
                    : Optional.empty();
        } catch (IOException folderGone) {
            return Optional.empty();
        }
    }

    @Override
    public void mark(Assignment assignment, PeerSignal mark) {
        List<String> hosts = assignment.hosts();
        try {
            store.call(List.of("leave", host, assignment.id(), mark), () -> {
                markers(assignment).leave(mark, assignment.id().number(), hosts.size(), hosts.indexOf(host));
                return mark;
            });
        } catch (IOException failure) {
            LOG.debug("Cannot leave a mark for job {}: {}", assignment.id().jobId(), failure.toString());
        }
    }

    @Override
    public boolean markedByAll(Assignment assignment, PeerSignal mark) {
        int hosts = assignment.hosts().size();
        try {
            return hosts == 1
                    || store.call(
                            List.of("count", host, assignment.id(), mark),
                            () -> markers(assignment)
                                    .leftByAll(mark, assignment.id().number(), hosts));
        } catch (IOException unreadable) {
            return false;
        }
    }

    private CheckpointMarkers markers(Assignment assignment) {
        return new CheckpointMarkers(data.jobStorage(assignment.id().jobId()));
    }

    private static void open(Path folder, Assignment assignment) throws IOException {
        Files.createDirectories(folder);
        RunAs user = assignment.runAs();
        if (assignment.spec().launch().image() != null) {
            // The container's uid is not known here, so anyone may write. The closed parent keeps other users out, and
            // the container enters through a mount.
            permit(parent(folder), "rwx------");
            permit(folder, "rwxrwxrwx");
            return;
        }
        permit(parent(folder), "rwx--x--x");
        if (!Files.getAttribute(folder, "unix:uid").equals(user == null ? -1 : user.uid())) {
            permit(folder, "rwx------");
            if (user != null && CurrentAccount.isRoot()) {
                Files.setAttribute(folder, "unix:uid", user.uid());
            }
        }
    }

    private static void permit(Path folder, String permissions) throws IOException {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString(permissions));
    }

    private static Path parent(Path path) {
        return requireNonNull(path.getParent());
    }
}
