package dev.weft.executor.disk;

import dev.weft.contracts.bus.AttemptId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The paths of an executor's files. Every name is validated before it becomes part of a path.
 *
 * @param scratchRoot holds what jobs write on this machine
 * @param checkpointRoot may be storage that several machines share
 */
public record ExecutorFolders(Path root, Path scratchRoot, Path checkpointRoot) {
    private static final Pattern SAFE_NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,199}");
    private static final Pattern ATTEMPT_NAME = Pattern.compile("(" + SAFE_NAME + ")\\.(\\d{1,9})");

    public ExecutorFolders {
        root = root.toAbsolutePath().normalize();
        scratchRoot = root.resolve(scratchRoot).normalize();
        checkpointRoot = root.resolve(checkpointRoot).normalize();
    }

    public ExecutorFolders(Path root) {
        this(root, Path.of("scratch"), Path.of("checkpoints"));
    }

    public static boolean isSafe(String name) {
        return SAFE_NAME.matcher(name).matches();
    }

    public static boolean isSafe(AttemptId id) {
        return isSafe(id.jobId()) && id.number() > 0;
    }

    public Path journal(String host) {
        return host(host).resolve("journal.json");
    }

    public Path attempt(String host, AttemptId id) {
        return attempts(host).resolve(name(id));
    }

    public Path attempts(String host) {
        return host(host).resolve("attempts");
    }

    /** Parses the attempt's id from the name of its folder. */
    public static Optional<AttemptId> attemptIn(Path folder) {
        Matcher name = ATTEMPT_NAME.matcher(folder.getFileName().toString());
        return name.matches()
                ? Optional.of(new AttemptId(name.group(1), Integer.parseInt(name.group(2))))
                : Optional.empty();
    }

    /** An empty file which records that the attempt's folder was deleted when its retention ran out. */
    public Path tombstone(String host, AttemptId id) {
        return tombstones(host).resolve(name(id));
    }

    public Path tombstones(String host) {
        return host(host).resolve("deleted");
    }

    public Path log(String host, AttemptId id) {
        return attempt(host, id).resolve("output.log");
    }

    /** Holds the attempt's scratch and request folders. */
    public Path workspace(String host, AttemptId id) {
        return scratchRoot.resolve(checked(host)).resolve(name(id));
    }

    public Path scratch(String host, AttemptId id) {
        return workspace(host, id).resolve("work");
    }

    /** A restricted job's TMPDIR. */
    public Path temporary(String host, AttemptId id) {
        return workspace(host, id).resolve("tmp");
    }

    /** The name starts with a dot so that it cannot clash with a host's folder. */
    public Path homes() {
        return scratchRoot.resolve(".homes");
    }

    /** The HOME that a user's restricted jobs share. */
    public Path home(String user) {
        return homes().resolve(
                        isSafe(user) ? user : "_" + UUID.nameUUIDFromBytes(user.getBytes(StandardCharsets.UTF_8)));
    }

    public Path request(String host, AttemptId id) {
        return workspace(host, id).resolve("requests/checkpoint");
    }

    /** Holds the job's checkpoints, and the {@link CheckpointMarkers} that its hosts leave for each other. */
    public Path jobStorage(String jobId) {
        return checkpointRoot.resolve(checked(jobId));
    }

    public Path checkpoints(String jobId) {
        return jobStorage(jobId).resolve("files");
    }

    public Path supervisorScript() {
        return root.resolve("supervise.sh");
    }

    /** Every host that has a journal here, whether or not the present settings still name it. */
    public List<String> journalledHosts() {
        try (Stream<Path> hosts = Files.list(root.resolve("hosts"))) {
            return hosts.map(host -> host.getFileName().toString())
                    .filter(host -> isSafe(host) && Files.exists(journal(host)))
                    .toList();
        } catch (NoSuchFileException neverUsed) {
            return List.of();
        } catch (IOException failure) {
            throw new UncheckedIOException("cannot list the hosts in " + root, failure);
        }
    }

    private Path host(String host) {
        return root.resolve("hosts").resolve(checked(host));
    }

    private static String name(AttemptId id) {
        return checked(id.jobId()) + "." + id.number();
    }

    private static String checked(String name) {
        if (!isSafe(name)) {
            throw new IllegalArgumentException(
                    "\"" + name + "\" is not a valid name: use letters, digits, '.', '_' and '-'");
        }
        return name;
    }
}
