package dev.weft.executor.container;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.executor.disk.DurableFiles;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.FileSystemUtils;

/**
 * Enforces a container's time limit while no executor runs, since no engine can enforce one with a grace period. A
 * shell in its own session, outside the job's reach, waits for the limit and then runs {@link Timekeeper}.
 *
 * @param attempt the attempt's folder
 */
record LimitTimer(Path attempt) {
    private static final Logger LOG = LoggerFactory.getLogger(LimitTimer.class);

    /**
     * Its arguments are the timer's folder, the deadline in epoch seconds, and the command to run then. The lock allows
     * only one timer for each attempt.
     */
    private static final String WAIT = """
            exec 3<"$1" && flock -n 3 || exit
            while [[ -e $1 ]]; do
              printf -v now '%(%s)T' -1
              ((now >= $2)) && exec "${@:3}"
              sleep 1
            done
            """;

    /**
     * The timer fires this much late, so that a running executor stops the container first and most timers never start
     * a JVM.
     */
    private static final Duration DELAY = Duration.ofSeconds(2);

    private static final Duration LONGEST_WAIT = Duration.ofDays(36_500);
    private static final Set<String> INHERITED = Set.of("PATH", "LANG", "LC_ALL");
    private static final String CLASS_FILE = Timekeeper.class.getName().replace('.', '/') + ".class";

    /**
     * Starts the timer, unless the container has no limit or already has a timer, and ends those of other limits. {@code
     * from} may be earlier than the container's start.
     */
    void arm(ContainerRecord.Container container, Instant from) throws IOException {
        Duration limit = container.timeLimit();
        if (limit != null) {
            start(container, limit, from);
        }
        endAllBut(folderOf(container));
    }

    void armIfPossible(ContainerRecord.Container container, Instant from) {
        try {
            arm(container, from);
        } catch (IOException failure) {
            LOG.warn("Only this executor keeps the time limit of {}: {}", attempt, failure.toString());
        }
    }

    private static String folderOf(ContainerRecord.Container container) {
        return requireNonNullElse(container.timer(), Timekeeper.FOLDER);
    }

    private void start(ContainerRecord.Container container, Duration limit, Instant from) throws IOException {
        String folder = folderOf(container);
        install(attempt.resolve(folder));
        Instant due = from.plus(Collections.min(List.of(limit, LONGEST_WAIT))).plus(DELAY);
        ProcessBuilder shell = new ProcessBuilder(
                        "setsid",
                        "bash",
                        "-c",
                        WAIT,
                        "weft-timer",
                        folder,
                        Long.toString(due.getEpochSecond()),
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx32m",
                        "-Xint",
                        "-XX:+UseSerialGC",
                        "-cp",
                        folder,
                        Timekeeper.class.getName(),
                        Path.of(container.socket()).toAbsolutePath().toString(),
                        container.id(),
                        limit.toString(),
                        container.grace().toString(),
                        folder)
                .directory(attempt.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(attempt.resolve("timer.log").toFile()));
        shell.environment().keySet().retainAll(INHERITED);
        shell.start();
    }

    /**
     * Records that the limit has passed. Returns true if the caller is the first to do so, and must therefore send
     * SIGTERM.
     */
    boolean expire(ContainerRecord.Container container) {
        return Timekeeper.expire(attempt, folderOf(container));
    }

    boolean hasExpired() {
        return Files.exists(attempt.resolve(Timekeeper.EXPIRED));
    }

    void disarm() {
        try {
            endAllBut("");
        } catch (IOException failure) {
            LOG.debug("The timer of {} will end at its limit: {}", attempt, failure.toString());
        }
    }

    private void endAllBut(String kept) throws IOException {
        try (DirectoryStream<Path> timers = Files.newDirectoryStream(attempt, Timekeeper.FOLDER + "{,-*}")) {
            for (Path timer : timers) {
                if (!timer.endsWith(kept)) {
                    FileSystemUtils.deleteRecursively(timer);
                }
            }
        }
    }

    private static void install(Path folder) throws IOException {
        Path program = folder.resolve(CLASS_FILE);
        if (Files.exists(program)) {
            return;
        }
        Files.createDirectories(requireNonNull(program.getParent()));
        Files.write(folder.resolve(Timekeeper.ARMED), new byte[0]);
        try (InputStream code = requireNonNull(Timekeeper.class.getResourceAsStream("/" + CLASS_FILE))) {
            DurableFiles.replace(program, code.readAllBytes());
        }
    }
}
