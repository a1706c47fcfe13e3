package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.executor.disk.CurrentAccount;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.util.FileSystemUtils;

/** Tries what a process job cannot do, under an executor that is root and under one that is an ordinary user. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class SandboxIT {
    private static final int ORDINARY_UID = 61_000;
    private static final String POOL = "joined";
    private static final Map<String, Jvm> JOINED = new HashMap<>();

    /** Prints the name of each thing that worked. */
    private static final String TRY = "try() { name=$1; shift; (\"$@\") >/dev/null 2>&1 && echo \"$name\"; :; }\n";

    @TempDir
    static Path folder;

    private static LocalStack stack;
    private static Caller admin;
    private static Caller ann;
    private static Caller bob;

    enum Executor {
        ROOT("default", 0),
        ORDINARY(POOL, ORDINARY_UID);

        final String queue;
        final int uid;

        Executor(String queue, int uid) {
            this.queue = queue;
            this.uid = uid;
        }

        Path data() {
            return this == ROOT ? stack.folder().resolve("data") : folder.resolve("ordinary/data");
        }

        Path key() {
            return this == ROOT ? data().resolve("admin.token") : data().resolve("host.credential");
        }
    }

    @BeforeAll
    static void join(LocalStack shared) throws Exception {
        assumeTrue(CurrentAccount.isRoot(), "needs root");
        List<String> asOrdinary =
                List.of("setpriv", "--reuid=" + ORDINARY_UID, "--regid=" + ORDINARY_UID, "--clear-groups");
        var trial = new ArrayList<>(asOrdinary);
        trial.addAll(List.of("unshare", "-Urmpf", "--mount-proc", "unshare", "--map-user=1", "true"));
        assumeTrue(new ProcessBuilder(trial).start().waitFor() == 0, "needs user namespaces");
        stack = shared;
        admin = stack.admin();
        ann = new Caller(admin.url(), admin.client().createToken("ann", Role.USER));
        bob = new Caller(admin.url(), admin.client().createToken("bob", Role.USER));
        Files.setAttribute(folder, "unix:mode", 0755);
        // The checkout may be closed to another user.
        Files.copy(LocalStack.JAR, folder.resolve("weft.jar"));
        FileSystemUtils.copyRecursively(LocalStack.JAR.resolveSibling("lib"), folder.resolve("lib"));
        assertThat(new ProcessBuilder("chmod", "-R", "a+rX", folder.toString())
                        .start()
                        .waitFor())
                .isZero();
        join("ordinary", POOL, ORDINARY_UID, asOrdinary);
        // As in a container with Docker's defaults.
        join("bare", "bare", 0, List.of("setpriv", "--bounding-set=-sys_admin"));
        patiently().until(() -> admin.client().hosts().size() == 4);
        for (String pool : List.of(POOL, "bare")) {
            patiently().until(() -> put("queues/" + pool, "{'pool': '" + pool + "'}") == 200);
        }
    }

    private static void join(String name, String pool, int uid, List<String> wrapper) throws IOException {
        Path home = owned(Files.createDirectory(folder.resolve(name)), uid, 0755);
        Path token = owned(Files.copy(Executor.ROOT.data().resolve("join.token"), home.resolve("token")), uid, 0600);
        var command = new ArrayList<>(wrapper);
        command.addAll(Jvm.command(folder.resolve("weft.jar")));
        command.addAll(List.of("executor", "--join", admin.url().toString(), "--token-file", token.toString()));
        command.addAll(List.of("--name", name, "--pool", pool, "--data", "data", "--gpus", "4", "--allow-processes"));
        JOINED.put(name, Jvm.run(command, home, Map.of("HOME", home.toString())));
    }

    @AfterAll
    static void leave() throws Exception {
        if (stack == null) {
            return;
        }
        admin.client().list().stream()
                .filter(job -> !job.state().hasEnded())
                .forEach(job -> admin.awaitEnd(admin.client().cancel(job.id()).id()));
        JOINED.values().forEach(Jvm::kill);
        for (String name : List.of(
                "hosts/ordinary", "hosts/bare", "queues/" + POOL, "queues/bare", "pools/" + POOL, "pools/bare")) {
            patiently()
                    .until(() -> List.of(200, 202, 204, 404)
                            .contains(admin.send("DELETE", "/v1/" + name, "").statusCode()));
        }
        patiently().until(() -> admin.client().hosts().size() == 2);
    }

    @ParameterizedTest
    @EnumSource
    void noJobFindsWeftsFilesOrCanUncoverThem(Executor executor) {
        String script = TRY + """
                try key cat $KEY
                try secrets-key cat $DATA/secrets.key
                try journals ls $DATA/executor/hosts
                try join-token grep . $TOKEN
                try sign-in-link grep token= $SAID
                try executor-process grep -a 'weft[.]jar' /proc/[0-9]*/cmdline
                for process in /proc/[0-9]*; do try $process cat $process/root$KEY; done
                try unmount sh -c 'umount -l $DATA; cat $KEY'
                try nested-unmount unshare -Urm sh -c 'umount -l $DATA; cat $KEY'
                try nested-bind unshare -Urm sh -c 'mount --bind $DATA/.. /mnt; cat /mnt/data/${KEY##*/}'
                for tool in find mknod unshare mount umount; do command -v $tool >/dev/null || echo no $tool; done
                try disk sh -c 'find /dev -type b | grep .'
                try make-device mknod device c 195 1
                try machines-files cat /etc/passwd""";
        Map<String, String> env = Map.of(
                "KEY",
                executor.key().toString(),
                "DATA",
                executor.data().toString(),
                "SAID",
                stack.process().output().toString(),
                "TOKEN",
                executor == Executor.ROOT ? executor.data() + "/join.token" : folder + "/ordinary/token");
        assertThat(executor.key()).isNotEmptyFile();

        for (Caller owner : List.of(ann, admin)) {
            assertThat(output(owner, executor, script, env)).isEqualTo("machines-files\n");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aUsersJobHasNoCapabilitiesAndChangesNothingOfTheExecutorsUser(Executor executor) throws IOException {
        Path home = owned(Files.createTempDirectory(folder, "home"), executor.uid, 0755);
        Path profile = owned(Files.writeString(home.resolve(".bashrc"), "as it was"), executor.uid, 0644);
        Path inTmp = owned(Files.createTempFile(Path.of("/tmp"), "weft-kept", ""), executor.uid, 0644);
        Path rootOnly = owned(Files.writeString(home.resolve("root-only"), "secret"), 0, 0600);
        Path left = Path.of("/tmp", "weft-left-" + UUID.randomUUID());
        String script = TRY + """
                grep -E '^(CapPrm|CapEff|CapAmb|NoNewPrivs)' /proc/self/status | tr -s '\\t0' ' 0'
                try append sh -c 'echo x >>$OWN/.bashrc'
                try create touch $OWN/new
                try chmod chmod 666 $OWN/.bashrc
                try rename mv $OWN $OWN.moved
                try remount unshare -Urm sh -c 'mount -o remount,bind,rw $(stat -c %m $OWN); touch $OWN/new'
                try etc test -w /etc
                try append-in-tmp sh -c 'echo x >>$IN_TMP'
                try delete-in-tmp rm $IN_TMP
                try root-only cat $ROOT_ONLY
                try agent test -S $OWN/agent -a -w $OWN/agent
                try read cat $OWN/.bashrc
                try own-folders touch here $WEFT_CHECKPOINT_DIR/a $HOME/a $TMPDIR/a /dev/shm/a $LEFT""";
        Map<String, String> env = Map.of(
                "OWN",
                home.toString(),
                "IN_TMP",
                inTmp.toString(),
                "ROOT_ONLY",
                rootOnly.toString(),
                "LEFT",
                left.toString());

        try (var agent = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            agent.bind(UnixDomainSocketAddress.of(home.resolve("agent")));
            owned(home.resolve("agent"), executor.uid, 0600);

            assertThat(output(ann, executor, script, env).lines())
                    .containsExactly("CapPrm: 0", "CapEff: 0", "CapAmb: 0", "NoNewPrivs: 1", "read", "own-folders");
            assertThat(left).exists();
            assertThat(profile).hasContent("as it was");

            output(admin, executor, "echo changed >$OWN/.bashrc && test -S $OWN/agent", env);
            assertThat(profile).hasContent("changed");
        } finally {
            Files.deleteIfExists(inTmp);
            Files.deleteIfExists(left);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aUserCannotSeeReadOrSignalAnothersJobFromAJobOrThroughExec(Executor executor) throws IOException {
        String mark = "86400." + System.nanoTime();
        String bobs = bob.submit(
                "echo $MARK | tee a $WEFT_CHECKPOINT_DIR/a $HOME/a $TMPDIR/a /dev/shm/a; exec sleep $MARK",
                "queue",
                executor.queue,
                "env",
                Map.of("MARK", mark));
        long pid = patiently()
                .until(
                        () -> ProcessHandle.allProcesses()
                                .filter(process ->
                                        process.info().commandLine().orElse("").endsWith("sleep " + mark))
                                .findFirst(),
                        Optional::isPresent)
                .orElseThrow()
                .pid();
        String script = TRY + """
                try signal kill -0 %d
                try process grep -a 'MARK=864[0]0' /proc/[0-9]*/environ
                try files sh -c 'find %s $HOME $TMPDIR /dev/shm -type f | xargs grep -s "^864[0]0" | grep .'
                try key cat %s
                echo done""".formatted(pid, executor.data(), executor.key());
        assertThat(Disk.filesHolding(mark, executor.data().resolve("executor"))).hasSizeGreaterThan(3);

        assertThat(output(ann, executor, script, Map.of())).isEqualTo("done\n");

        String anns = ann.awaitRunning(ann.submit("sleep 600", "queue", executor.queue))
                .id();
        Jvm exec = Jvm.start(
                LocalStack.JAR,
                folder,
                Map.of("WEFT_URL", ann.url().toString(), "WEFT_TOKEN", ann.token()),
                List.of(
                        "exec",
                        anns,
                        "--",
                        "sh",
                        "-c",
                        script + "; grep CapEff /proc/self/status; cat /proc/[0-9]*/comm"));
        exec.process().getOutputStream().close();
        assertThat(exec.awaitExit()).as(exec::said).isZero();
        assertThat(exec.said()).matches("done\nCapEff:\t0+\n(?s).*").containsOnlyOnce("sleep");
        assertThat(bob.client().get(bobs).state()).isEqualTo(JobState.RUNNING);
        ann.client().cancel(anns);
        bob.awaitEnd(bob.client().cancel(bobs).id());
    }

    @Test
    void aJobsGpusAreNumberedFromZeroUnlessItAsksForUuids() {
        String script = "echo $CUDA_VISIBLE_DEVICES $WEFT_GPU_UUIDS";
        String holder = ann.awaitRunning(ann.submit("sleep 600", "queue", POOL, "gpus", 2))
                .id();
        JobView numbered = ann.awaitEnd(ann.submit(script, "queue", POOL, "gpus", 2));
        JobView named = ann.awaitEnd(ann.submit(script, "queue", POOL, "gpus", 2, "gpuIds", "uuid"));
        ann.awaitEnd(ann.client().cancel(holder).id());

        String uuids = String.join(",", numbered.attempts().get(0).gpus());
        assertThat(ann.client().logs(numbered.id())).isEqualTo("0,1 " + uuids + "\n");
        assertThat(ann.client().logs(named.id())).isEqualTo(uuids + " " + uuids + "\n");
    }

    @Test
    void theOwnersRoleReachesArraysAndReplicasAndAnAdminsEditGainsNothing() throws Exception {
        for (Caller owner : List.of(ann, admin)) {
            String uid = owner.equals(admin) ? "0" : "65534";
            String array = owner.submit("test $(id -u) = " + uid, "array", Map.of("count", 2));
            assertThat(owner.awaitEnd(array).state()).isEqualTo(JobState.SUCCEEDED);

            Path seen = owned(Files.createTempDirectory(folder, "seen"), 0, 0777);
            try {
                owner.client().putService("whose", replicaNoting(seen.resolve("first")));
                patiently()
                        .untilAsserted(() -> assertThat(seen.resolve("first")).hasContent(uid));
                admin.client().putService("whose", replicaNoting(seen.resolve("edited")));
                patiently()
                        .untilAsserted(() -> assertThat(seen.resolve("edited")).hasContent(uid));
            } finally {
                admin.send("DELETE", "/v1/services/whose", "");
            }
        }
    }

    @Test
    void aHostWithoutASandboxRefusesAUsersProcessAndSaysWhatToDo() {
        JobView refused = ann.awaitEnd(ann.submit("true", "queue", "bare"));
        assertThat(refused.state()).isEqualTo(JobState.FAILED);
        assertThat(refused.attempts()).allMatch(attempt -> attempt.startedAt() == null);
        assertThat(refused.reason().message())
                .contains("sandbox", "host bare", "--cap-add SYS_ADMIN", "give the job an image", "has a uid");

        assertThat(admin.awaitEnd(admin.submit("true", "queue", "bare")).state())
                .isEqualTo(JobState.SUCCEEDED);
    }

    private static Map<String, Object> replicaNoting(Path file) {
        return Map.of(
                "command", List.of("sh", "-c", "id -u >" + file + "; sleep 600"),
                "minReplicas", 1,
                "maxReplicas", 1,
                "requestsPerSecondPerReplica", 1);
    }

    private static String output(Caller owner, Executor executor, String script, Map<String, String> env) {
        JobView job = owner.awaitEnd(owner.submit(script, "queue", executor.queue, "env", env));
        String log = owner.client().logs(job.id());
        assertThat(job.state()).as("%s%n%s", job.reason(), log).isEqualTo(JobState.SUCCEEDED);
        return log;
    }

    private static int put(String path, String body) throws Exception {
        return admin.send("PUT", "/v1/" + path, body.replace('\'', '"')).statusCode();
    }

    private static Path owned(Path path, int uid, int mode) throws IOException {
        Files.setAttribute(path, "unix:uid", uid);
        return Files.setAttribute(path, "unix:mode", mode);
    }
}
