package dev.weft.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** {@code weft up --hosts 2x8} on a folder of its own, as a user runs it. */
final class LocalStack implements AutoCloseable {
    static final Path JAR = Jvm.ROOT.resolve("cli/target/weft.jar");

    /** For every command that is started from here on. */
    final Map<String, String> environment = new HashMap<>();

    private final Path folder;
    private final Optional<Servers> servers;
    private Jvm up;
    private Caller admin;

    LocalStack(Path folder) {
        this(folder, Servers.inContainers());
    }

    /** It stops these servers when it is closed. With none, it runs its own. */
    LocalStack(Path folder, Optional<Servers> servers) {
        this.servers = servers;
        this.folder = folder;
    }

    Caller up(String... options) throws IOException {
        var arguments = new ArrayList<>(List.of("--hosts", "2x8", "--port", "0"));
        arguments.addAll(List.of(options));
        return upWith(arguments.toArray(String[]::new));
    }

    /** With these options alone. */
    Caller upWith(String... options) throws IOException {
        var arguments = new ArrayList<>(List.of(options));
        if (servers.isPresent()) {
            Path login = Files.writeString(
                    folder.resolve("kafka.properties"), servers.get().kafkaLogin());
            arguments.addAll(List.of(
                    "--kafka",
                    servers.get().kafka(),
                    "--kafka-config",
                    login.toString(),
                    "--postgres",
                    servers.get().url()));
        }
        up = weft("up", arguments.toArray(String[]::new));
        URI url = URI.create(up.awaitOutput("Weft is ready at (\\S+)\n"));
        admin = new Caller(
                url, Files.readString(folder.resolve("data/admin.token")).strip());
        return admin;
    }

    Caller admin() {
        return admin;
    }

    /** Where commands run. The stack's own files are in its {@code data}. */
    Path folder() {
        return folder;
    }

    Jvm process() {
        return up;
    }

    /** Starts a weft command on this stack's folder. */
    Jvm weft(String command, String... options) throws IOException {
        var arguments = new ArrayList<>(
                List.of(command, "--data", folder.resolve("data").toString()));
        arguments.addAll(List.of(options));
        return run(arguments.toArray(String[]::new));
    }

    /** Starts any weft command, in the folder that holds this stack's {@code data}. */
    Jvm run(String... arguments) throws IOException {
        Map<String, String> login = servers.map(
                        own -> Map.of("WEFT_DATABASE_USER", own.user(), "WEFT_DATABASE_PASSWORD", own.password()))
                .orElse(Map.of());
        environment.putAll(login);
        return Jvm.start(JAR, folder, environment, List.of(arguments));
    }

    @Override
    public void close() throws Exception {
        try {
            assertThat(weft("down").awaitExit()).isZero();
        } finally {
            if (up != null) {
                up.kill();
            }
            if (servers.isPresent()) {
                servers.get().close();
            }
        }
    }
}
