package dev.weft.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.File;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Stands in for a model server. It needs only the JDK, and writes each reply a word at a time. */
public final class GreetingServer {
    private static final Duration TIME_PER_WORD = Duration.ofMillis(50);

    private GreetingServer() {}

    /** The command of a replica that greets with this word, for hosts on this machine that are reached at {@code address}. */
    public static List<String> command(String address, String greeting) {
        // The jar that the command was started with keeps its name from one release to the next, and this class's own
        // does not.
        String classes = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .map(entry -> Path.of(entry).toAbsolutePath().toString())
                .collect(Collectors.joining(File.pathSeparator));
        return List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx32m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classes,
                GreetingServer.class.getName(),
                address,
                "$WEFT_PORT",
                greeting);
    }

    /** Takes an address, a port and a greeting. */
    public static void main(String[] args) throws IOException {
        List<String> words = List.of(args[2], " from ", System.getenv("WEFT_REPLICA") + "\n");
        HttpServer server = HttpServer.create(
                new InetSocketAddress(InetAddress.getAllByName(args[0])[0], Integer.parseInt(args[1])), 0);
        server.setExecutor(Executors.newCachedThreadPool());
        server.createContext("/", exchange -> {
            try (exchange) {
                exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, 0);
                for (String word : words) {
                    LockSupport.parkNanos(TIME_PER_WORD.toNanos());
                    exchange.getResponseBody().write(word.getBytes(UTF_8));
                    exchange.getResponseBody().flush();
                }
            }
        });
        server.start();
        System.out.println("Listening on port " + args[1] + ", with the GPUs " + System.getenv("CUDA_VISIBLE_DEVICES"));
    }
}
