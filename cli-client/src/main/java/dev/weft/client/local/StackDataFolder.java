package dev.weft.client.local;

import dev.weft.client.console.CommandException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The layout of the folder that holds all of one local stack's data. */
public record StackDataFolder(Path path) {
    static final String VARIABLE = "WEFT_DATA";

    /** The process of {@code weft up}, and the URL of its gateway. */
    public record Running(URI url, ProcessId process) {}

    public StackDataFolder {
        path = path.toAbsolutePath().normalize();
    }

    /** The named folder, or else {@code $WEFT_DATA}, or else {@code ~/.weft}. */
    public static StackDataFolder orDefault(@Nullable Path named) {
        return Optional.ofNullable(named)
                .or(() -> UserFolders.variable(VARIABLE))
                .map(StackDataFolder::new)
                .orElseGet(StackDataFolder::inHome);
    }

    public static StackDataFolder inHome() {
        return new StackDataFolder(UserFolders.home().resolve(".weft"));
    }

    /**
     * A joined host's default folder. It is outside {@code ~/.weft}, because a new stack on the same machine refuses a
     * folder that holds other files.
     */
    public static StackDataFolder ofJoinedHost(String name) {
        return new StackDataFolder(UserFolders.home().resolve(".weft-hosts").resolve(name));
    }

    public Path tokenFile() {
        return path.resolve("admin.token");
    }

    /** A token that can add hosts and do nothing else. */
    public Path joinTokenFile() {
        return path.resolve("join.token");
    }

    public Path metricsTokenFile() {
        return path.resolve("metrics.token");
    }

    /** The token for the services behind the gateway, or for a joined host's own port. */
    public Path innerTokenFile() {
        return path.resolve("inner.token");
    }

    /** The certificate that Weft made, and its key. */
    public Path tls() {
        return path.resolve("tls");
    }

    /** The key that the secrets in the database are encrypted with. */
    public Path secretsKeyFile() {
        return path.resolve("secrets.key");
    }

    /** Only the folder of a joined host has one. */
    public Path credentialFile() {
        return path.resolve("host.credential");
    }

    /** Written once the stack has accepted the credential: the host's name and pool. */
    public Path membershipFile() {
        return path.resolve("host.json");
    }

    public boolean belongsToJoinedHost() {
        return Files.exists(credentialFile());
    }

    public Path kafka() {
        return path.resolve("kafka");
    }

    public Path postgres() {
        return path.resolve("postgres");
    }

    /**
     * The executor's folder. A restored stack that has none of its own yet uses the {@link #inheritedExecutor}, unless
     * the stack that owns that folder is running.
     */
    public Path executor() {
        if (Files.exists(ownExecutor()) || !Files.isDirectory(inheritedExecutor())) {
            return ownExecutor();
        }
        try {
            Path inherited = Files.readSymbolicLink(inheritedExecutor());
            return new StackDataFolder(inherited.resolve("..")).running().isPresent() ? ownExecutor() : inherited;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    public Path ownExecutor() {
        return path.resolve("executor");
    }

    /** A link that {@code weft restore} makes, to the executor's folder of the stack that the backup was taken of. */
    public Path inheritedExecutor() {
        return path.resolve("inherited-executor");
    }

    public Path logs() {
        return path.resolve("logs");
    }

    /** The log of Kafka and the five services. */
    public Path log() {
        return logs().resolve("weft.log");
    }

    /** Working files of the web servers, which no later run needs. */
    public Path scratch() {
        return path.resolve("tmp");
    }

    /** While the stack runs, how {@code weft backup} reaches its Kafka and PostgreSQL. */
    public Path serversFile() {
        return scratch().resolve("servers.properties");
    }

    /** Holds what the next start must agree with, such as the last {@code --hosts}. */
    public Path settingsFile() {
        return path.resolve("up.properties");
    }

    public Path formatFile() {
        return path.resolve("weft-format");
    }

    public Path lockFile() {
        return path.resolve("lock");
    }

    /** Holds three lines: the URL, the pid, and the process's start time followed by the folder's real path. */
    public Path runningFile() {
        return path.resolve("running");
    }

    /** Whether a stack has ever been started here. */
    public boolean isInitialized() {
        return Files.isRegularFile(formatFile());
    }

    /** The URL of the stack that runs on this folder. */
    public URI url() {
        return running().orElseThrow(this::notRunning).url();
    }

    public String token() {
        try {
            return PrivateFiles.readSecret(tokenFile());
        } catch (IOException unreadable) {
            throw CommandException.failed("cannot read the admin token in " + tokenFile());
        }
    }

    /**
     * The stack that runs on this folder. Empty if the recorded process has ended, or if this folder is a copy of the
     * one that it runs on.
     */
    public Optional<Running> running() {
        try {
            List<String> lines = Files.readAllLines(runningFile());
            if (lines.size() < 2) {
                return Optional.empty();
            }
            Optional<Running> found = ProcessId.of(Long.parseLong(lines.get(1)))
                    .map(process -> new Running(URI.create(lines.get(0)), process));
            return found.isPresent() && lines.equals(describe(found.get())) ? found : Optional.empty();
        } catch (AccessDeniedException denied) {
            throw CommandException.badInput("the data folder " + path + " belongs to another user");
        } catch (IOException | IllegalArgumentException absentOrDamaged) {
            return Optional.empty();
        }
    }

    public void recordRunning(Running stack) throws IOException {
        PrivateFiles.write(runningFile(), String.join("\n", describe(stack)) + "\n");
    }

    CommandException notRunning() {
        return CommandException.failed("no stack is running on " + path + ": start one with 'weft up'");
    }

    private List<String> describe(Running stack) throws IOException {
        return List.of(
                stack.url().toString(),
                Long.toString(stack.process().pid()),
                stack.process().startTime() + " " + path.toRealPath());
    }

    @Override
    public String toString() {
        return path.toString();
    }
}
