package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.client.command.WeftClient;
import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.PublicKeyPin;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import dev.weft.stack.servers.ReservedPort;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** A stack with no hosts of its own, and two joined executors. The tests build the cluster and then break it, in order. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class ClusterIT {
    private static final Map<String, Jvm> HOSTS = new HashMap<>();
    private static final Path TORCHRUN = Path.of("/usr/bin/torchrun");

    /** Debian's torch 1.13 cannot read its own default for the first two on Python 3.11. */
    private static final Map<String, String> TORCH_ENV = Map.of(
            "PET_REDIRECTS",
            "1",
            "PET_TEE",
            "1",
            "PET_MONITOR_INTERVAL",
            "0.2",
            "PET_LOG_DIR",
            "torchrun",
            "GLOO_SOCKET_IFNAME",
            "lo");

    /** On loopback too, but like a network's address it leaves the same port of 127.0.0.1 to plain HTTP. */
    private static final String LISTEN = "127.0.0.2";

    @TempDir
    static Path folder;

    private static ReservedPort port;
    private static LocalStack stack;
    private static Caller admin;
    private static Path joinToken;

    @BeforeAll
    static void start() throws IOException {
        port = ReservedPort.any();
        stack = new LocalStack(folder);
        up();
        joinToken = Path.of(stack.process().awaitOutput("executor --join " + secureUrl() + " --token-file (\\S+)\n"));
        HOSTS.put("a", join("a", "a", joinToken, "--allow-processes"));
        HOSTS.put("b", join("b", "b", folder.resolve("data/admin.token")));
        patiently().until(() -> admin.client().hosts().size() == 2);
    }

    @AfterAll
    static void stop() throws Exception {
        try {
            for (String host : HOSTS.keySet()) {
                stack.run("down", "--data", host).awaitExit();
            }
        } finally {
            HOSTS.values().forEach(Jvm::kill);
            stack.close();
            port.close();
        }
    }

    private static void up() throws IOException {
        String number = String.valueOf(port.number());
        admin = stack.upWith("--no-hosts", "--listen", LISTEN, "--port", number, "--tls-port", number);
    }

    private static String secureUrl() {
        return "https://" + LISTEN + ":" + port.number();
    }

    private static Jvm join(String name, String data, Path token, String... more) throws IOException {
        var words = new ArrayList<>(List.of("executor", "--join", secureUrl(), "--gpus", "2"));
        words.addAll(List.of("--name", name, "--data", data, "--token-file", token.toString()));
        words.addAll(List.of(
                "--checkpoints", Files.createDirectories(folder.resolve("nfs")).toString()));
        words.addAll(List.of(more));
        return stack.run(words.toArray(String[]::new));
    }

    private static Caller signedIn() {
        return new Caller(admin.url(), stack.process().awaitOutput("#token=(\\S+)\n"));
    }

    private static Caller as(String host) throws IOException {
        return new Caller(
                admin.url(),
                Files.readString(folder.resolve(host + "/host.credential")).strip());
    }

    @Test
    @Order(1)
    void aHostRunsNoProcessUntilItsAdminAllowsIt() throws IOException {
        Path gate = folder.resolve("first");
        String first = admin.submit(until(gate) + "echo first", "gpus", 2);
        assertThat(admin.awaitRunning(first).attempts().get(0).hosts()).containsExactly("a");
        String second = admin.submit("echo second", "gpus", 2);
        JobView waiting = admin.awaitJob(
                second, job -> job.reason() != null && !job.reason().code().equals("pending"));
        assertThat(waiting.attempts()).isEmpty();

        assertThat(stack.run("down", "--data", "b").awaitExit()).isZero();
        HOSTS.put("b", join("b", "b", folder.resolve("no-token-is-needed"), "--allow-processes"));

        JobView done = admin.awaitEnd(second);
        assertThat(done.state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(done.attempts())
                .singleElement()
                .satisfies(only -> assertThat(only.hosts()).containsExactly("b"));
        Files.createFile(gate);
        admin.awaitEnd(first);
        assertThat(admin.client().logs(first)).isEqualTo("first\n");
        assertThat(admin.client().logs(second)).isEqualTo("second\n");
    }

    @Test
    @Order(2)
    void aJobSpansBothHostsAndItsLogIsWhole() {
        String id = admin.submit("seq 50000; echo \"meet at $MASTER_ADDR\"", "gpus", 4);

        assertThat(admin.awaitEnd(id).state()).isEqualTo(JobState.SUCCEEDED);
        List<String> log = admin.client().logs(id).lines().toList();
        assertThat(log.size()).isEqualTo(2 * 50_001);
        assertThat(log.stream().filter(line -> line.contains("meet")))
                .containsExactlyInAnyOrder("[a] meet at 127.0.0.1", "[b] meet at 127.0.0.1");
    }

    @Test
    @Order(2)
    void execReachesAJobOnAJoinedHost() throws IOException {
        String id = admin.submit(until(folder.resolve("never")), "gpus", 2);
        Jvm exec = stack.weft("exec", id, "--", "sh", "-c", "echo $WEFT_JOB_ID; wc -c; exit 7");
        try (var input = exec.process().getOutputStream()) {
            input.write(new byte[300_000]);
        }

        assertThat(exec.awaitExit()).as(exec::said).isEqualTo(7);
        assertThat(exec.said()).endsWith(id + "\n300000\n");
        admin.awaitEnd(admin.client().cancel(id).id());
    }

    @Test
    @Order(3)
    void eachMistakeInJoiningGetsOneLine() throws Exception {
        String token = Files.readString(joinToken).strip();
        Path wrong = Files.writeString(
                folder.resolve("wrong.token"),
                PublicKeyPin.in(token).orElseThrow().onto("not-a-token"));
        Path elsewhere =
                Files.writeString(folder.resolve("elsewhere.token"), new PublicKeyPin("0".repeat(64)).onto(token));
        try (ReservedPort closed = ReservedPort.any()) {
            Map<String, Jvm> tries = Map.of(
                    "the name a is in use",
                    join("a", "twin", joinToken),
                    "must hold a join token",
                    join("c", "c", wrong),
                    "the token pins another key",
                    join("e", "e", elsewhere),
                    "no connection could be made",
                    stack.run(
                            "executor",
                            "--join",
                            "http://" + closed.address(),
                            "--data",
                            "d",
                            "--token-file",
                            wrong.toString()));
            tries.forEach((complaint, executor) -> {
                assertThat(executor.awaitExit()).isEqualTo(2);
                assertThat(executor.said()).hasLineCount(1).contains(complaint);
            });
        }
    }

    @Test
    @Order(3)
    void aNewTokenIsAllThatAClientNeedsToTrustTheStack() {
        String token = admin.client().createToken("remote", Role.VIEWER);

        assertThat(admin.url()).hasScheme("http").hasHost("127.0.0.1");
        assertThat(new WeftClient(URI.create(secureUrl()), token).hosts()).hasSize(2);
        assertThatThrownBy(() -> new WeftClient(URI.create(secureUrl()), PublicKeyPin.strip(token)).hosts())
                .hasMessageContaining("the token pins no key");
    }

    @Test
    @Order(4)
    void aCredentialServesItsOwnHostAndNothingElse() throws Exception {
        var ofB = new HostReport(
                "default",
                "b",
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
        String journalOfB = Json.MAPPER
                .readTree(Files.readString(folder.resolve("b/executor/hosts/b/journal.json")))
                .path("journalId")
                .asString();

        assertThat(as("b").get(HostProtocol.SET + "?journal=" + journalOfB).statusCode())
                .isEqualTo(200);
        assertThat(as("a").get(HostProtocol.SET + "?journal=" + journalOfB).statusCode())
                .isEqualTo(204);
        assertThat(as("a").post(HostProtocol.REPORTS, Json.write(ofB)).statusCode())
                .isEqualTo(403);
        assertThat(as("a").post("/v1/jobs", "{\"command\": [\"true\"]}").statusCode())
                .isEqualTo(403);
        assertThat(as("a").post(HostProtocol.JOIN, "{}").statusCode()).isEqualTo(403);
    }

    @Test
    @Order(5)
    void aSecretGoesOnlyToTheHostThatRunsTheJob() throws Exception {
        String value = "hf_" + UUID.randomUUID();
        Path gate = folder.resolve("secret");
        admin.send("PUT", "/v1/secrets/hf", Json.write(Map.of("value", value)));
        String id = admin.submit("echo ${#HF}; " + until(gate), "secretEnv", Map.of("HF", "hf"));
        String host = admin.awaitRunning(id).attempts().get(0).hosts().get(0);
        String route = HostProtocol.SECRETS + "/" + id + "/1";

        assertThat(as(host).get(route).body()).contains(value);
        assertThat(json(as(host.equals("a") ? "b" : "a").get(route))
                        .path("code")
                        .asString())
                .isEqualTo("not_assigned");
        assertThat(admin.get(route).statusCode()).isEqualTo(403);
        assertThat(Disk.filesHolding(value, folder)).isEmpty();

        Files.createFile(gate);
        admin.awaitEnd(id);
        assertThat(admin.client().logs(id)).isEqualTo(value.length() + "\n");
        assertThat(as(host).get(route).statusCode()).isEqualTo(403);
    }

    @Test
    @Order(6)
    void aLogThatIsStillEmptyIsAnsweredEveryTime() throws Exception {
        String id = admin.submit("exec sleep 600");
        admin.awaitJob(id, job -> job.state() == JobState.RUNNING);

        for (int read = 0; read < 100; read++) {
            assertThat(admin.get("/v1/jobs/" + id + "/logs").statusCode()).isEqualTo(200);
        }
        admin.awaitEnd(admin.client().cancel(id).id());
    }

    /** The unbroken run has its two ranks on one host, and the other has one on each. */
    @Test
    @Order(6)
    void aBareTorchrunOnBothHostsIsPreemptedAndEndsWithTheWeightsOfAnUnbrokenRun() {
        assumeTrue(Files.exists(TORCHRUN), "needs python3-torch");
        String train = "exec %s '%s' --steps=100".formatted(TORCHRUN, Jvm.ROOT.resolve("examples/pytorch/train.py"));
        var oneRankEach = new HashMap<>(TORCH_ENV);
        oneRankEach.put("PET_NPROC_PER_NODE", "1");
        String unbroken = admin.submit(train, "gpus", 2, "env", TORCH_ENV);
        assertThat(admin.awaitEnd(unbroken).state())
                .as(admin.client().logs(unbroken))
                .isEqualTo(JobState.SUCCEEDED);
        String weights = admin.client().logs(unbroken).replaceFirst("(?s).*(weights \\w{64}).*", "$1");

        String spot = admin.submit(
                train + " --pause=$((WEFT_ATTEMPT == 1))",
                "gpus",
                4,
                "env",
                oneRankEach,
                "priority",
                1,
                "class",
                "spot",
                "checkpoint",
                Map.of("mode", "cooperative"));
        admin.awaitJob(
                spot, job -> job.state().hasEnded() || admin.client().logs(spot).contains("starts at step 0"));
        admin.submit("true", "priority", 10);

        assertThat(admin.awaitEnd(spot).attempts())
                .as(admin.client().logs(spot))
                .extracting(Attempt::outcome)
                .containsExactly(Outcome.PREEMPTED, Outcome.SUCCEEDED);
        for (String host : HOSTS.keySet()) {
            assertThat(admin.client().logs(spot))
                    .containsPattern("\\[" + host + "].*rank . of 2 starts at step [1-9]")
                    .containsPattern("\\[" + host + "].*" + weights);
        }
    }

    @Test
    @Order(7)
    void workOutlivesTheStackAndItsExecutorAndTheHostsReturnByThemselves() throws Exception {
        Path gate = folder.resolve("last");
        String id = admin.submit("echo begun; " + until(gate) + "echo ended", "gpus", 4);
        admin.awaitRunning(id);

        Caller link = signedIn();
        assertThat(link.get("/v1/tokens").statusCode()).isEqualTo(200);
        Jvm down = stack.weft("down");
        assertThat(down.awaitExit()).isZero();
        assertThat(down.said()).contains("Work on joined hosts runs on");
        requireNonNull(HOSTS.get("a")).kill();
        Jvm again = join("a", "a", joinToken, "--allow-processes");
        HOSTS.put("a", again);
        again.awaitOutput("Cannot report to");
        up();
        again.awaitOutput("Joined");
        assertThat(link.get("/v1/tokens").statusCode())
                .as("the last start's link")
                .isEqualTo(401);
        Files.createFile(gate);

        JobView job = admin.awaitEnd(id);
        assertThat(job.state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(job.attempts()).hasSize(1);
        // Where the hosts' logs are now reaches admission on another topic than the job's end.
        assertThat(patiently()
                        .ignoreExceptions()
                        .until(() -> admin.client().logs(id), log -> true)
                        .lines())
                .containsExactlyInAnyOrder("[a] begun", "[a] ended", "[b] begun", "[b] ended");
        assertThat(admin.awaitEnd(admin.submit("true", "gpus", 4)).state()).isEqualTo(JobState.SUCCEEDED);
    }

    @Test
    @Order(8)
    void aRevokedHostIsShutOutAndItsNameIsFree() throws Exception {
        String id = json(admin.get("/v1/tokens"))
                .path("items")
                .valueStream()
                .filter(token -> token.path("user").asString().equals("b"))
                .findFirst()
                .orElseThrow()
                .path("id")
                .asString();

        assertThat(stack.run("token", "revoke", "--data", "data", id).awaitExit())
                .isZero();

        requireNonNull(HOSTS.get("b")).awaitOutput("the token is not valid here");
        var application = new HostProtocol.Application("b", "default", "c".repeat(64));
        assertThat(admin.post(HostProtocol.JOIN, Json.write(application)).statusCode())
                .isEqualTo(200);
    }
}
