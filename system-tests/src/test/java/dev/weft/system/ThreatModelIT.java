package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.client.command.WeftClient;
import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.PublicKeyPin;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.json.Json;
import dev.weft.executor.join.GatewayClient;
import dev.weft.platform.access.ServerLogins;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Tries each thing that the threat model in docs/access.md says that someone cannot do. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class ThreatModelIT {
    private static final String LISTENING = "0A";

    /** Answers with the headers that it was sent, as a page that sets a cookie. */
    private static final String ECHO = """
            import com.sun.net.httpserver.HttpServer;
            class Echo {
                public static void main(String[] port) throws Exception {
                    var server = HttpServer.create(new java.net.InetSocketAddress("127.0.0.1", Integer.parseInt(port[0])), 0);
                    server.createContext("/", call -> {
                        call.getResponseHeaders().set("Content-Type", "text/html");
                        call.getResponseHeaders().set("Set-Cookie", "planted=1");
                        call.sendResponseHeaders(200, 0);
                        call.getResponseBody().write(call.getRequestHeaders().entrySet().toString().getBytes());
                        call.close();
                    });
                    server.start();
                }
            }
            """;

    private final Caller admin;
    private final ProcessHandle up;
    private final Path data;
    private final URI https;

    ThreatModelIT(LocalStack stack) {
        this.admin = stack.admin();
        this.up = stack.process().process().toHandle();
        this.data = stack.folder().resolve("data");
        this.https = URI.create(stack.process().awaitOutput("HTTPS: +(\\S+),"));
    }

    @Test
    void someoneOnTheNetworkCannotReadWhatPassesBetweenTheGatewayAndUsersOrHosts() throws Exception {
        String mark = "mark-" + UUID.randomUUID();
        String credential = PublicKeyPin.in(admin.token())
                .orElseThrow()
                .onto(joined("overheard").token());
        try (var secure = new Wiretap(https);
                var plain = new Wiretap(admin.url())) {
            for (Wiretap wire : List.of(secure, plain)) {
                new Caller(wire.url(), admin.token()).submit("echo " + mark);
                assertThat(GatewayClient.connect(wire.url(), credential).self()).isPresent();
            }

            String[] secrets = {mark, PublicKeyPin.strip(admin.token()), PublicKeyPin.strip(credential)};
            assertThat(secure.heard.toString()).isNotEmpty().doesNotContain(secrets);
            assertThat(plain.heard.toString())
                    .as("the same tap reads the loopback port")
                    .contains(secrets);
        }
    }

    @Test
    void someoneOnTheNetworkCannotChangeWhatPassesOrStandInForTheGateway() throws Exception {
        try (var wire = new Wiretap(https)) {
            String id = admin.awaitEnd(admin.submit("seq 20000")).id();
            wire.alterAt = 12_000;

            assertThatThrownBy(() -> new WeftClient(wire.url(), admin.token()).logs(id))
                    .hasMessageContaining("lost the connection");
        }
        assertThatThrownBy(() -> new WeftClient(https, new PublicKeyPin("0".repeat(64)).onto(admin.token())).hosts())
                .hasMessageContaining("the token pins another key");
    }

    @Test
    void anotherUserOfTheMachineCannotUseAnInnerPortOrKafka() throws Exception {
        assumeEmbeddedServers();
        List<Integer> kafkas = new ArrayList<>();
        List<Integer> inner = new ArrayList<>(listeningPorts());
        inner.removeAll(List.of(admin.url().getPort(), https.getPort()));
        for (int port : inner) {
            // Not even an admin's token opens them.
            var stranger = new Caller(URI.create("http://127.0.0.1:" + port), admin.token());
            try {
                for (String path : List.of(
                        "/v1/jobs", "/internal/fleet", "/hosts/a/internal/logs", "/metrics", "/actuator/mappings")) {
                    assertThat(stranger.post(path, "", "X-Weft-User", "admin", "X-Weft-Role", "admin")
                                    .statusCode())
                            .isEqualTo(401);
                    assertThat(stranger.get(path).statusCode()).isEqualTo(401);
                }
            } catch (IOException notHttp) {
                kafkas.add(port);
            }
        }
        assertThat(inner)
                .as("four services, the gateway's private port, the broker and its controller")
                .hasSize(7);
        assertThat(kafkas).hasSize(2).allSatisfy(this::assertKafkaWantsItsPassword);
    }

    private void assertKafkaWantsItsPassword(int port) throws IOException {
        Properties login = ServerLogins.readKafkaConfig(data.resolve("kafka/client.properties"));
        login.put("bootstrap.servers", "127.0.0.1:" + port);
        login.put("sasl.jaas.config", login.getProperty("sasl.jaas.config").replace(secret("kafka/password"), "wrong"));
        try (Admin kafka = Admin.create(login)) {
            assertThatThrownBy(() -> kafka.listTopics().names().get())
                    .hasCauseInstanceOf(SaslAuthenticationException.class);
        }
    }

    @Test
    void anotherUserOfTheMachineCannotUsePostgres() throws Exception {
        assumeEmbeddedServers();
        String url = "jdbc:postgresql://127.0.0.1:"
                + Files.readAllLines(data.resolve("postgres/data/postmaster.pid"))
                        .get(3) + "/postgres";

        assertThatThrownBy(() -> DriverManager.getConnection(url, "weft", "wrong"))
                .hasMessageContaining("password authentication failed");
        DriverManager.getConnection(url, "weft", secret("postgres/password")).close();
    }

    @Test
    void anotherUserOfTheMachineCannotReadTheDataFolderOrFindACredentialElsewhere() throws Exception {
        assumeEmbeddedServers();
        String job = admin.awaitEnd(admin.submit("env")).id();
        List<String> seen = new ArrayList<>(List.of(admin.client().logs(job)));
        Stream.concat(Stream.of(up), up.descendants())
                .forEach(process -> process.info().commandLine().ifPresent(seen::add));
        assertThat(seen)
                .anyMatch(text -> text.contains("WEFT_JOB_ID"))
                .anyMatch(text -> text.contains("--listen_addresses"));

        for (String file : List.of(
                "admin.token",
                "join.token",
                "metrics.token",
                "inner.token",
                "secrets.key",
                "kafka/password",
                "postgres/password")) {
            String secret = secret(file);
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(data.resolve(file))))
                    .as(file)
                    .isEqualTo("rw-------");
            assertThat(seen).as(file).noneMatch(text -> text.contains(secret));
            assertThat(Disk.filesHolding(secret, data.resolve("logs"))).as(file).isEmpty();
        }
        for (String folder : List.of("kafka", "postgres", "logs", "tmp")) {
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(data.resolve(folder))))
                    .as(folder)
                    .isEqualTo("rwx------");
        }
    }

    @Test
    void aTokensHolderCannotReadTheEnvOrLogsOfAnothersJobEvenAsAViewerOfTheSameName() throws Exception {
        Caller ann = caller("ann", Role.USER);
        String id = ann.submit("echo mine", "env", Map.of("KEY", "for-ann-alone"));
        assertThat(ann.awaitEnd(id).user()).isEqualTo("ann");

        for (Caller other : List.of(caller("bob", Role.USER), caller("vic", Role.VIEWER), caller("ann", Role.VIEWER))) {
            assertThat(other.client().get(id).spec().launch().env()).isEmpty();
            assertThat(other.get("/v1/jobs").body()).contains(id).doesNotContain("for-ann-alone");
            assertThat(other.get("/v1/jobs/" + id + "/logs").statusCode()).isEqualTo(403);
            assertThat(other.post("/v1/jobs/" + id + "/cancel", "", "X-Weft-Role", "admin", "X-Weft-User", "ann")
                            .statusCode())
                    .isEqualTo(403);
        }
        for (Caller allowed : List.of(ann, admin)) {
            assertThat(allowed.client().get(id).spec().launch().env()).containsEntry("KEY", "for-ann-alone");
            assertThat(allowed.client().logs(id)).isEqualTo("mine\n");
            assertThat(allowed.post("/v1/jobs/" + id + "/cancel", "").statusCode())
                    .isEqualTo(200);
        }
    }

    @Test
    void aTokensHolderCannotReadOrChangeAnothersService() throws Exception {
        Caller ann = caller("ann", Role.USER);
        Caller bob = caller("bob", Role.USER);
        String owned = "/v1/services/owned";
        String spec = "{\"command\": [\"true\"], \"minReplicas\": 0, \"env\": {\"KEY\": \"for-ann-alone\"}}";
        try {
            assertThat(ann.send("PUT", owned, spec).body()).contains("for-ann-alone");

            assertThat(admin.get(owned).body()).contains("for-ann-alone");
            assertThat(List.of(bob.get(owned).body(), bob.get("/v1/services").body()))
                    .allSatisfy(body -> assertThat(body).contains("owned").doesNotContain("for-ann-alone"));
            Caller namesake = caller("ann", Role.VIEWER);
            assertThat(namesake.get(owned).body() + namesake.get("/v1/services").body())
                    .contains("owned")
                    .doesNotContain("for-ann-alone");
            assertThat(List.of(
                            namesake.get(owned + "/logs"),
                            bob.get(owned + "/logs"),
                            bob.send("PUT", owned, spec),
                            bob.post(owned + "/rollback", ""),
                            bob.send("DELETE", owned, "")))
                    .allMatch(reply -> reply.statusCode() == 403);
        } finally {
            assertThat(ann.send("DELETE", owned, "").statusCode()).isEqualTo(204);
        }
    }

    @Test
    void aTokensHolderCannotOpenAShellInAnothersJob(@TempDir Path gates) throws Exception {
        var ann = caller("exec-ann", Role.USER);
        var bob = caller("exec-bob", Role.USER);
        var viewer = caller("exec-ann", Role.VIEWER);
        String id = ann.awaitRunning(ann.submit(until(gates.resolve("never")))).id();
        String bobs =
                bob.awaitRunning(bob.submit(until(gates.resolve("never")))).id();
        String exec = "/v1/jobs/" + id + "/exec";
        String session = json(ann.post(exec, "{}")).path("id").asString();

        assertThat(bob.post(exec, "{}").statusCode()).isEqualTo(403);
        assertThat(viewer.post(exec, "{}").statusCode()).isEqualTo(403);
        String asAdmin = ann.awaitRunning(caller("exec-ann", Role.ADMIN).submit(until(gates.resolve("never"))))
                .id();
        assertThat(ann.post("/v1/jobs/" + asAdmin + "/exec", "{}").statusCode()).isEqualTo(403);
        assertThat(bob.get(exec + "/" + session + "/output").statusCode()).isEqualTo(403);
        assertThat(bob.get("/v1/jobs/" + bobs + "/exec/" + session + "/output").statusCode())
                .isEqualTo(404);
        assertThat(ann.post(exec, "{\"host\": \"other\"}").body()).contains("host must be one of host-");
        assertThat(ann.post(exec + "/" + session + "/input", "{\"sequence\": 0, \"data\": \"?\"}")
                        .body())
                .contains("must be Base64");
        assertThat(admin.send("DELETE", exec + "/" + session, "").statusCode()).isEqualTo(204);

        ann.awaitEnd(ann.client().cancel(id).id());
        assertThat(ann.post(exec, "{}").body()).contains("not_running");
    }

    @Test
    void aTokensHolderCannotStopOrReprioritizeAnothersWork(@TempDir Path gates) throws Exception {
        Caller ann = caller("ann", Role.USER);
        Caller bob = caller("bob", Role.USER);
        Map<String, String> env = Map.of("KEY", "for-ann-alone");
        String first = ann.submit(until(gates.resolve("open")), "env", env, "labels", Map.of("owned", "yes"));
        String held = ann.submit("true", "env", env, "after", List.of(first));

        try (Stream<String> lines =
                bob.lines("/v1/events?job=" + held + "&after=0").body()) {
            assertThat(lines.filter(line -> line.contains(held)).findFirst().orElseThrow())
                    .doesNotContain("for-ann-alone");
        }
        var dryRun = bob.post("/v1/jobs?dryRun=true", "{\"command\": [\"true\"], \"gpus\": 16}");
        assertThat(dryRun.statusCode()).isEqualTo(200);
        assertThat(dryRun.body()).doesNotContain("for-ann-alone");

        assertThat(bob.post("/v1/jobs/" + first + "/cancel", "").statusCode()).isEqualTo(403);
        assertThat(bob.post("/v1/jobs/cancel?label=owned=yes", "").statusCode()).isEqualTo(200);
        assertThat(bob.post("/v1/jobs/cancel?label=owned=yes&user=ann", "").statusCode())
                .isEqualTo(403);
        assertThat(bob.send("PUT", "/v1/jobs/" + held + "/priority", "{\"priority\": 1}")
                        .statusCode())
                .isEqualTo(403);
        Files.createFile(gates.resolve("open"));
        assertThat(ann.awaitEnd(held).state()).isEqualTo(JobState.SUCCEEDED);
    }

    @Test
    void aTokensHolderCannotUseAQueueThatIsClosedToThem() throws Exception {
        admin.send("PUT", "/v1/queues/closed", "{\"members\": [\"ann\"]}");
        String request = Json.write(Map.of("user", "bob", "role", "user", "defaultQueue", "closed"));
        var bob = new Caller(
                admin.url(),
                json(admin.post("/v1/tokens", request)).path("token").asString());
        String work = "{\"command\": [\"true\"], \"queue\": \"closed\"}";

        assertThat(List.of(
                        bob.post("/v1/jobs", work),
                        bob.post("/v1/jobs", "{\"command\": [\"true\"]}"),
                        bob.send("PUT", "/v1/services/intruder", work),
                        bob.send("PUT", "/v1/secrets/planted", "{\"value\": \"x\", \"queue\": \"closed\"}")))
                .allSatisfy(reply -> assertThat(reply.body()).contains("not_a_member"));
        assertThat(caller("ann", Role.USER).post("/v1/jobs", work).statusCode()).isEqualTo(201);
    }

    @Test
    void aReplicaCannotSeeTheCallersTokenOrCookiesOrRunAPageAsTheGateways(@TempDir Path folder) throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Path source = Files.writeString(folder.resolve("Echo.java"), ECHO);
        admin.client().putService("echo", Map.of("command", List.of(java, source.toString(), "$WEFT_PORT")));
        try {
            patiently().until(() -> admin.client().service("echo").readyReplicas() == 1);
            Caller client = caller("app", Role.CLIENT);

            var reply = client.post(
                    "/v1/services/echo/proxy/",
                    "",
                    "Cookie",
                    "session=mine",
                    "X-Api-Key",
                    client.token(),
                    "X-Plain",
                    "passes");

            assertThat(reply.body())
                    .contains("passes")
                    .doesNotContain(PublicKeyPin.strip(client.token()), "session=mine");
            assertThat(reply.headers().allValues("Content-Security-Policy")).contains("sandbox");
            assertThat(reply.headers().allValues("Set-Cookie")).isEmpty();
        } finally {
            admin.send("DELETE", "/v1/services/echo", "");
            patiently().until(() -> admin.client().grid().services().isEmpty());
        }
    }

    @Test
    void aJoinedHostCannotSubmit() throws Exception {
        Caller host = joined("submitter");
        String work = "{\"command\": [\"true\"]}";

        assertThat(List.of(host.post("/v1/jobs", work), host.send("PUT", "/v1/services/own", work)))
                .allMatch(reply -> reply.statusCode() == 403);
    }

    @Test
    void aJoinedHostCannotReadOtherHostsWork(@TempDir Path gates) throws Exception {
        Caller host = joined("reader");
        admin.send("PUT", "/v1/secrets/for-one-host", "{\"value\": \"hunter2\"}");
        String id = admin.submit(until(gates.resolve("never")), "secretEnv", Map.of("KEY", "for-one-host"));
        String other = admin.awaitRunning(id).attempts().get(0).hosts().get(0);
        String journal = Json.MAPPER
                .readTree(Files.readString(data.resolve("executor/hosts/" + other + "/journal.json")))
                .path("journalId")
                .asString();

        assertThat(host.get(HostProtocol.SET + "?journal=" + journal).statusCode())
                .isEqualTo(204);
        assertThat(host.get(HostProtocol.SECRETS + "/" + id + "/1").body()).contains("not_assigned");
        assertThat(List.of(host.get("/v1/jobs/" + id), host.get("/v1/jobs/" + id + "/logs")))
                .allMatch(reply -> reply.statusCode() == 403);
    }

    @Test
    void aJoinedHostCannotSpeakForAnotherHost() throws Exception {
        var report = new HostReport(
                "default",
                "host-1",
                "http://127.0.0.1",
                "127.0.0.1",
                1,
                Set.of(),
                true,
                "j",
                SetVersion.NONE,
                List.of(),
                List.of(),
                null,
                null,
                null,
                null);

        assertThat(joined("speaker")
                        .post(HostProtocol.REPORTS, Json.write(report))
                        .body())
                .contains("speaks only for speaker");
    }

    @Test
    void aJoinTokensHolderCannotTakeTheNameOfAnotherHost() throws Exception {
        Caller first = joined("first");

        for (String name : List.of("host-1", "first")) {
            assertThat(apply(name, "c".repeat(64)).body()).contains("name_taken");
        }
        assertThat(first.get(HostProtocol.SELF).statusCode()).isEqualTo(200);
    }

    private Caller caller(String user, Role role) {
        return new Caller(admin.url(), admin.client().createToken(user, role));
    }

    /** It has its credential, and never reports, so the pool does not change. */
    private Caller joined(String host) throws Exception {
        String credential = UUID.randomUUID() + "" + UUID.randomUUID();
        assertThat(apply(host, credential).statusCode()).isEqualTo(200);
        return new Caller(admin.url(), credential);
    }

    private HttpResponse<String> apply(String host, String credential) throws Exception {
        return new Caller(admin.url(), secret("join.token"))
                .post(HostProtocol.JOIN, Json.write(new HostProtocol.Application(host, "default", credential)));
    }

    private void assumeEmbeddedServers() {
        assumeTrue(Files.exists(data.resolve("kafka")), "the servers are not the embedded ones");
    }

    private String secret(String file) throws IOException {
        return PublicKeyPin.strip(Files.readString(data.resolve(file)).strip());
    }

    /** Those of the stack's own process, from the kernel's tables: local address, state, and the socket's inode. */
    private List<Integer> listeningPorts() throws IOException {
        Path process = Path.of("/proc", Long.toString(up.pid()));
        Set<String> open = new HashSet<>();
        try (Stream<Path> files = Files.list(process.resolve("fd"))) {
            for (Path file : files.toList()) {
                try {
                    open.add(Files.readSymbolicLink(file).toString());
                } catch (NoSuchFileException closedMeanwhile) {
                    // So it was no listener.
                }
            }
        }
        List<String> sockets = new ArrayList<>(Files.readAllLines(process.resolve("net/tcp")));
        if (Files.exists(process.resolve("net/tcp6"))) {
            sockets.addAll(Files.readAllLines(process.resolve("net/tcp6")));
        }
        return sockets.stream()
                .map(line -> line.strip().split("\\s+", -1))
                .filter(socket -> socket[3].equals(LISTENING) && open.contains("socket:[" + socket[9] + "]"))
                .map(socket -> Integer.parseInt(socket[1].substring(socket[1].indexOf(':') + 1), 16))
                .distinct()
                .toList();
    }
}
