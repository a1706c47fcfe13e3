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
 * A program that stops one container past its time limit. {@link LimitTimer} runs a copy of this one class file, which
 * outlasts an upgrade of Weft, so it may use nothing but the JDK.
 */
final class Timekeeper {
    /** In the attempt's folder. The program ends when it is deleted. */
    static final String FOLDER = "timer";

    /** Renamed to {@link #EXPIRED} by whoever sends SIGTERM for the limit. A full disk allows a rename. */
    static final String ARMED = FOLDER + "/armed";

    static final String EXPIRED = "timed-out";

    private static final Duration POLL = Duration.ofMillis(500);

    /** Both engines print the container's state before anything that an image can name. */
    private static final Pattern RUNNING = Pattern.compile("\"Running\": *(true|false)");

    private static final Pattern STARTED = Pattern.compile("\"StartedAt\": *\"([^\"]+)\"");

    private final Path attempt = Path.of("");
    private final String socket;
    private final String container;
    private final Duration limit;
    private final Duration grace;
    private Instant killAt = Instant.MAX;

    private Timekeeper(String socket, String container, Duration limit, Duration grace) {
        this.socket = socket;
        this.container = container;
        this.limit = limit;
        this.grace = grace;
    }

    /** Takes the engine's socket, the container's id, its limit and its grace period. It runs in the attempt's folder. */
    public static void main(String[] args) throws InterruptedException {
        new Timekeeper(args[0], args[1], Duration.parse(args[2]), Duration.parse(args[3])).run();
    }

    /** Records that the attempt is stopped for its limit. Says whether the caller is the first, and so sends SIGTERM. */
    static boolean expire(Path attempt) {
        try {
            Files.move(attempt.resolve(ARMED), attempt.resolve(EXPIRED), StandardCopyOption.ATOMIC_MOVE);
            return true;
        } catch (IOException notArmed) {
            return !Files.exists(attempt.resolve(EXPIRED));
        }
    }

    private void run() throws InterruptedException {
        while (Files.exists(attempt.resolve(FOLDER)) && step()) {
            Thread.sleep(POLL.toMillis());
        }
    }

    /** Says whether the container may still run. */
    private boolean step() {
        try {
            String reply = ask("GET", "json");
            Matcher running = RUNNING.matcher(reply);
            Matcher started = STARTED.matcher(reply);
            if (!running.find() || !started.find()) {
                return !reply.startsWith(" 404", "HTTP/1.0".length());
            }
            if (running.group(1).equals("false")) {
                // Engines write the year 1 until it has started.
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
            if (expire(attempt)) {
                ask("POST", "kill?signal=SIGTERM");
            }
        }
    }

    /** In HTTP/1.0, so that the reply comes in one piece and ends with the connection. */
    private String ask(String method, String call) throws IOException {
        try (SocketChannel engine = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            String request = method + " /containers/" + container + "/" + call
                    + " HTTP/1.0\r\nHost: localhost\r\nContent-Length: 0\r\n\r\n";
            Channels.newOutputStream(engine).write(request.getBytes(ISO_8859_1));
            return new String(Channels.newInputStream(engine).readAllBytes(), ISO_8859_1);
        }
    }
}
