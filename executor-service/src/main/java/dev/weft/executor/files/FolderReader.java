package dev.weft.executor.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.files.JobFile;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.executor.disk.CurrentAccount;
import dev.weft.executor.process.JobIdentity;
import dev.weft.executor.work.JobUsers;
import dev.weft.platform.web.ApiException;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.http.HttpStatus;

/**
 * Reads one folder of a job through read.sh, which runs as the job's user, so the kernel decides what may be read.
 *
 * @param root a real path
 * @param isScratch whether the job enters the folder through a mount, so that it needs no right to the folders above
 * @param isHidden whether the job's sandbox hides a real path
 */
record FolderReader(Path root, boolean isScratch, @Nullable RunAs user, Predicate<Path> isHidden) {

    private static final int PAGE_ENTRIES = 500;

    /** As many as Linux follows. */
    private static final int MAX_LINKS = 40;

    private static final String TIME_LIMIT = "20s";
    private static final int MISSING = 2;

    record Listing(JobFile file, List<JobFile> entries, boolean hasMore) {}

    private interface OutputParser<T> {
        T parse(InputStream output) throws IOException;
    }

    /** Whose files the job's are on this host. Null for the executor's own user, or a container's image's. */
    static @Nullable RunAs userOf(Assignment assignment) {
        if (assignment.spec().launch().image() == null) {
            return JobIdentity.of(assignment).user();
        }
        return CurrentAccount.isRoot() ? JobUsers.inContainer(assignment) : null;
    }

    /** Of a folder's entries, it returns the first page of those whose names follow {@code after}. */
    Listing list(String path, String after) throws IOException {
        return run(path, List.of(), output -> {
            JobFile file = entry(output);
            NavigableMap<String, JobFile> page = new TreeMap<>();
            boolean hasMore = false;
            while (hasNext(output)) {
                JobFile entry = entry(output);
                if (entry.name().compareTo(after) > 0) {
                    page.put(entry.name(), entry);
                }
                if (page.size() > PAGE_ENTRIES) {
                    page.pollLastEntry();
                    hasMore = true;
                }
            }
            return new Listing(file, List.copyOf(page.values()), hasMore);
        });
    }

    byte[] read(String path, long offset) throws IOException {
        return run(
                path, List.of(Long.toString(offset), Integer.toString(JobFile.PIECE_BYTES)), InputStream::readAllBytes);
    }

    private <T> T run(String path, List<String> range, OutputParser<T> parser) throws IOException {
        Path real = resolve(path);
        if (isHidden.test(real)) {
            throw refusal(path, "is hidden from jobs");
        }
        Path folder = real.equals(root) ? root : requireNonNull(real.getParent());
        List<String> command = new ArrayList<>(List.of("timeout", "--signal=KILL", TIME_LIMIT));
        if (user != null) {
            List<Integer> gids = user.gids().isEmpty() ? JobUsers.NOBODY.gids() : user.gids();
            String groups = gids.stream().map(String::valueOf).collect(Collectors.joining(","));
            command.addAll(List.of("setpriv", "--reuid=" + user.uid(), "--regid=" + gids.get(0), "--groups=" + groups));
        }
        command.addAll(List.of(
                "bash",
                "--norc",
                "-c",
                new ClassPathResource("read.sh", FolderReader.class).getContentAsString(UTF_8),
                "read.sh",
                isScratch ? "./" + root.relativize(folder) : folder.toString(),
                folder.toString(),
                real.equals(root) ? "." : String.valueOf(real.getFileName())));
        command.addAll(range);
        var builder = new ProcessBuilder(command)
                .directory((isScratch ? root : Path.of("/")).toFile())
                .redirectError(Redirect.DISCARD);
        builder.environment().keySet().retainAll(Set.of("PATH"));
        Process reader = builder.start();
        reader.getOutputStream().close();
        try (InputStream output = new BufferedInputStream(reader.getInputStream())) {
            T result = parser.parse(output);
            if (reader.onExit().join().exitValue() == 0) {
                return result;
            }
        } catch (EOFException cutShort) {
            // The exit code says why.
        }
        throw reader.onExit().join().exitValue() == MISSING
                ? new ApiException(HttpStatus.NOT_FOUND, "no_such_file", path + " is not in the job's working folder")
                : refusal(path, "cannot be read with the rights of the job's user");
    }

    /** Follows links for as long as they stay in the folder. The script checks that the result has none. */
    private Path resolve(String path) throws IOException {
        Deque<Path> steps = new ArrayDeque<>();
        Path at = push(Path.of(path), steps, root, path);
        for (int links = 0; !steps.isEmpty(); ) {
            Path next = at.resolve(steps.pop()).normalize();
            if (!next.startsWith(root)) {
                throw outside(path);
            } else if (!Files.isSymbolicLink(next)) {
                at = next;
            } else if (++links > MAX_LINKS) {
                throw refusal(path, "is a loop of links");
            } else {
                at = push(Files.readSymbolicLink(next), steps, at, path);
            }
        }
        return at;
    }

    /** Puts the target's steps first, and returns the folder that they start from. */
    private Path push(Path target, Deque<Path> steps, Path from, String asked) {
        if (target.isAbsolute() && !target.startsWith(root)) {
            throw outside(asked);
        }
        int first = target.isAbsolute() ? root.getNameCount() : 0;
        for (int index = target.getNameCount() - 1; index >= first; index--) {
            steps.push(target.getName(index));
        }
        return target.isAbsolute() ? root : from;
    }

    private static JobFile entry(InputStream output) throws IOException {
        String name = field(output);
        JobFile.Type type = switch (field(output)) {
            case "f" -> JobFile.Type.FILE;
            case "d" -> JobFile.Type.FOLDER;
            case "l" -> JobFile.Type.LINK;
            default -> JobFile.Type.OTHER;
        };
        long size = Long.parseLong(field(output));
        boolean executable = (Integer.parseInt(field(output), 8) & 0100) != 0;
        String version = field(output);
        String target = field(output);
        return new JobFile(name, type, size, executable, version, type == JobFile.Type.LINK ? target : null);
    }

    private static String field(InputStream output) throws IOException {
        var field = new ByteArrayOutputStream();
        for (int next = output.read(); next != 0; next = output.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            field.write(next);
        }
        return field.toString(UTF_8);
    }

    private static boolean hasNext(InputStream output) throws IOException {
        output.mark(1);
        boolean more = output.read() >= 0;
        output.reset();
        return more;
    }

    private static ApiException outside(String path) {
        return refusal(path, "leads out of the job's working folder");
    }

    static ApiException refusal(String path, String complaint) {
        return new ApiException(
                HttpStatus.CONFLICT, "unreadable_file", (path.isEmpty() ? "." : path) + " " + complaint);
    }
}
