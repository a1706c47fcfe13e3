package dev.weft.executor.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads file metadata leniently: a file that is missing, not permitted or deleted meanwhile gives an empty result. */
final class FileLookups {
    private FileLookups() {}

    /** A file's owner, type and permissions. */
    record Attributes(int uid, int gid, int mode) {
        private static final int TYPE = 0170000;

        boolean isFolder() {
            return (mode & TYPE) == 0040000;
        }

        boolean isLink() {
            return (mode & TYPE) == 0120000;
        }

        boolean isSocket() {
            return (mode & TYPE) == 0140000;
        }

        boolean anyoneMayWrite() {
            return (mode & 0002) != 0;
        }

        boolean mayBeEnteredBy(int user, List<Integer> groups) {
            return (mode & (uid == user ? 0100 : groups.contains(gid) ? 0010 : 0001)) != 0;
        }
    }

    static Optional<Attributes> attributes(Path path) {
        try {
            Map<String, Object> read = Files.readAttributes(path, "unix:uid,gid,mode", LinkOption.NOFOLLOW_LINKS);
            return Optional.of(new Attributes(
                    (Integer) read.getOrDefault("uid", -1), (Integer) read.getOrDefault("gid", -1), (Integer)
                            read.getOrDefault("mode", 0)));
        } catch (IOException unreachable) {
            return Optional.empty();
        }
    }

    static Stream<Path> real(Path path) {
        try {
            return Stream.of(path.toRealPath());
        } catch (IOException unreachable) {
            return Stream.empty();
        }
    }

    static List<Path> entries(Path folder) {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted().toList();
        } catch (IOException | UncheckedIOException unreachable) {
            return List.of();
        }
    }

    static List<String> lines(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8).lines().toList();
        } catch (IOException unreachable) {
            return List.of();
        }
    }

    static boolean isBelowAny(Path path, Set<Path> folders) {
        Path parent = path.getParent();
        return parent != null && isWithinAny(parent, folders);
    }

    static boolean isWithinAny(Path path, Set<Path> folders) {
        return folders.contains(path) || isBelowAny(path, folders);
    }
}
