package dev.weft.executor.sandbox;

import dev.weft.executor.disk.CurrentAccount;
import dev.weft.executor.disk.ExecutorFolders;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The paths that a sandbox hides. They are looked up again for each launch, since stacks and sockets come and go. */
public record HiddenPaths(ExecutorFolders data, List<Path> named, Map<String, String> environment) {
    private static final String UNIX = "unix://";

    private static final List<String> ENGINES = List.of(
            "/run/docker.sock",
            "/run/docker",
            "/run/podman",
            "/run/containerd",
            "/run/crio",
            "/run/k3s",
            "/var/snap/lxd/common/lxd/unix.socket");

    private static final List<String> ROOTLESS_ENGINES = List.of("docker.sock", "docker", "podman");

    /** With these a job could log in as the executor's user, or read the secrets of that user's containers. */
    private static final List<String> LOGINS = List.of(
            ".ssh",
            ".gnupg",
            ".Xauthority",
            ".netrc",
            ".git-credentials",
            ".aws",
            ".kube",
            ".docker",
            ".config/containers",
            ".local/share/containers",
            ".local/share/docker");

    /** The number of columns in /proc/net/unix. The last one is the socket's path. */
    private static final int SOCKET_COLUMNS = 8;

    /** The socket that a setting or {@code DOCKER_HOST} names, if it names one. */
    public static Stream<Path> socket(String address) {
        return address.startsWith(UNIX + "/") ? Stream.of(Path.of(address.substring(UNIX.length()))) : Stream.empty();
    }

    /** Whether this real path is hidden from every job. */
    public boolean cover(Path real) {
        return fromEveryJob().flatMap(FileLookups::real).anyMatch(real::startsWith);
    }

    Stream<Path> fromEveryJob() {
        return Stream.of(
                        Stream.of(data.root(), data.scratchRoot(), data.checkpointRoot()),
                        named.stream(),
                        PrivatePaths.ofThisUser(environment),
                        ENGINES.stream().map(Path::of),
                        socket(environment.getOrDefault("DOCKER_HOST", "")),
                        under("XDG_RUNTIME_DIR", ROOTLESS_ENGINES))
                .flatMap(paths -> paths);
    }

    /**
     * The sockets and logins through which a job with the executor's uid could escape. A read-only mount does not stop
     * a connection to a socket.
     */
    Stream<Path> fromRestrictedJobs() {
        int uid = CurrentAccount.uid();
        Stream<Path> sockets = FileLookups.lines(Path.of("/proc/net/unix")).stream()
                .map(line -> line.split(" +", SOCKET_COLUMNS))
                .filter(columns -> columns.length == SOCKET_COLUMNS)
                .map(columns -> columns[SOCKET_COLUMNS - 1])
                .distinct()
                .flatMap(HiddenPaths::absolute)
                .filter(path -> FileLookups.attributes(path)
                        .filter(file -> file.isSocket()
                                && (file.uid() == uid || (!file.anyoneMayWrite() && Files.isWritable(path))))
                        .isPresent());
        return Stream.of(
                        sockets,
                        Stream.of(Path.of("/run/user")),
                        PrivatePaths.variable(environment, "XDG_RUNTIME_DIR").stream(),
                        under("HOME", LOGINS))
                .flatMap(paths -> paths);
    }

    private Stream<Path> under(String variable, List<String> names) {
        return PrivatePaths.variable(environment, variable).stream()
                .flatMap(folder -> names.stream().map(folder::resolve));
    }

    private static Stream<Path> absolute(String name) {
        try {
            return name.startsWith("/") ? Stream.of(Path.of(name)) : Stream.empty();
        } catch (InvalidPathException notInThisLocale) {
            return Stream.empty();
        }
    }
}
