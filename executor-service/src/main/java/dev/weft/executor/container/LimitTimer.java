package dev.weft.executor.container;

import static java.util.Objects.requireNonNull;

import dev.weft.executor.disk.DurableFiles;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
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
 * Keeps a container's time limit in force while no executor runs, which no engine can do with a grace period. A shell
 * in a session of its own waits for the limit, and then runs {@link Timekeeper}. It is outside the job's reach.
 *
 * @param attempt the attempt's folder
 */
record LimitTimer(Path attempt) {
    private static final Logger LOG = LoggerFactory.getLogger(LimitTimer.class);

    /** Takes the timer's folder, a second since 1970, and what to run then. The lock leaves one for each attempt. */
    private static final String WAIT = """
            exec 3<"$1" && flock -n 3 || exit
            while [[ -e $1 ]]; do
              printf -v now '%(%s)T' -1
              ((now >= $2)) && exec "${@:3}"
              sleep 1
            done
            """;

    /** Lets an executor that is up go first, so that most timers never start a JVM. */
    private static final Duration HEAD_START = Duration.ofSeconds(2);

    private static final Duration LONGEST_WAIT = Duration.ofDays(36_500);
    private static final Set<String> INHERITED = Set.of("PATH", "LANG", "LC_ALL");
    private static final String CLASS_FILE = Timekeeper.class.getName().replace('.', '/') + ".class";

    /** Does nothing if the container has no limit, or has a timer already. {@code from} may be before its start. */
    void arm(Claim.Container container, Instant from) throws IOException {
        Duration limit = container.timeLimit();
        if (limit == null) {
            return;
        }
        install();
        Instant due = from.plus(Collections.min(List.of(limit, LONGEST_WAIT))).plus(HEAD_START);
        ProcessBuilder shell = new ProcessBuilder(
                        "setsid",
                        "bash",
                        "-c",
                        WAIT,
                        "weft-timer",
                        Timekeeper.FOLDER,
                        Long.toString(due.getEpochSecond()),
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx32m",
                        "-Xint",
                        "-XX:+UseSerialGC",
                        "-cp",
                        Timekeeper.FOLDER,
                        Timekeeper.class.getName(),
                        Path.of(container.socket()).toAbsolutePath().toString(),
                        container.id(),
                        limit.toString(),
                        container.grace().toString())
                .directory(attempt.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(attempt.resolve("timer.log").toFile()));
        shell.environment().keySet().retainAll(INHERITED);
        shell.start();
    }

    /** Says whether the caller is the first to stop the container for its limit, and so must send SIGTERM. */
    boolean expire() {
        return Timekeeper.expire(attempt);
    }

    boolean hasExpired() {
        return Files.exists(attempt.resolve(Timekeeper.EXPIRED));
    }

    void disarm() {
        try {
            FileSystemUtils.deleteRecursively(attempt.resolve(Timekeeper.FOLDER));
        } catch (IOException failure) {
            LOG.debug("The timer of {} will end at its limit: {}", attempt, failure.toString());
        }
    }

    private void install() throws IOException {
        Path program = attempt.resolve(Timekeeper.FOLDER).resolve(CLASS_FILE);
        if (Files.exists(program)) {
            return;
        }
        Files.createDirectories(requireNonNull(program.getParent()));
        Files.write(attempt.resolve(Timekeeper.ARMED), new byte[0]);
        try (InputStream code = requireNonNull(Timekeeper.class.getResourceAsStream("/" + CLASS_FILE))) {
            DurableFiles.replace(program, code.readAllBytes());
        }
    }
}
