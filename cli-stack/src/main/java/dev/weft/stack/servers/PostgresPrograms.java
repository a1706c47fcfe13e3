package dev.weft.stack.servers;

import dev.weft.client.local.PrivateFiles;
import dev.weft.client.local.UserFolders;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URL;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.tukaani.xz.XZInputStream;

/** PostgreSQL's programs, unpacked from the jar that carries them, and the way to run them. */
final class PostgresPrograms {
    private static final Path THIS_PROCESS = Path.of("/proc/self");

    private final Path home;

    private PostgresPrograms(Path home) {
        this.home = home;
    }

    /**
     * Unpacking takes seconds, so all of a user's stacks share one copy in the cache. Without a usable cache it goes in
     * {@code fallback}.
     */
    static PostgresPrograms unpacked(Path fallback) throws IOException {
        URL archive = archive();
        long checksum =
                ((JarURLConnection) archive.openConnection()).getJarEntry().getCrc();
        Path parent = isUsable(UserFolders.cache()) ? UserFolders.cache() : fallback;
        Path home = parent.resolve("postgres-" + Long.toHexString(checksum));
        if (!isSafeInQuotes(home)) {
            throw new IOException("PostgreSQL cannot run from a path that has one of \" $ ` \\ in it: " + home);
        }
        if (!Files.isDirectory(home)) {
            install(archive, home);
        }
        return new PostgresPrograms(home);
    }

    /**
     * The program runs in its own session, so the terminal's Ctrl-C does not reach it, and without the user's PG*
     * variables. PostgreSQL refuses to run as root, so root runs it in a new user namespace, where it appears as nobody
     * and can still use root's files.
     */
    ProcessBuilder command(String program, List<String> arguments) throws IOException {
        var command = new ArrayList<>(List.of("setsid"));
        if (Files.getAttribute(THIS_PROCESS, "unix:uid").equals(0)) {
            command.addAll(List.of("unshare", "--user"));
        }
        command.add(home.resolve("bin").resolve(program).toString());
        command.addAll(arguments);
        var builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().keySet().retainAll(List.of("PATH"));
        return builder;
    }

    private static URL archive() throws IOException {
        String processor = System.getProperty("os.arch");
        URL archive = switch (processor) {
            case "amd64" -> PostgresPrograms.class.getResource("/postgres-linux-x86_64.txz");
            case "aarch64" -> PostgresPrograms.class.getResource("/postgres-linux-arm_64.txz");
            default -> null;
        };
        if (archive == null) {
            throw new IOException("no PostgreSQL is included for " + processor + ": name your own with --postgres");
        }
        return archive;
    }

    /** Under sudo, HOME may be another user's: nothing is written there, and nothing found there is run. */
    private static boolean isUsable(Path cache) {
        try {
            Path existing = cache.toAbsolutePath();
            while (!Files.exists(existing)) {
                existing = existing.resolve("..").normalize();
            }
            return Files.getOwner(existing).equals(Files.getOwner(THIS_PROCESS))
                    && isSafeInQuotes(cache)
                    && Files.isWritable(PrivateFiles.createFolder(cache));
        } catch (IOException unwritable) {
            return false;
        }
    }

    /** initdb puts the path of the server between double quotes in a shell command. */
    private static boolean isSafeInQuotes(Path path) {
        return path.toString().chars().noneMatch(letter -> "\"$`\\".indexOf(letter) >= 0);
    }

    private static void install(URL archive, Path home) throws IOException {
        Path draft = Files.createTempDirectory(home.getParent(), PrivateFiles.DRAFT_PREFIX);
        try (var tar = new TarArchiveInputStream(new XZInputStream(new BufferedInputStream(archive.openStream())))) {
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                unpack(entry, tar, draft.resolve(entry.getName()));
            }
            PrivateFiles.publish(draft, home);
        } catch (IOException failure) {
            boolean anotherStackWasFaster = Files.isDirectory(home);
            if (!anotherStackWasFaster) {
                throw failure;
            }
        } finally {
            PrivateFiles.delete(draft);
        }
    }

    private static void unpack(TarArchiveEntry entry, InputStream content, Path target) throws IOException {
        Files.createDirectories(target.getParent());
        if (entry.isSymbolicLink()) {
            Files.createSymbolicLink(target, Path.of(entry.getLinkName()));
        } else if (!entry.isDirectory()) {
            Files.copy(content, target);
            Files.setPosixFilePermissions(target, PosixFilePermissions.fromString("rwx------"));
            try (FileChannel written = FileChannel.open(target)) {
                written.force(true);
            }
        }
    }
}
