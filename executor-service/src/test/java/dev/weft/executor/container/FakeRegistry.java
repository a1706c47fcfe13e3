package dev.weft.executor.container;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Serves one image on loopback to those who know the password. It is on plain sockets because an engine tries TLS
 * first, which the JDK's server would leave waiting.
 */
final class FakeRegistry implements AutoCloseable {
    static final String LOGIN = "ada:p@ss:w?rd>>";
    static final String ENCODED = Base64.getEncoder().encodeToString(LOGIN.getBytes(UTF_8));

    static final int MAX_HEADER_CHARS = 1000;

    private static final AtomicInteger MADE = new AtomicInteger();
    private static final int TLS_HANDSHAKE = 0x16;
    private static final int CHUNK_BYTES = 1024;

    private final ServerSocket server = new ServerSocket(0, 16, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Map<String, byte[]> files;
    private final int number = MADE.incrementAndGet();
    private final String repository = "team/trainer" + number;
    private final String manifestDigest;
    private volatile boolean slow;
    private volatile Mode mode = Mode.PRIVATE;

    enum Mode {
        PRIVATE,
        PUBLIC,
        REVOKED,
        SECRETIVE,
        DOWN
    }

    FakeRegistry(byte[] tar) throws IOException, NoSuchAlgorithmException {
        // Padding makes a layer that the engine does not have yet.
        byte[] layer = Arrays.copyOf(tar, tar.length + number * CHUNK_BYTES);
        byte[] config = """
                {"os": "linux", "config": {"Cmd": ["echo", "pulled"]}, "rootfs": {"type": "layers", "diff_ids": ["%s"]}}
                """.formatted(digest(layer)).getBytes(UTF_8);
        byte[] manifest = """
                {"schemaVersion": 2,
                 "config": {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": "%s", "size": %d},
                 "layers": [{"mediaType": "application/vnd.oci.image.layer.v1.tar", "digest": "%s", "size": %d}]}
                """.formatted(digest(config), config.length, digest(layer), layer.length)
                .getBytes(UTF_8);
        manifestDigest = digest(manifest);
        files = Map.of(
                "/v2/",
                new byte[0],
                "/v2/" + repository + "/manifests/1",
                manifest,
                "/v2/" + repository + "/manifests/" + digest(manifest),
                manifest,
                "/v2/" + repository + "/blobs/" + digest(config),
                config,
                "/v2/" + repository + "/blobs/" + digest(layer),
                layer);
        threads.execute(this::accept);
    }

    String address() {
        return "127.0.0.1:" + server.getLocalPort();
    }

    String image() {
        return address() + "/" + repository + ":1";
    }

    String imageByDigest() {
        return address() + "/" + repository + "@" + manifestDigest;
    }

    void turn(Mode next) {
        mode = next;
    }

    void slow(boolean trickle) {
        slow = trickle;
    }

    @Override
    public void close() throws IOException {
        server.close();
        threads.shutdownNow();
    }

    private void accept() {
        while (!server.isClosed()) {
            try {
                Socket client = server.accept();
                threads.execute(() -> serve(client));
            } catch (IOException closed) {
                return;
            }
        }
    }

    @SuppressWarnings("EmptyCatch") // An engine that gives up a pull just hangs up.
    private void serve(Socket client) {
        try (client) {
            BufferedReader request = new BufferedReader(new InputStreamReader(client.getInputStream(), ISO_8859_1));
            OutputStream out = client.getOutputStream();
            if (request.read() == TLS_HANDSHAKE) {
                out.write("HTTP/1.1 400 Bad Request\r\n\r\n".getBytes(UTF_8));
                return;
            }
            List<String> head =
                    request.lines().takeWhile(line -> !line.isEmpty()).toList();
            byte[] file = files.get(head.get(0).split(" ", -1)[1]);
            if (head.stream().anyMatch(line -> line.length() > MAX_HEADER_CHARS)) {
                reply(out, "431 Request Header Fields Too Large", new byte[0]);
            } else if (mode == Mode.DOWN) {
                reply(out, "503 Service Unavailable", error("UNAVAILABLE"));
            } else if (mode == Mode.SECRETIVE && (file == null || file.length > 0)) {
                reply(out, "404 Not Found", error("MANIFEST_UNKNOWN"));
            } else if (mode == Mode.REVOKED
                    || (mode == Mode.PRIVATE && !head.contains("Authorization: Basic " + ENCODED))) {
                reply(out, "401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"test\"", error("UNAUTHORIZED"));
            } else if (file == null) {
                reply(out, "404 Not Found", error("MANIFEST_UNKNOWN"));
            } else {
                reply(out, "200 OK\r\nContent-Type: application/vnd.oci.image.manifest.v1+json", file);
            }
        } catch (IOException | InterruptedException hungUp) {
        }
    }

    private void reply(OutputStream out, String status, byte[] body) throws IOException, InterruptedException {
        out.write(("HTTP/1.1 " + status + "\r\nConnection: close\r\nContent-Length: " + body.length + "\r\n\r\n")
                .getBytes(UTF_8));
        for (int sent = 0; sent < body.length; sent += CHUNK_BYTES) {
            out.write(body, sent, Math.min(CHUNK_BYTES, body.length - sent));
            if (slow && sent > body.length / 2) {
                Thread.sleep(100);
            }
        }
    }

    private static byte[] error(String code) {
        return ("{\"errors\": [{\"code\": \"" + code + "\", \"message\": \"no\"}]}").getBytes(UTF_8);
    }

    private static String digest(byte[] bytes) throws NoSuchAlgorithmException {
        return "sha256:"
                + HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
    }
}
