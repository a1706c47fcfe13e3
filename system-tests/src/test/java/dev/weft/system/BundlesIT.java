package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Python.succeed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.client.console.Text;
import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.access.Sha256;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import dev.weft.executor.disk.CurrentAccount;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.util.FileSystemUtils;

/** Code in and results out: on the stack's own hosts, and on a joined one whose executor is an ordinary user's. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class BundlesIT {

    private static final String FAR = "far";
    private static final int ORDINARY_UID = 61_000;

    @TempDir
    static Path folder;

    private static LocalStack stack;
    private static Caller admin;
    private static Caller ann;
    private static Jvm joined;

    private Path code;

    @BeforeAll
    static void join(LocalStack shared) throws Exception {
        stack = shared;
        admin = stack.admin();
        ann = new Caller(admin.url(), admin.client().createToken("ann", Role.USER));
        // The checkout may be closed to another user.
        Path jar = Files.copy(LocalStack.JAR, folder.resolve("weft.jar"));
        FileSystemUtils.copyRecursively(LocalStack.JAR.resolveSibling("lib"), folder.resolve("lib"));
        Path home = Files.createDirectory(folder.resolve(FAR));
        Files.copy(stack.folder().resolve("data/join.token"), home.resolve("token"));
        String asOrdinary = CurrentAccount.isRoot()
                ? "chmod -R a+rX ..; chown -R %1$d .; exec setpriv --reuid=%1$d --regid=%1$d --clear-groups \"$@\""
                        .formatted(ORDINARY_UID)
                : "exec \"$@\"";
        var command = new ArrayList<>(List.of("sh", "-c", asOrdinary, "sh"));
        command.addAll(Jvm.command(jar));
        command.addAll(List.of("executor", "--join", admin.url().toString(), "--token-file", "token"));
        command.addAll(List.of("--name", FAR, "--pool", FAR, "--data", "data", "--gpus", "2", "--allow-processes"));
        joined = Jvm.run(command, home, Map.of("HOME", home.toString()));
        patiently()
                .until(() -> admin.send("PUT", "/v1/queues/far", "{\"pool\": \"far\"}")
                                .statusCode()
                        == 200);
        // Skips the class on a machine without sandboxes.
        var unused = ann.awaitEnd(ann.submit("true"));
    }

    @AfterAll
    static void leave() throws Exception {
        admin.client().list().stream()
                .filter(job -> !job.state().hasEnded())
                .forEach(job -> admin.awaitEnd(admin.client().cancel(job.id()).id()));
        joined.kill();
        for (String name : List.of("hosts/far", "queues/far", "pools/far")) {
            patiently().until(() -> admin.send("DELETE", "/v1/" + name, "").statusCode() < 405);
        }
        patiently().until(() -> admin.client().hosts().size() == 2);
    }

    @BeforeEach
    void makeAFolder() throws IOException {
        code = Files.createTempDirectory(folder, "code");
    }

    @Test
    void theTutorialBringsResultsBackFromAJoinedHost() throws Exception {
        assumeTrue(Files.exists(Path.of("/usr/bin/python3")), "needs python3");
        Caller newcomer = userWith(Map.of("user", "newcomer", "role", "user", "defaultQueue", FAR));
        List<String> blocks = Manual.blocks(Jvm.ROOT.resolve("docs/tutorial.md"));

        // The first block installs the command, and names the stack.
        String said = succeed(shell(newcomer, "set +e\n" + String.join("", blocks.subList(1, blocks.size()))));

        assertThat(said).contains("train.py is in this folder", "--upload .", "has this code already");
        assertThat(code.resolve("first-job/results/model.json")).content().contains("\"w\": 3.0");
        assertThat(admin.client().list().stream().filter(job -> job.user().equals("newcomer")))
                .allMatch(job -> job.attempts().get(0).hosts().equals(List.of(FAR)))
                .extracting(JobView::state)
                .containsExactly(JobState.SUCCEEDED, JobState.SUCCEEDED, JobState.FAILED);
    }

    @Test
    void largeFilesTravelBothWaysWhileAJobRunsOnAJoinedHost() throws Exception {
        byte[] data = new byte[9 << 20];
        new Random(1).nextBytes(data);
        Files.write(code.resolve("data"), data);
        Files.writeString(
                code.resolve("run.sh"),
                "mkdir out; mv data 'out/a+b %'; ln -s /etc/passwd out/far; echo moved; sleep 600");
        String id = submit(ann, "--queue far --upload . sh run.sh");
        patiently().until(() -> ann.get("/v1/jobs/" + id + "/logs").body().contains("moved"));

        assertThat(succeed(shell(ann, "weft cp " + id + ":out ."))).contains("skipped out/far");

        assertThat(code.resolve("out/a+b %")).hasBinaryContent(data);
        assertThat(file(ann, id, "out/far").body()).contains("leads out");
        String credential = Files.readString(folder.resolve("far/data/host.credential"));
        var host = new Caller(admin.url(), credential.strip());
        String bundle = ann.client().get(id).spec().launch().bundle();
        String elsewhere =
                ann.awaitRunning(ann.submit("sleep 600", "bundle", bundle)).id();
        assertThat(fetch(host, id, bundle)).isEqualTo(200);
        assertThat(fetch(host, id, "0".repeat(64))).isEqualTo(404);
        assertThat(fetch(host, elsewhere, bundle)).isEqualTo(403);
        var unused = ann.awaitEnd(ann.client().cancel(id).id());
        assertThat(fetch(host, id, bundle)).isEqualTo(403);
        unused = ann.awaitEnd(ann.client().cancel(elsewhere).id());
    }

    @Test
    void everyHostOfEveryAttemptGetsAFreshCopyThatItMayChange() throws Exception {
        Files.writeString(
                Files.createDirectory(code.resolve("src")).resolve("run.sh"),
                "set -e; echo $WEFT_ATTEMPT $WEFT_HOST_RANK >> ../seen; echo >> run.sh; [ $WEFT_ATTEMPT = 2 ]");

        String id = submit(ann, "--upload . --workdir src --gpus 16 --retries 1 sh run.sh");

        JobView job = ann.awaitEnd(id);
        assertThat(job.state()).as("%s", job).isEqualTo(JobState.SUCCEEDED);
        assertThat(file(ann, id, "seen").body()).isEqualTo("2 0\n");
        assertThat(file(ann, id, "seen&host=" + job.attempts().get(1).hosts().get(1))
                        .body())
                .isEqualTo("2 1\n");
        assertThat(file(ann, id, "src/run.sh&attempt=1").statusCode()).isEqualTo(200);
    }

    @Test
    void aContainerRunsInItsBundleAsAnyUser(Podman podman) throws Exception {
        Files.writeString(code.resolve("notes"), "from ");
        String bundle = upload(ann);
        Caller withUid = userWith(Map.of("user", "ann", "role", "user", "uid", 61_001));

        for (Caller user : List.of(ann, withUid)) {
            String id = user.submit("pwd >> notes; chmod 600 notes; :", "image", Podman.IMAGE, "bundle", bundle);
            assertThat(user.awaitEnd(id).state()).isEqualTo(JobState.SUCCEEDED);
            assertThat(file(user, id, "notes").body()).isEqualTo("from /weft/scratch\n");
        }
        String bare = ann.awaitEnd(ann.submit("echo x > /weft/scratch/x", "image", Podman.IMAGE))
                .id();
        assertThat(file(ann, bare, "/weft/scratch/x").body()).isEqualTo("x\n");
        assertThat(file(ann, bare, "x").body()).contains("--upload");
    }

    @Test
    void anotherUserCannotUseDetectOrReadIt() throws Exception {
        Files.writeString(code.resolve("private.py"), "ann's");
        String bundle = upload(ann);
        String id = ann.awaitEnd(ann.submit("true", "bundle", bundle)).id();
        var bob = new Caller(admin.url(), admin.client().createToken("bob", Role.USER));
        var viewer = new Caller(admin.url(), admin.client().createToken("ann", Role.VIEWER));

        assertThat(bob.post("/v1/jobs", Json.write(Map.of("command", List.of("true"), "bundle", bundle)))
                        .body())
                .contains("no_such_bundle");
        assertThat(bob.send("PUT", "/v1/bundles/" + bundle, "{\"size\": 3}").body())
                .contains("\"received\":0");
        assertThat(bob.send("PUT", "/v1/bundles/" + bundle + "/content", "bad").body())
                .contains("wrong_hash");
        assertThat(file(bob, id, "private.py").statusCode()).isEqualTo(403);
        assertThat(file(viewer, id, "private.py").statusCode()).isEqualTo(403);
        assertThat(file(admin, id, "private.py").body()).isEqualTo("ann's");
    }

    @Test
    void aBundleIsListedAndDeletedByItsOwnerOnceNoJobNeedsIt() throws Exception {
        Files.writeString(code.resolve("old.py"), "to be deleted");
        String bundle = upload(ann);
        String route = "/v1/bundles/" + bundle;
        String id = ann.submit("sleep 600", "bundle", bundle);

        assertThat(ann.send("GET", "/v1/bundles", "").body()).containsPattern(bundle + "[^}]*\"needed\":true");
        assertThat(admin.send("GET", "/v1/bundles", "").body()).doesNotContain(bundle);
        assertThat(admin.send("DELETE", route, "").statusCode()).isEqualTo(404);
        assertThat(ann.send("DELETE", route, "").body()).contains("bundle_in_use");
        var unused = ann.post("/v1/jobs/" + id + "/cancel", "");
        assertThat(ann.awaitEnd(id).state()).isEqualTo(JobState.CANCELLED);

        assertThat(ann.send("DELETE", route, "").statusCode()).isEqualTo(204);
        assertThat(ann.send("GET", "/v1/bundles", "").body()).doesNotContain(bundle);
    }

    @Test
    void aBundleThatIsNoArchiveFailsItsJobWithTheCause() throws Exception {
        String bundle = Sha256.hex("text".getBytes(StandardCharsets.UTF_8));
        var unused = ann.send("PUT", "/v1/bundles/" + bundle, "{\"size\": 4}");
        unused = ann.send("PUT", "/v1/bundles/" + bundle + "/content", "text");

        JobView job = ann.awaitEnd(ann.submit("true", "bundle", bundle, "retries", 3));

        assertThat(job.attempts()).hasSize(1);
        assertThat(job.reason().message()).contains("not a valid .tar.gz");
    }

    @Test
    void aFolderOfTheHostIsReadForAnAdminButNeverWeftsOwnFiles() throws Exception {
        String workdir = stack.folder().toString();
        String admins = admin.awaitEnd(admin.submit("echo x > result", "workdir", workdir))
                .id();
        String anns = ann.awaitEnd(ann.submit("true", "workdir", "/")).id();

        assertThat(file(admin, admins, "result").body()).isEqualTo("x\n");
        assertThat(file(admin, admins, "data/admin.token").body()).contains("hidden from jobs");
        assertThat(file(ann, anns, "etc/passwd").body()).contains("unreadable_file", "--upload");
    }

    @Test
    void anExportedPathDecidesWhichPythonRuns() throws Exception {
        Path bin = Files.createDirectories(code.resolve("venv/bin"));
        Files.writeString(bin.resolve("python3"), "#!/bin/sh\necho from $VIRTUAL_ENV ${WEFT_TOKEN:-without a token}");

        String said = succeed(shell(ann, """
                chmod -R a+rx . ..
                export VIRTUAL_ENV=$PWD/venv PATH=$PWD/venv/bin:$PATH
                weft run --export ALL python3"""));

        assertThat(said).contains("from " + bin.getParent() + " without a token");
    }

    @Test
    void aServicesReplicaGetsItsBundle() throws Exception {
        Files.writeString(code.resolve("serve.sh"), "echo from the bundle; sleep 600");
        succeed(shell(ann, "weft service put bundled --upload . --drain-timeout 1s -- sh serve.sh"));
        try {
            patiently().until(() -> ann.get("/v1/services/bundled/logs").body().contains("from the bundle"));
        } finally {
            var unused = ann.send("DELETE", "/v1/services/bundled", "");
            patiently().until(() -> admin.client().grid().services().isEmpty());
        }
    }

    @Test
    void thePythonClientUploadsAndDownloads() throws Exception {
        Python python = Python.install(code, ann);
        Path source = Files.createDirectory(code.resolve("project"));
        Files.writeString(source.resolve("run.sh"), "mkdir out; ls > out/seen; head -c 5000000 /dev/zero > out/big");
        Files.writeString(source.resolve(".gitignore"), "secret");
        Files.writeString(source.resolve("secret"), "");

        succeed(python.run("-c", """
                import weft
                client = weft.Client()
                bundle = client.upload("project")
                assert client.upload("project") == bundle
                job = client.wait(client.submit({"command": ["sh", "run.sh"], "bundle": bundle}))
                assert client.download(job, "out", "project").name == "out"
                """));

        assertThat(source.resolve("out/seen")).hasContent("out\nrun.sh");
        assertThat(source.resolve("out/big")).hasSize(5_000_000);
    }

    private static Caller userWith(Map<String, Object> token) throws Exception {
        String reply = admin.post("/v1/tokens", Json.write(token)).body();
        return new Caller(
                admin.url(), Json.MAPPER.readTree(reply).required("token").asString());
    }

    private static HttpResponse<String> file(Caller user, String id, String path) throws Exception {
        return user.get("/v1/jobs/" + id + "/files/content?path=" + path);
    }

    private static int fetch(Caller host, String id, String bundle) throws Exception {
        return host.get(HostProtocol.BUNDLES + "/" + id + "/1/" + bundle).statusCode();
    }

    private String submit(Caller user, String options) throws IOException {
        return shell(user, "weft submit " + options).awaitOutput("(?m)^job-\\w+$");
    }

    private String upload(Caller user) throws IOException {
        return shell(user, "weft upload .").awaitOutput("[0-9a-f]{64}");
    }

    /** A shell in the test's folder, on a machine that knows the stack only by its URL. */
    private Jvm shell(Caller user, String script) throws IOException {
        String weft = Jvm.command(LocalStack.JAR).stream().map(Text::shellWord).collect(Collectors.joining(" "));
        return Jvm.run(
                List.of("bash", "-ec", "weft() { " + weft + " \"$@\"; }; cd \"$0\"\n" + script, code.toString()),
                folder,
                Map.of("WEFT_URL", user.url().toString(), "WEFT_TOKEN", user.token()));
    }
}
