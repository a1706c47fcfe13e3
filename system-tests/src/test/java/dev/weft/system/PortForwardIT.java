package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.tunnel.Multiplexer;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** From {@code weft port-forward} to small servers in processes and containers, on the stack's hosts and a joined one. */
@ExtendWith(SharedStack.class)
@Tag("slow")
@SuppressWarnings("AddressSelection") // The addresses are literals.
class PortForwardIT {

    private static final String PYTHON = "/usr/bin/python3";

    /** Sends its name, and then all that it is sent. Like Jupyter, it moves on to the next port if its own is taken. */
    private static final String ECHO_SERVER = """
            import os, socket, sys, threading
            name, port = sys.argv[1], int(sys.argv[2])
            while True:
                try:
                    server = socket.create_server(("127.0.0.1", port), backlog=256)
                    break
                except OSError:
                    port += 1
            print("listening", flush=True)
            def serve(client):
                with client:
                    client.sendall(name.encode())
                    for data in iter(lambda: client.recv(65536), b""):
                        if data == b"!":
                            client.sendall(bytes(2_000_000))
                            os._exit(1)
                        client.sendall(data)
            while True:
                threading.Thread(target=serve, args=(server.accept()[0],)).start()
            """;

    private static final Path PLUGINS = Path.of("/usr/lib/cni");

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final LocalStack stack;
    private final Caller admin;
    private final int port;

    @TempDir
    Path folder;

