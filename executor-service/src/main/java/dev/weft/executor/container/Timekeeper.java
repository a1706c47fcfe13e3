package dev.weft.executor.container;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A program that stops one container at its time limit. {@link LimitTimer} copies this single class file into the
 * attempt's folder so that it survives an upgrade, and so it may use only the JDK. Keep the class's name: an executor
 * recognises an existing timer by that file.
 */
final class Timekeeper {
    /** The folder of the first limit's timer, inside the attempt's. Deleting it ends the program. */
    static final String FOLDER = "timer";

    /**
     * Whoever sends SIGTERM for the time limit first renames this file of the timer's folder to {@link #EXPIRED}. A rename works even on a
     * full disk.
     */
    static final String ARMED = "armed";

    static final String EXPIRED = "timed-out";

    private static final Duration POLL = Duration.ofMillis(500);

    /**
     * The first match is the container's own state, because both engines print that before any text that the image
     * controls.
     */
    private static final Pattern RUNNING = Pattern.compile("\"Running\": *(true|false)");

    private static final Pattern STARTED = Pattern.compile("\"StartedAt\": *\"([^\"]+)\"");

    private final Path attempt = Path.of("");
    private final String socket;
    private final String container;
    private final Duration limit;
    private final Duration grace;
    private final String folder;
    private Instant killAt = Instant.MAX;

    private Timekeeper(String socket, String container, Duration limit, Duration grace, String folder) {
        this.folder = folder;
        this.socket = socket;
        this.container = container;
        this.limit = limit;
        this.grace = grace;
    }

    /** Takes the engine's socket, the container's id, its limit, its grace period and the timer's folder. It runs in the attempt's folder. */
    public static void main(String[] args) throws InterruptedException {
        new Timekeeper(args[0], args[1], Duration.parse(args[2]), Duration.parse(args[3]), args[4]).run();
    }

    /**
     * Records that the time limit has passed. Returns true if the caller is the first to do so, and must therefore send
     * SIGTERM.
     */
    static boolean expire(Path attempt, String folder) {
        try {
            Files.move(
                    attempt.resolve(folder).resolve(ARMED), attempt.resolve(EXPIRED), StandardCopyOption.ATOMIC_MOVE);
            return true;
        } catch (IOException notArmed) {
            return !Files.exists(attempt.resolve(EXPIRED));
        }
    }

    private void run() throws InterruptedException {
        while (Files.exists(attempt.resolve(folder)) && step()) {
            Thread.sleep(POLL.toMillis());
        }
    }

    /** Returns false once the container has exited or has been removed. */
    private boolean step() {
        try {
            String reply = ask("GET", "json");
            Matcher running = RUNNING.matcher(reply);
            Matcher started = STARTED.matcher(reply);
            if (!running.find() || !started.find()) {
                return !reply.startsWith(" 404", "HTTP/1.0".length());
            }
            if (running.group(1).equals("false")) {
                // Engines give the year 1 as the start time of a container that has not started yet.
                return started.group(1).startsWith("0001-");
            }
            stopIfDue(OffsetDateTime.parse(started.group(1)).toInstant());
            return true;
        } catch (IOException engineIsDown) {
            return true;
        }
    }

    private void stopIfDue(Instant startedAt) throws IOException {
        Instant now = Instant.now();
        if (now.isAfter(killAt)) {
            ask("POST", "kill?signal=SIGKILL");
        } else if (killAt.equals(Instant.MAX)
                && Duration.between(startedAt, now).compareTo(limit) >= 0) {
            killAt = now.plus(grace);
            if (expire(attempt, folder)) {
                ask("POST", "kill?signal=SIGTERM");
            }
        }
    }

    /** Uses HTTP/1.0, so that the reply is not chunked and ends when the connection closes. */
    private String ask(String method, String call) throws IOException {
        try (SocketChannel engine = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            String request = method + " /containers/" + container + "/" + call
                    + " HTTP/1.0\r\nHost: localhost\r\nContent-Length: 0\r\n\r\n";
            Channels.newOutputStream(engine).write(request.getBytes(ISO_8859_1));
            return new String(Channels.newInputStream(engine).readAllBytes(), ISO_8859_1);
        }
    }
}
