package dev.weft.executor.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.executor.linux.ProcessIdentity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hides paths from jobs that are already running under an executor that is not root. A covering mount stays on its file
 * if that is renamed.
 */
final class RunningSandboxes {
    private static final Logger LOG = LoggerFactory.getLogger(RunningSandboxes.class);

    /** The descriptor on which sandbox.sh keeps open the user namespace in which the executor's user is root. */
    private static final String OUTER_USER_NAMESPACE = "fd/5";

    private RunningSandboxes() {}

    /**
     * @param published one registered list of {@link PrivatePaths}. An executor's list starts with its hosts folder.
     */
    static void cover(List<Path> published, List<Path> paths) throws IOException {
        if (published.isEmpty() || !published.get(0).endsWith("hosts")) {
            return;
        }
        // The executor's own paths are hidden already, and covering them again would hide the jobs' own folders.
        List<Path> executors = published.stream().flatMap(FileLookups::real).toList();
        VisibleMounts mounts = VisibleMounts.read();
        List<Path> fresh = paths.stream()
                .flatMap(FileLookups::real)
                .flatMap(mounts::withAliases)
                .filter(path -> executors.stream().noneMatch(own -> own.startsWith(path)))
                .toList();
        FileLookups.entries(published.get(0)).stream()
                .flatMap(host -> FileLookups.entries(host.resolve("attempts")).stream())
                .flatMap(attempt -> ProcessIdentity.fromLink(attempt.resolve("sandbox")).stream())
                .filter(ProcessIdentity::isAlive)
                .forEach(init -> fresh.forEach(path -> cover(init, path)));
    }

    private static void cover(ProcessIdentity init, Path path) {
        Path process = Path.of("/proc", Long.toString(init.pid()));
        if (!sees(process, path)) {
            return;
        }
        List<String> command = new ArrayList<>(List.of(
                "nsenter", "--user=" + process.resolve(OUTER_USER_NAMESPACE), "--mount=" + process.resolve("ns/mnt")));
        command.addAll(List.of("--preserve-credentials", "--", "mount", "-n", "-c"));
        command.addAll(
                Files.isDirectory(path)
                        ? List.of("-t", "tmpfs", "-o", "ro,mode=755", "tmpfs")
                        : List.of("--bind", "/dev/null"));
        command.add(path.toString());
        String problem;
        try {
            var builder = new ProcessBuilder(command).redirectErrorStream(true);
            // Pass on only PATH: the command runs among the job's files, and the job can write to some folders there.
            builder.environment().keySet().retainAll(List.of("PATH"));
            problem = new String(builder.start().getInputStream().readAllBytes(), UTF_8).strip();
        } catch (IOException failure) {
            problem = failure.toString();
        }
        if (sees(process, path)) {
            LOG.warn("{} cannot be hidden from the job whose first process is {}: {}", path, init.pid(), problem);
        }
    }

    private static boolean sees(Path process, Path path) {
        try {
            return Files.isSameFile(path, Path.of(process + "/root" + path));
        } catch (IOException outOfItsSight) {
            return false;
        }
    }
}