    PortForwardIT(LocalStack stack) throws IOException {
        assumeTrue(Files.isExecutable(Path.of(PYTHON)), "needs Python");
        this.stack = stack;
        this.admin = stack.admin();
        try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            this.port = free.getLocalPort();
        }
    }

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    @Test
    void aTunnelWaitsForItsJobCarriesEveryByteFollowsARetryAndEndsWithTheJob() throws Exception {
        Caller ann = as("ann", Role.USER);
        Path gate = folder.resolve("gate");
        String before = admin.submit(Caller.until(gate));
        String id = serve(ann, "A", "after", List.of(before), "retries", 1);

        try (var forward = ForwardedPort.start(folder, ann, id, String.valueOf(port))) {
            forward.command().awaitOutput("Waiting for " + id);
            Files.createFile(gate);
            awaitListening(ann, id, 1);
            // The job runs on this machine, where the command must not take its port.
            assertThat(forward.number()).isNotEqualTo(port);
            assertThatThrownBy(() -> new Socket("127.0.0.2", forward.number()).close())
                    .isInstanceOf(ConnectException.class);
            try (Socket idle = forward.connect()) {
                assertEchoes(forward, 'A', Multiplexer.MAX_CONNECTIONS + 20, 10_000);
                assertEchoes(forward, 'A', 2, 3_000_000);
                assertLastWordsArrive(idle);
            }
            awaitListening(ann, id, 2);
            forward.command().awaitOutput("(?s)Forwarding.*Forwarding");
            try (Socket again = forward.connect()) {
                assertLastWordsArrive(again);
            }
            assertThat(forward.command().awaitExit())
                    .as(forward.command().said())
                    .isZero();
            assertThat(forward.command().said()).contains("The tunnel has ended", "failed");
        }
    }

    @Test
    void onlyTheOwnerGetsATunnelToADeclaredPortAndLosesItWithTheirToken() throws Exception {
        Caller ann = as("ann-revoked", Role.USER);
        String id = serve(ann, "A");
        awaitListening(ann, id, 1);
        String tunnels = "/v1/jobs/" + id + "/tunnels";
        String body = Json.write(Map.of("port", port));
        String open =
                tunnels + "/" + Caller.json(ann.post(tunnels, body)).path("id").asString();

        for (Caller other : List.of(admin, as("bob", Role.USER), as("ann-revoked", Role.VIEWER))) {
            assertThat(List.of(
                            other.post(tunnels, body),
                            other.get(open + "/output"),
                            other.post(open + "/input", "{\"sequence\": 0}"),
                            other.send("DELETE", open, "")))
                    .allMatch(reply -> reply.statusCode() == 403);
        }
        assertThat(admin.get(open.replace("/tunnels/", "/exec/") + "/output").statusCode())
                .isEqualTo(404);
        assertThat(ann.post(tunnels, Json.write(Map.of("port", port + 1))).body())
                .contains("invalid_field", "--ports " + (port + 1));
        assertThat(ann.post("/v1/jobs", "{\"command\": [\"true\"], \"ports\": [65536]}")
                        .body())
                .contains("invalid_field", "65535");

        try (var forward = ForwardedPort.start(folder, ann, id, "0:" + port);
                Socket connection = forward.connect()) {
            assertThat(connection.getInputStream().read()).isEqualTo('A');
            assertThat(IntStream.range(0, 6))
                    .allSatisfy(more ->
                            assertThat(ann.post(tunnels, body).statusCode()).isEqualTo(201));
            assertThat(ann.post(tunnels, body).body()).contains("too_many_sessions");

            for (JsonNode token :
                    Caller.json(admin.get("/v1/tokens?limit=1000")).path("items")) {
                if (token.path("user").asString().equals("ann-revoked")) {
                    admin.send("DELETE", "/v1/tokens/" + token.path("id").asString(), "");
                }
            }
            assertThatThrownBy(() -> connection.getInputStream().read()).isInstanceOf(SocketException.class);
            assertThat(forward.command().awaitExit()).isNotZero();
            assertThat(forward.command().said()).contains("token");
        }
    }

    @Test
    void usersWhoAskForOnePortEachReachTheirOwnServerAndNobodyElses() throws Exception {
        Caller ann = as("ann", Role.USER);
        Caller bob = as("bob", Role.USER);
        String anns = serve(ann, "A");
        awaitListening(ann, anns, 1);
        String bobs = bob.submit("sleep 600", "ports", List.of(port));
        bob.awaitRunning(bobs);

        try (var forward = ForwardedPort.start(folder, bob, bobs, String.valueOf(port))) {
            try (Socket refused = forward.connect()) {
                assertThatThrownBy(() -> refused.getInputStream().read()).isInstanceOf(SocketException.class);
            }
            forward.command().awaitOutput("belongs to a process outside the job");

            // A server that `weft exec` starts is the job's too.
            assertThat(bob.post("/v1/jobs/" + bobs + "/exec", Json.write(Map.of("command", echoServer("B"))))
                            .statusCode())
                    .isEqualTo(201);
            patiently().ignoreExceptions().untilAsserted(() -> assertEchoes(forward, 'B', 1, 10));
            assertThat(forward.command().said()).contains("is forwarded in its place");

            admin.awaitEnd(ann.client().cancel(anns).id());
            assertEchoes(forward, 'B', 1, 10);
        }
    }

    @Test
    void aContainerOnTheHostsNetworkIsReached(Podman podman) throws Exception {
        Caller ann = as("ann", Role.USER);
        String id = serveInContainer(ann);
        try (var forward = ForwardedPort.start(folder, ann, id, "0:" + port)) {
            assertEchoesOverHttp(forward);
        }
    }

    @Test
    void aJoinedHostForwardsToAProcessAndToAContainersLoopbackAndSaysWhenItIsTooOld() throws Exception {
        Caller ann = as("ann", Role.USER);
        Process engine = startEngineWithABridge();
        Jvm host = Jvm.start(
                LocalStack.JAR,
                folder,
                Map.of("DOCKER_HOST", "unix://" + folder.resolve("engine/podman.sock")),
                List.of(
                        "executor",
                        "--join",
                        admin.url().toString(),
                        "--gpus",
                        "2",
                        "--name",
                        "tunnelled",
                        "--pool",
                        "tunnelled",
                        "--data",
                        "tunnelled",
                        "--allow-processes",
                        "--token-file",
                        stack.folder().resolve("data/admin.token").toString()));
        try {
            patiently().until(() -> admin.get("/v1/hosts/tunnelled").body().contains("container"));
            patiently()
                    .until(() -> admin.send("PUT", "/v1/queues/tunnelled", "{\"pool\": \"tunnelled\"}")
                                    .statusCode()
                            < 300);
            String process = serve(ann, "A", "queue", "tunnelled");
            // It asks for the same port, which is free in its own network.
            String container = serveInContainer(ann, "queue", "tunnelled");
            awaitListening(ann, process, 1);
            try (var toProcess = ForwardedPort.start(folder, ann, process, "0:" + port);
                    var toContainer = ForwardedPort.start(folder, ann, container, "0:" + port)) {
                assertEchoes(toProcess, 'A', 8, 1_000_000);
                assertEchoesOverHttp(toContainer);
            }
            admin.awaitEnd(ann.client().cancel(container).id());

            host.kill();
            assertThat(askAnOldExecutor(ann, process)).contains("executor_too_old", "upgrade");
            ann.client().cancel(process);
        } finally {
            host.kill();
            Jvm.start(LocalStack.JAR, folder, Map.of(), List.of("down", "--data", "tunnelled"))
                    .awaitExit();
            engine.destroyForcibly().waitFor();
            patiently()
                    .until(() -> List.of(204, 404)
                            .contains(admin.send("DELETE", "/v1/hosts/tunnelled", "")
                                    .statusCode()));
            admin.send("DELETE", "/v1/queues/tunnelled", "");
        }
    }

    /** Takes the host's place, and answers as an executor does that has no route for tunnels. */
    private String askAnOldExecutor(Caller owner, String id) throws Exception {
        var old = new Caller(
                admin.url(),
                Files.readString(folder.resolve("tunnelled/host.credential")).strip());
        Future<?> answering = threads.submit(() -> {
            while (true) {
                for (JsonNode query : Caller.json(old.get(HostProtocol.QUERIES))) {
                    old.post(
                            HostProtocol.ANSWERS + "/" + query.path("id").asString() + "?status=404",
                            "{\"code\": \"no_such_route\"}");
                }
            }
        });
        try {
            return patiently()
                    .until(
                            () -> owner.post("/v1/jobs/" + id + "/tunnels", Json.write(Map.of("port", port))),
                            reply -> reply.statusCode() != 503)
                    .body();
        } finally {
            answering.cancel(true);
        }
    }

    /** The engine has a network namespace of its own, so its bridge changes nothing on this machine. */
    private Process startEngineWithABridge() throws IOException {
        assumeTrue(Files.isDirectory(PLUGINS), "needs Podman's network plugins");
        Path engine = Files.createDirectory(folder.resolve("engine"));
        Files.createSymbolicLink(engine.resolve("no-plugins"), PLUGINS);
        Files.writeString(Files.createDirectory(engine.resolve("networks")).resolve("podman.conflist"), """
                {"cniVersion": "0.4.0", "name": "podman", "plugins": [{"type": "bridge", "bridge": "weft0",
                  "ipam": {"type": "host-local", "dataDir": "/run/cni", "ranges": [[{"subnet": "10.88.0.0/16"}]]}}]}""");
        Process service = new ProcessBuilder(
                        "unshare", "--net", Jvm.ROOT.resolve(".ci/podman.sh").toString(), engine.toString())
                .redirectErrorStream(true)
                .redirectOutput(engine.resolve("service.log").toFile())
                .start();
        patiently().until(() -> !service.isAlive() || Files.exists(engine.resolve("podman.sock")));
        assumeTrue(service.isAlive(), "needs root, Podman and static BusyBox");
        return service;
    }

    private Caller as(String user, Role role) {
        return new Caller(admin.url(), admin.client().createToken(user, role));
    }

    private List<String> echoServer(String name) {
        return List.of(PYTHON, "-c", ECHO_SERVER, name, String.valueOf(port));
    }

    private String serve(Caller owner, String name, Object... fields) {
        return owner.submit(
                "",
                Stream.concat(Stream.of("command", echoServer(name), "ports", List.of(port)), Stream.of(fields))
                        .toArray());
    }

    private String serveInContainer(Caller owner, Object... fields) {
        String script = """
                mkdir -p /www/cgi-bin && cd /www
                echo '#!/bin/sh
                head -c $CONTENT_LENGTH >/$$; printf "Content-Type: text/plain\\r\\n\\r\\n"; cat /$$' >cgi-bin/echo
                chmod +x cgi-bin/echo
                exec httpd -f -p 127.0.0.1:""" + port;
        String id = owner.submit(
                script,
                Stream.concat(Stream.of("image", Podman.IMAGE, "ports", List.of(port)), Stream.of(fields))
                        .toArray());
        JobView job = owner.awaitJob(
                id, now -> now.state() == JobState.RUNNING || now.state().hasEnded());
        assertThat(job.state()).as("%s", job).isEqualTo(JobState.RUNNING);
        return id;
    }

    private static void awaitListening(Caller owner, String id, int attempt) {
        owner.awaitJob(
                id, job -> job.state() == JobState.RUNNING && job.attempts().size() == attempt);
        patiently()
                .until(() -> owner.get("/v1/jobs/" + id + "/logs?attempt=" + attempt)
                        .body()
                        .contains("listening"));
    }

    /** All the connections are made before the first is used, and each ends its input before it has read everything. */
    private void assertEchoes(ForwardedPort forward, char name, int connections, int length) throws Exception {
        int local = forward.number();
        List<Socket> sockets = new ArrayList<>();
        while (sockets.size() < connections) {
            sockets.add(ForwardedPort.connect(local));
        }
        List<Future<?>> checks = new ArrayList<>();
        for (Socket socket : sockets) {
            byte[] bytes = new byte[length];
            new Random(checks.size()).nextBytes(bytes);
            // A piece that is only "!" would end the server.
            for (int index = 0; index < length; index++) {
                bytes[index] = bytes[index] == '!' ? 0 : bytes[index];
            }
            checks.add(threads.submit(() -> {
                socket.getOutputStream().write(bytes);
                socket.shutdownOutput();
                return null;
            }));
            checks.add(threads.submit(() -> {
                try (socket) {
                    assertThat(socket.getInputStream().read())
                            .as(forward.command().said())
                            .isEqualTo(name);
                    assertThat(Arrays.mismatch(socket.getInputStream().readAllBytes(), bytes))
                            .isEqualTo(-1);
                    return null;
                }
            }));
        }
        for (Future<?> check : checks) {
            check.get();
        }
    }

    private static void assertEchoesOverHttp(ForwardedPort forward) throws Exception {
        byte[] bytes = new byte[3_000_000];
        new Random(1).nextBytes(bytes);
        HttpRequest request = HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + forward.number() + "/cgi-bin/echo"))
                .version(HttpClient.Version.HTTP_1_1)
                .POST(HttpRequest.BodyPublishers.ofByteArray(bytes))
                .build();
        HttpClient http = HttpClient.newHttpClient();
        List<CompletableFuture<HttpResponse<byte[]>>> replies = Stream.generate(
                        () -> http.sendAsync(request, HttpResponse.BodyHandlers.ofByteArray()))
                .limit(4)
                .toList();
        for (CompletableFuture<HttpResponse<byte[]>> reply : replies) {
            assertThat(reply).as(() -> forward.command().said()).succeedsWithin(Jvm.PATIENCE);
            assertThat(Arrays.mismatch(reply.get().body(), bytes)).isEqualTo(-1);
        }
    }

    /** The server sends more than a window holds, and exits. */
    private static void assertLastWordsArrive(Socket connection) throws IOException {
        assertThat(connection.getInputStream().read()).isEqualTo('A');
        connection.getOutputStream().write('!');
        assertThat(connection.getInputStream().readAllBytes().length).isEqualTo(2_000_000);
    }
}
