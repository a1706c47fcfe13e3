package dev.weft.stack.servers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.client.local.ProcessId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The PostgreSQL server of one data directory, whoever started it, as its postmaster.pid describes it. */
record Postmaster(Path data) {
    private static final Duration STOP_LIMIT = Duration.ofSeconds(20);

    // Lines of postmaster.pid, counted from 0.
    private static final int PID = 0;
    private static final int STATUS = 7;

    boolean isReady() throws IOException {
        List<String> lines = pidFileLines();
        return lines.size() > STATUS && lines.get(STATUS).strip().equals("ready");
    }

    /** Stops the server, and tells whether there was one. */
    boolean stop() throws IOException, InterruptedException {
        Optional<ProcessId> server = find();
        if (server.isPresent() && !endsOn("INT", server.get()) && !endsOn("QUIT", server.get())) {
            throw new IOException("PostgreSQL (pid " + server.get().pid() + ") does not stop");
        }
        // If another process has been given its pid, a leftover file would keep the next server from starting.
        Files.deleteIfExists(pidFile());
        return server.isPresent();
    }

    private Optional<ProcessId> find() throws IOException {
        List<String> lines = pidFileLines();
        if (lines.isEmpty() || !lines.get(PID).matches("\\d{1,9}")) {
            return Optional.empty();
        }
        return ProcessId.of(Long.parseLong(lines.get(PID))).filter(this::servesThisData);
    }

    /**
     * Compares the server's working directory, which still matches after the folder is renamed, but not in a copy of
     * it.
     */
    private boolean servesThisData(ProcessId process) {
        try {
            Path proc = Path.of("/proc/" + process.pid());
            return Files.readString(proc.resolve("comm"), ISO_8859_1).strip().equals("postgres")
                    && Files.isSameFile(proc.resolve("cwd"), data);
        } catch (IOException goneOrAnotherUsers) {
            return false;
        }
    }

    /** INT is the fast shutdown and QUIT the immediate one. Java can send only TERM, which waits for every client. */
    private static boolean endsOn(String signal, ProcessId server) throws IOException, InterruptedException {
        new ProcessBuilder("/bin/sh", "-c", "kill -s " + signal + " " + server.pid())
                .start()
                .waitFor();
        return server.awaitEnd(STOP_LIMIT);
    }

    private List<String> pidFileLines() throws IOException {
        try {
            return new String(Files.readAllBytes(pidFile()), UTF_8).lines().toList();
        } catch (NoSuchFileException none) {
            return List.of();
        }
    }

    private Path pidFile() {
        return data.resolve("postmaster.pid");
    }
}
