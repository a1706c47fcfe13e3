package dev.weft.stack.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.client.local.PrivateFiles;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One PostgreSQL server in a process of its own. Its URL is known before it starts, and differs each time. */
public final class EmbeddedPostgres implements EmbeddedServer, AutoCloseable {
    private static final String USER = "weft";
    private static final Duration POLL = Duration.ofMillis(20);

    private static final long MIN_WAL_MIB = 32;
    private static final long DEFAULT_WAL_MIB = 1024;
    private static final List<String> SETTINGS = List.of(
            "--listen_addresses=" + ReservedPort.LOOPBACK,
            "--unix_socket_directories=",
            "--fsync=on",
            "--synchronous_commit=on",
            "--shared_buffers=32MB",
            "--io_method=sync",
            "--jit=off",
            // A file for each day of the week, each overwritten a week later.
            "--logging_collector=on",
            "--log_filename=postgres-%a.log",
            "--log_truncate_on_rotation=on",
            "--log_checkpoints=off");

    private final Path folder;
    private final Path logs;
    private final String password;
    private final ReservedPort port;
    private volatile @Nullable Process server;

    public EmbeddedPostgres(Path folder) throws IOException {
        this(folder, folder.resolve("logs"));
    }

    public EmbeddedPostgres(Path folder, Path logs) throws IOException {
        this.folder = PrivateFiles.createFolder(folder).toAbsolutePath();
        this.logs = PrivateFiles.createFolder(logs).toAbsolutePath();
        this.password = PrivateFiles.secret(folder.resolve("password"));
        this.port = ReservedPort.any();
    }

    /** PostgreSQL outlives a killed JVM. Stops such a server, and tells whether there was one. */
    public static boolean stopOrphan(Path folder) throws IOException, InterruptedException {
        return new Postmaster(data(folder)).stop();
    }

    public String url() {
        return "jdbc:postgresql://" + port.address() + "/postgres";
    }

    public String user() {
        return USER;
    }

    public String password() {
        return password;
    }

    /** Returns once the server takes connections. One that was left running on this folder is stopped first. */
    public synchronized void start() throws IOException, InterruptedException {
        stopOrphan(folder);
        PostgresPrograms programs = PostgresPrograms.unpacked(folder);
        if (!Files.exists(data(folder))) {
            initialise(programs);
        }
        var arguments = new ArrayList<>(SETTINGS);
        arguments.addAll(List.of("--port=" + port.number(), "--log_directory=" + logs));
        arguments.addAll(List.of("--min_wal_size=" + MIN_WAL_MIB + "MB", "--max_wal_size=" + walMebibytes() + "MB"));
        arguments.addAll(List.of("-D", data(folder).toString()));
        Process started = launch(programs.command("postgres", arguments));
        server = started;
        while (!new Postmaster(data(folder)).isReady()) {
            if (started.waitFor(POLL.toMillis(), TimeUnit.MILLISECONDS)) {
                throw failure();
            }
        }
    }

    @Override
    public String name() {
        return "PostgreSQL";
    }

    @Override
    public boolean hasFailed() {
        Process started = server;
        return started != null && !started.isAlive();
    }

    @Override
    public void restart() throws IOException, InterruptedException {
        start();
    }

    /** Limits the write-ahead log to a tenth of the disk, because PostgreSQL's default size would fill a small one. */
    private long walMebibytes() {
        long tenthOfDisk = folder.toFile().getTotalSpace() / 10 / (1024 * 1024);
        return Math.max(MIN_WAL_MIB, Math.min(tenthOfDisk, DEFAULT_WAL_MIB));
    }

    @Override
    public synchronized void close() throws IOException {
        try (port) {
            if (server != null) {
                new Postmaster(data(folder)).stop();
                server = null;
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static Path data(Path folder) {
        return folder.resolve("data");
    }

    /**
     * Runs initdb in a temporary folder and then renames that. Each try has its own folder, because the initdb of a
     * killed JVM may still be running.
     */
    private void initialise(PostgresPrograms programs) throws IOException, InterruptedException {
        Path draft = Files.createTempDirectory(folder, PrivateFiles.DRAFT_PREFIX);
        List<String> arguments = List.of(
                "--pgdata=" + draft.getFileName(),
                "--username=" + USER,
                "--pwfile=password",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--locale=C",
                "--set=timezone=UTC");
        if (launch(programs.command("initdb", arguments)).waitFor() != 0) {
            throw failure();
        }
        PrivateFiles.publish(draft, data(folder));
        try (DirectoryStream<Path> abandoned = Files.newDirectoryStream(folder, PrivateFiles.DRAFT_PREFIX + "*")) {
            for (Path earlier : abandoned) {
                PrivateFiles.delete(earlier);
            }
        }
    }

    private Process launch(ProcessBuilder program) throws IOException {
        return program.directory(folder.toFile())
                .redirectOutput(startLog().toFile())
                .start();
    }

    private Path startLog() {
        return logs.resolve("postgres-start.log");
    }

    private IOException failure() throws IOException {
        String output = new String(Files.readAllBytes(startLog()), UTF_8);
        if (output.startsWith("unshare:")) {
            return new IOException("PostgreSQL does not run as root, and this machine allows no user namespace to hide"
                    + " that: run weft as another user, or name your own server with --postgres");
        }
        String cause = output.lines()
                .filter(line -> line.matches(".*(FATAL|error):.*"))
                .findFirst()
                .orElse("see the postgres logs in " + logs);
        return new IOException(cause);
    }
}
