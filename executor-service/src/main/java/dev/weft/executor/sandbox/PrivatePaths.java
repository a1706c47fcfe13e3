package dev.weft.executor.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.executor.disk.CurrentAccount;
import dev.weft.executor.disk.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The folders and keys of one stack or executor, which no job may see. */
public record PrivatePaths(List<Path> paths) {
    private static final Logger LOG = LoggerFactory.getLogger(PrivatePaths.class);

    /**
     * A key may be passed through a pipe under these paths, which name a different file in every process and so cannot
     * be hidden.
     */
    private static final Set<Path> DESCRIPTORS = Set.of(Path.of("/dev/fd"), Path.of("/dev/stdin"), Path.of("/proc"));

    public PrivatePaths {
        paths = paths.stream()
                .map(Path::toAbsolutePath)
                .filter(path -> !FileLookups.isWithinAny(path, DESCRIPTORS))
                .toList();
    }

    /**
     * Registers the paths, so that this user's other executors hide them from their jobs too, and hides them from jobs
     * that are already running with this user's uid.
     *
     * @param marker a file in the data folder. The registration is valid while it exists, even after the stack stops.
     */
    public void publish(Path marker, Map<String, String> environment) {
        String name = UUID.nameUUIDFromBytes(marker.toString().getBytes(UTF_8)).toString();
        String text = Stream.concat(Stream.of(marker.toAbsolutePath()), paths.stream())
                .map(path -> path + "\n")
                .collect(Collectors.joining());
        registry(environment).ifPresent(registry -> {
            try {
                DurableFiles.ensure(Files.createDirectories(registry).resolve(name), text.getBytes(UTF_8));
                for (Path list : FileLookups.entries(registry)) {
                    if (!FileLookups.lines(list).isEmpty() && read(list).isEmpty()) {
                        Files.deleteIfExists(list);
                    } else if (!CurrentAccount.isRoot()) {
                        RunningSandboxes.cover(read(list), paths);
                    }
                }
            } catch (IOException unwritable) {
                LOG.warn("Other executors of this user cannot be told to hide {}: {}", paths, unwritable.toString());
            }
        });
    }

    /**
     * The paths that this user has published, and the default folders of stacks that the {@code weft} command knows.
     */
    static Stream<Path> ofThisUser(Map<String, String> environment) {
        return Stream.of(
                        variable(environment, "HOME").stream()
                                .flatMap(home -> Stream.of(home.resolve(".weft"), home.resolve(".weft-hosts"))),
                        state(environment).stream(),
                        state(environment).stream()
                                .flatMap(state -> FileLookups.entries(state.resolve("stacks")).stream()),
                        registry(environment).stream()
                                .flatMap(registry -> FileLookups.entries(registry).stream())
                                .flatMap(list -> read(list).stream()))
                .flatMap(paths -> paths);
    }

    static Optional<Path> variable(Map<String, String> environment, String name) {
        return Optional.ofNullable(environment.get(name))
                .filter(value -> value.startsWith("/"))
                .map(Path::of);
    }

    private static List<Path> read(Path list) {
        List<Path> lines = FileLookups.lines(list).stream().map(Path::of).toList();
        return lines.isEmpty() || Files.notExists(lines.get(0)) ? List.of() : lines;
    }

    private static Optional<Path> registry(Map<String, String> environment) {
        return state(environment).map(state -> state.resolve("private"));
    }

    private static Optional<Path> state(Map<String, String> environment) {
        return variable(environment, "XDG_STATE_HOME")
                .or(() -> variable(environment, "HOME").map(home -> home.resolve(".local/state")))
                .map(state -> state.resolve("weft"));
    }
}
