package dev.weft.executor.disk;

import dev.weft.executor.work.JobFolders.PeerSignal;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Empty files beside a job's checkpoints, named {@code MARK.ATTEMPT.HOSTS.RANK}, through which the job's hosts tell
 * each other that they have saved or succeeded.
 */
public record CheckpointMarkers(Path jobStorage) {
    private static final String USED = "used";
    private static final Pattern FIRST_SUCCESS = Pattern.compile("succeeded\\.(\\d{1,9})\\.(\\d{1,9})\\.0");

    void leave(PeerSignal mark, int attempt, int hosts, int rank) throws IOException {
        try {
            Files.createFile(jobStorage.resolve(name(mark, attempt, hosts, rank)));
        } catch (FileAlreadyExistsException leftBefore) {
            // The marker is already there, which is all that is needed.
        }
    }

    boolean leftByAll(PeerSignal mark, int attempt, int hosts) throws IOException {
        Set<String> names = names();
        return IntStream.range(0, hosts).allMatch(rank -> names.contains(name(mark, attempt, hosts, rank)));
    }

    /** Whether an attempt succeeded on all of its hosts. After any other end the allocator may start the job again. */
    public boolean jobSucceeded() throws IOException {
        for (String name : names()) {
            Matcher first = FIRST_SUCCESS.matcher(name);
            if (first.matches()
                    && leftByAll(
                            PeerSignal.SUCCEEDED, Integer.parseInt(first.group(1)), Integer.parseInt(first.group(2)))) {
                return true;
            }
        }
        return false;
    }

    /** Records that an attempt of the job is using the storage, which delays its deletion. */
    public void use(Instant now) throws IOException {
        Files.setLastModifiedTime(Files.write(jobStorage.resolve(USED), new byte[0]), FileTime.from(now));
    }

    /** False for a folder that no job has used, since shared storage may also hold folders that are not Weft's. */
    public boolean unusedSince(Instant time) throws IOException {
        Path used = jobStorage.resolve(USED);
        return Files.exists(used) && Files.getLastModifiedTime(used).toInstant().isBefore(time);
    }

    /** Lists the folder and does not look up each name, because NFS caches for a while that a name was missing. */
    private Set<String> names() throws IOException {
        try (Stream<Path> files = Files.list(jobStorage)) {
            return files.map(file -> file.getFileName().toString()).collect(Collectors.toSet());
        }
    }

    private static String name(PeerSignal mark, int attempt, int hosts, int rank) {
        return mark.name().toLowerCase(Locale.ROOT) + "." + attempt + "." + hosts + "." + rank;
    }
}
