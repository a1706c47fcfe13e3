package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.api.LogProtocol;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** A reader whose connection breaks loses nothing, and one user's readers leave room for the others'. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class LogReadersIT {
    /** {@code seq} prints 60 MB for this many. */
    private static final int LARGE = 7_700_000;

    private final LocalStack stack;
    private final Caller admin;
    private final List<Socket> readers = new ArrayList<>();

    @TempDir
    Path folder;

    LogReadersIT(LocalStack stack, Caller admin) {
        this.stack = stack;
        this.admin = admin;
    }

    @AfterEach
    void hangUp() throws IOException {
        for (Socket reader : readers) {
            reader.close();
        }
    }

    @Test
    void aLogOf60MegabytesArrivesWholeOverConnectionsThatBreak() throws Exception {
        String id = admin.awaitEnd(admin.submit("seq " + LARGE)).id();

        assertThat(printedThroughBreaks(11_000_003, "logs", id).equals(numbers(LARGE, "")))
                .isTrue();
    }

    @Test
    void aRunOnTwoHostsPrintsEachHostsLinesOnceAndInOrder() throws Exception {
        String printed = printedThroughBreaks(400_003, "run", "--gpus", "16", "seq", "100000");

        for (String host : List.of("[host-1] ", "[host-2] ")) {
            assertThat(linesOf(host, printed).equals(numbers(100_000, host)))
                    .as(host)
                    .isTrue();
        }
    }

    @Test
    void aFollowerThatResumesGoesOnIntoTheNextAttempt() throws Exception {
        Path gate = folder.resolve("gate");
        String id = admin.submit(until(gate) + "seq 100000; [ $WEFT_ATTEMPT = 2 ]", "retries", 1);
        try (var wire = new Wiretap(admin.url())) {
            wire.cutAfter = 200_003;
            Jvm follower = weft(
                    new Caller(wire.url(), admin.token()),
                    "logs",
                    "-f",
                    admin.awaitRunning(id).id());
            patiently().until(() -> wire.heard.indexOf(LogProtocol.CONTENT_TYPE) >= 0);
            Files.createFile(gate);

            assertThat(follower.awaitExit()).isZero();
            assertThat(follower.said().equals(numbers(100_000, "").repeat(2))).isTrue();
        }
    }

    @Test
    void aServicesLogsResumeForEachReplica() throws Exception {
        admin.client()
                .putService(
                        "talker",
                        Map.of("command", List.of("sh", "-c", "seq 50000; exec sleep 600"), "minReplicas", 2));
        try {
            patiently()
                    .until(() ->
                            admin.get("/v1/services/talker/logs").body().lines().count() == 100_000);

            String printed = printedThroughBreaks(500_003, "service", "logs", "talker");

            assertThat(admin.client().service("talker").replicas()).hasSize(2).allSatisfy(replica -> {
                String prefix = "[" + replica.id() + "] ";
                assertThat(linesOf(prefix, printed).equals(numbers(50_000, prefix)))
                        .isTrue();
            });
        } finally {
            admin.send("DELETE", "/v1/services/talker", "");
            patiently().until(() -> admin.client().grid().services().isEmpty());
        }
    }

    @Test
    void thePythonClientResumesToo() throws Exception {
        String id = admin.awaitEnd(admin.submit("seq 300000")).id();
        assumeTrue(Files.exists(Path.of("/usr/bin/python3")), "needs python3");
        try (var wire = new Wiretap(admin.url())) {
            wire.cutAfter = 500_003;
            String program =
                    "import weft; c = weft.Client(); print(c.logs('ID'), *c.follow_logs('ID'), sep='', end='')";
            Jvm python = Jvm.run(
                    List.of("/usr/bin/python3", "-B", "-c", program.replace("ID", id)),
                    folder,
                    Map.of(
                            "WEFT_URL",
                            wire.url().toString(),
                            "WEFT_TOKEN",
                            admin.token(),
                            "PYTHONPATH",
                            Jvm.ROOT.resolve("clients/python/src").toString()));

            assertThat(python.awaitExit()).isZero();
            assertThat(python.said().equals(numbers(300_000, "").repeat(2))).isTrue();
            assertThat(wire.cuts).hasValueGreaterThan(4);
        }
    }

    @Test
    void aPositionThatIsNotOfThisLogIsRefused() throws Exception {
        String id = admin.awaitEnd(admin.submit("true")).id();

        for (String position : List.of("soon", "0", "1,2,3", "9,0")) {
            var reply = admin.lines("/v1/jobs/" + id + "/logs", LogProtocol.FROM_HEADER, position);
            assertThat(reply.statusCode()).as(position).isEqualTo(400);
            assertThat(reply.body()).singleElement().asString().contains(LogProtocol.FROM_HEADER);
        }
    }

    @Test
    void oneUsersFollowersHoldUpOnlyThatUsersRunWhichWaitsForAPlace() throws Exception {
        Caller hog = user("follower");
        String id = hog.submit(until(folder.resolve("never")));
        assertThat(openUntilRefused(hog, "/v1/jobs/" + id + "/logs?follow=true"))
                .isGreaterThanOrEqualTo(200);

        assertRunsAndReads(user("bystander"));
        Jvm own = weft(hog, "run", "echo", "at last");
        own.awaitOutput("too many logs");
        hangUp();

        assertThat(own.awaitExit()).isZero();
        assertThat(own.said()).contains("at last\n");
    }

    @Test
    void oneUsersStreamsOfEventsLeaveRoomForAnothers() throws Exception {
        assertThat(openUntilRefused(user("listener"), "/v1/events")).isGreaterThanOrEqualTo(100);

        assertThat(open(user("bystander"), "/v1/events")).isEqualTo(200);
    }

    @Test
    void pausedReadersKeepNoThreadOfTheHost() throws Exception {
        Caller hog = user("pauser");
        String id = hog.awaitEnd(hog.submit("head -c 60000000 /dev/zero")).id();
        // Only a few, since each fills megabytes of the kernel's buffers.
        for (int i = 0; i < 5; i++) {
            assertThat(open(hog, "/v1/jobs/" + id + "/logs")).isEqualTo(200);
        }

        patiently()
                .pollInSameThread()
                .untilAsserted(() -> assertThat(threadsOfTheStack())
                        .contains("admission.logs.LogReply.send")
                        .doesNotContain("executor.logs.LogRoute"));
        assertRunsAndReads(user("bystander"));
    }

    @Test
    void oneUsersSessionsLeaveRoomOnTheHostForAnothers() throws Exception {
        Caller hog = user("visitor");
        Caller other = user("bystander");
        String waits = until(folder.resolve("never"));
        List<String> jobs = Stream.generate(() -> hog.submit(waits)).limit(5).toList();
        List<Integer> statuses = new ArrayList<>();
        for (String id : jobs) {
            hog.awaitRunning(id);
            for (int i = 0; i < 8; i++) {
                statuses.add(hog.post("/v1/jobs/" + id + "/exec", "{\"command\": [\"true\"]}")
                        .statusCode());
            }
        }

        assertThat(statuses).startsWith(201).endsWith(429);
        String others = other.awaitRunning(other.submit(waits)).id();
        assertThat(other.post("/v1/jobs/" + others + "/exec", "{\"command\": [\"true\"]}")
                        .statusCode())
                .isEqualTo(201);
    }

    private String threadsOfTheStack() throws IOException {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        Jvm dump = Jvm.run(
                List.of(jcmd, Long.toString(stack.process().process().pid()), "Thread.print"), folder, Map.of());
        dump.awaitExit();
        return dump.said();
    }

    private Caller user(String name) {
        return new Caller(admin.url(), admin.client().createToken(name, Role.USER));
    }

    private void assertRunsAndReads(Caller user) throws IOException {
        Jvm run = weft(user, "run", "echo", "hello");
        assertThat(run.awaitExit()).as(run::said).isZero();
        assertThat(run.said()).contains("hello\n");
        assertThat(user.client().logs(run.awaitOutput("Submitted (\\S+)\\."))).isEqualTo("hello\n");
    }

    private int openUntilRefused(Caller user, String path) throws IOException {
        int opened = 0;
        int status;
        while ((status = open(user, path)) == 200 && opened < 500) {
            opened++;
        }
        assertThat(status).isEqualTo(429);
        return opened;
    }

    /** Reads the reply's status, and then nothing more. */
    private int open(Caller user, String path) throws IOException {
        var socket = new Socket();
        readers.add(socket);
        socket.setReceiveBufferSize(4096);
        socket.setSoTimeout((int) Jvm.PATIENCE.toMillis());
        socket.connect(new InetSocketAddress(user.url().getHost(), user.url().getPort()));
        socket.getOutputStream()
                .write(("GET " + path + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + user.token()
                                + "\r\n\r\n")
                        .getBytes(UTF_8));
        String start = new String(socket.getInputStream().readNBytes("HTTP/1.1 200".length()), UTF_8);
        return Integer.parseInt(start.substring("HTTP/1.1 ".length()));
    }

    private String printedThroughBreaks(long bytesPerConnection, String... command) throws IOException {
        try (var wire = new Wiretap(admin.url())) {
            wire.cutAfter = bytesPerConnection;
            Jvm weft = weft(new Caller(wire.url(), admin.token()), command);
            assertThat(weft.awaitExit()).isZero();
            assertThat(wire.cuts).hasValueGreaterThan(1);
            return weft.said();
        }
    }

    private Jvm weft(Caller user, String... command) throws IOException {
        return Jvm.start(
                LocalStack.JAR,
                stack.folder(),
                Map.of("WEFT_URL", user.url().toString(), "WEFT_TOKEN", user.token()),
                List.of(command));
    }

    private static String numbers(int last, String prefix) {
        var text = new StringBuilder();
        IntStream.rangeClosed(1, last)
                .forEach(number -> text.append(prefix).append(number).append('\n'));
        return text.toString();
    }

    private static String linesOf(String prefix, String log) {
        return log.lines().filter(line -> line.startsWith(prefix)).collect(Collectors.joining("\n", "", "\n"));
    }
}
