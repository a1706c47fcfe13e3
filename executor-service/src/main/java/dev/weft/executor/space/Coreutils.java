package dev.weft.executor.space;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs coreutils and find for what Java cannot do: read a file's allocated blocks and creation time, and safely delete
 * a tree that a job may be changing.
 */
public final class Coreutils {
    /** Matches a device, inode, seconds and nanoseconds. An unknown time is printed as zero, and does not match. */
    private static final Pattern TIME_OF_FILE = Pattern.compile("(?m)^(\\d+) (\\d+) ([1-9]\\d*)[.,](\\d{9})");

    private Coreutils() {}

    /** Identifies a file independently of its name. */
    record Inode(long device, long number) {}

    /** @param createdAtSecond the creation time, or zero if the file system does not record it */
    record Allocation(long bytes, long createdAtSecond) {}

    /** A folder that is missing is left out. */
    static Map<Path, Long> sizesOfFolders(Collection<Path> folders) throws IOException {
        Map<Path, Long> sizes = new HashMap<>();
        records(List.of("du", "--summarize", "--one-file-system", "--block-size=1", "--null", "--"), folders)
                .map(line -> line.split("\t", 2))
                .forEach(fields -> sizes.put(Path.of(fields[1]), Long.parseLong(fields[0])));
        return sizes;
    }

    /** A file that is missing is left out. */
    static Map<Inode, Allocation> allocations(Collection<Path> files) throws IOException {
        Map<Inode, Allocation> found = new HashMap<>();
        records(List.of("stat", "--dereference", "--printf=%d %i %b %B %W\\0", "--"), files)
                .map(line -> Stream.of(line.split(" ", -1))
                        .mapToLong(field -> field.matches("\\d+") ? Long.parseUnsignedLong(field) : 0)
                        .toArray())
                .forEach(fields ->
                        found.put(new Inode(fields[0], fields[1]), new Allocation(fields[2] * fields[3], fields[4])));
        return found;
    }

    /**
     * Returns the creation time of each file below the folder that has changed since that time. If the file system does
     * not record it, the time of the last change is used.
     */
    static Map<Inode, Instant> creationTimes(Path folder, Instant since) throws IOException {
        String start = "@" + since.getEpochSecond();
        List<String> find = List.of("find", folder.toString(), "-xdev", "-type", "f", "-newerct", start);
        // Only find is safe from symbolic links that a job swaps in, so stat may only refine the times of files that
        // find listed.
        Map<Inode, Instant> creationTimes = times(find, "-printf", "%D %i %C@\\n");
        times(find, "-exec", "stat", "--printf=%d %i %.9W\\n", "--", "{}", "+").forEach(creationTimes::replace);
        return creationTimes;
    }

    /** Uses rm, which follows no symbolic link that a job swaps in meanwhile, and enters no mount. */
    public static void deleteFolder(Path folder) throws IOException {
        Process rm = new ProcessBuilder("rm", "-rf", "--one-file-system", "--", folder.toString())
                .redirectError(Redirect.DISCARD)
                .start();
        if (rm.onExit().join().exitValue() != 0) {
            throw new IOException("cannot delete all of " + folder);
        }
    }

    /**
     * Deletes the files below the folder whose mtime is {@code modified}, a whole second, and whose ctime is no later
     * than the mtime of {@code reference}. Like rm, find follows no symbolic link.
     */
    public static void deleteUnchanged(Path folder, Instant modified, Path reference) throws IOException {
        long second = modified.getEpochSecond();
        List<String> find = new ArrayList<>(List.of("find", folder.toString(), "-xdev", "-type", "f"));
        find.addAll(List.of("-newermt", "@" + (second - 1) + ".999999999", "!", "-newermt", "@" + second));
        find.addAll(List.of("!", "-cnewer", reference.toString(), "-delete"));
        var unused = run(new ProcessBuilder(find));
    }

    /** Returns the command's output, whatever its exit code. */
    static String run(ProcessBuilder command) throws IOException {
        try (InputStream output =
                command.redirectError(Redirect.DISCARD).start().getInputStream()) {
            return new String(output.readAllBytes(), UTF_8);
        }
    }

    private static Map<Inode, Instant> times(List<String> find, String... action) throws IOException {
        var command = new ProcessBuilder(
                Stream.concat(find.stream(), Stream.of(action)).toList());
        Map<Inode, Instant> times = new HashMap<>();
        for (Matcher line = TIME_OF_FILE.matcher(run(command)); line.find(); ) {
            times.put(
                    new Inode(Long.parseUnsignedLong(line.group(1)), Long.parseUnsignedLong(line.group(2))),
                    Instant.ofEpochSecond(Long.parseLong(line.group(3)), Long.parseLong(line.group(4))));
        }
        return times;
    }

    private static Stream<String> records(List<String> command, Collection<Path> paths) throws IOException {
        if (paths.isEmpty()) {
            return Stream.empty();
        }
        List<String> words = new ArrayList<>(command);
        paths.forEach(path -> words.add(path.toString()));
        return Stream.of(run(new ProcessBuilder(words)).split("\0", -1)).filter(line -> !line.isEmpty());
    }
}
