package dev.weft.executor;

import static dev.weft.executor.TestExecutor.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.exec.ExecRequest;
import dev.weft.contracts.jobs.GpuIds;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.executor.disk.CheckpointStore;
import dev.weft.executor.disk.CurrentAccount;
import dev.weft.executor.disk.DiskJobFolders;
import dev.weft.executor.process.ProcessDriver;
import dev.weft.executor.process.ProcessExec;
import dev.weft.executor.process.ProcessSettings;
import dev.weft.executor.process.Supervisor;
import dev.weft.executor.sandbox.PrivatePaths;
import dev.weft.executor.work.Driver;
import dev.weft.executor.work.LaunchPlan;
import dev.weft.executor.work.ResourceShare;
import dev.weft.executor.work.SecretSource;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;

class SandboxTest extends OnOneHost {
    /** A PATH on which unshare fails, as it does where namespaces are forbidden. */
    static String pathWithoutNamespaces(Path folder) throws IOException {
        Path unshare = Files.writeString(
                Files.createDirectory(folder.resolve("bin")).resolve("unshare"),
                "#!/bin/sh\necho 'unshare: unshare failed: Operation not permitted' >&2; exit 1\n");
        Files.setPosixFilePermissions(unshare, PosixFilePermissions.fromString("rwxr-xr-x"));
        return unshare.getParent() + ":" + System.getenv("PATH");
    }

    @BeforeEach
    void needsNamespaces() throws Exception {
        String[] trial = CurrentAccount.isRoot()
                ? new String[] {"unshare", "-mpf", "--mount-proc", "true"}
                : new String[] {"unshare", "-Urmpf", "--mount-proc", "unshare", "--map-user=1", "true"};
        assumeTrue(new ProcessBuilder(trial).start().waitFor() == 0, "needs namespaces");
    }

    @Test
    void aUsersJobReachesItsOwnFoldersThoughTheFolderAboveIsClosedAndLinked() throws IOException {
        Path closed = Files.createDirectory(folder.resolve("root's home"));
        Files.setPosixFilePermissions(closed, PosixFilePermissions.fromString("rwx------"));
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        Files.createSymbolicLink(closed.resolve(".weft"), Files.createDirectory(folder.resolve("large disk")));
        try (var linked = new TestExecutor(closed.resolve(".weft/executor"))) {
            TestJob job = TestJob.shell(
                            "job", "touch here \"$WEFT_CHECKPOINT_DIR/a\" \"$WEFT_CHECKPOINT_REQUEST\" && ls ../..")
                    .of("ann");
            assertThat(linked.run(job).outcome()).as(linked.log(job)).isEqualTo(Outcome.SUCCEEDED);
            assertThat(linked.log(job)).isEqualTo("job.1\n");
            assertThat(linked.data().checkpoints("job").resolve("a")).exists();
        }
    }

    @Test
    void aUsersHomeLastsFromJobToJobAndIsNobodyElses() throws IOException {
        String script =
                "ls -A $HOME $TMPDIR /dev/shm | grep -c cached; touch $HOME/cached $TMPDIR/cached /dev/shm/cached";
        assertThat(output(TestJob.shell("first", script).of("ann"))).isEqualTo("0\n");
        assertThat(output(TestJob.shell("second", script).of("ann"))).isEqualTo("1\n");
        assertThat(output(TestJob.shell("third", script).of("../ann"))).isEqualTo("0\n");
    }

    @Test
    void workOfAnUnknownOwnerIsRestrictedAndResumesFromWhatTheExecutorsUserSaved() throws IOException {
        Path saved = Files.createDirectories(executor.data().checkpoints("old").resolve("epoch"));
        Files.writeString(saved.resolve("state"), "7\n");
        Files.setPosixFilePermissions(saved, PosixFilePermissions.fromString("rwx------"));
        TestJob job = TestJob.shell(
                        "old", "cd $WEFT_CHECKPOINT_DIR/epoch; echo 8 >>state; cat state; test ! -w " + folder)
                .of(null);
        assertThat(output(job)).isEqualTo("7\n8\n");
    }

    @Test
    void aWorkdirIsWritableIfAnyoneMayWriteThereButNotWhatItHolds() throws IOException {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        Path shared = Files.createDirectory(folder.resolve("results"));
        Files.setAttribute(shared, "unix:mode", 01777);
        Files.writeString(shared.resolve("kept"), "as it was");
        List<String> odd = List.of("a b", "line\nbreak", "back\\040slash", "#=,\"'", "tab\t\r\f");
        for (String name : odd) {
            Files.writeString(shared.resolve(name), "as it was");
        }

        output(TestJob.shell(
                        "job", "for f in *; do echo x >>\"$f\"; rm -f \"$f\"; mv \"$f\" moved; done; echo new >mine")
                .workdir(shared.toString())
                .of("ann"));

        assertThat(shared.resolve("mine")).hasContent("new");
        assertThat(shared.resolve("kept")).hasContent("as it was");
        assertThat(odd).allSatisfy(name -> assertThat(shared.resolve(name)).hasContent("as it was"));
    }

    @Test
    void otherStacksAndTheEnginesSocketAreHiddenAlsoFromAnAdmin() throws IOException {
        Path home = folder.resolve("home");
        Path stopped = key(folder.resolve("stopped"));
        Path reused = key(folder.resolve("reused"));
        Path running = key(folder.resolve("running"));
        List<Path> keys = List.of(key(home.resolve(".weft")), key(home.resolve(".weft-hosts/a")), stopped, running);
        Map<String, String> variables = Map.of("HOME", home.toString());
        new PrivatePaths(List.of(stopped.getParent())).publish(stopped, variables);
        new PrivatePaths(List.of(reused.getParent())).publish(reused.resolveSibling("deleted"), variables);
        Files.createSymbolicLink(
                Files.createDirectories(home.resolve(".local/state/weft/stacks"))
                        .resolve("id"),
                running.getParent());
        Path socket = folder.resolve("engine.sock");
        executor.stop();
        executor.variable("HOME", home)
                .variable("DOCKER_HOST", "unix://" + socket)
                .start();

        try (var engine = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            engine.bind(UnixDomainSocketAddress.of(socket));
            String files = String.join(" ", keys.stream().map(Path::toString).toList());
            assertThat(output(TestJob.shell("job", "cat " + files + " " + reused + " 2>&-; test ! -S " + socket)))
                    .isEqualTo("key of reused\n");
        }
    }

    @Test
    void aSandboxHasOnlyItsOwnGpusFilesAndNumbersThemFromZero() throws IOException {
        Path machine = folder.resolve("machine");
        List<Integer> minors = List.of(2, 3, 0, 1);
        for (int index = 0; index < minors.size(); index++) {
            Files.writeString(
                    Files.createDirectories(machine.resolve("dev")).resolve("nvidia" + minors.get(index)),
                    "GPU " + index + "\n");
            Path driver = Files.createDirectories(machine.resolve("proc/driver/nvidia/gpus/0000:a" + index + ":00.0"));
            Files.writeString(
                    driver.resolve("information"), "Model: H200\nDevice Minor: \t " + minors.get(index) + "\n");
        }
        var settings = new ProcessSettings(true, TestExecutor.GRACE, Long.MAX_VALUE, List.of(), 1, null, machine);
        var driver = new ProcessDriver(
                "host-1",
                new Supervisor(executor.data(), settings, Map.of()),
                gpu -> "00000000:A" + TestJob.GPUS.indexOf(gpu) + ":00.0",
                Clock.systemUTC(),
                () -> {});
        TestJob job = TestJob.shell(
                        "job",
                        "echo $CUDA_VISIBLE_DEVICES $WEFT_GPU_UUIDS; grep GPU /dev/nvidia[0-9]*; find /dev -type b")
                .on(1, 2)
                .gpuIds(GpuIds.INDEX);
        LaunchPlan.Places places = new DiskJobFolders(executor.data(), new CheckpointStore(executor.data()), "host-1")
                .prepare(job.wanted(), SecretSource.Values.EMPTY);

        driver.start(new LaunchPlan(
                "host-1",
                job.wanted(),
                List.of(1, 2),
                new ResourceShare(List.of(0, 1), 1),
                SecretSource.Values.EMPTY,
                places));

        eventually(() -> driver.status(job.id()) instanceof Driver.Ended);
        assertThat(executor.log(job).lines())
                .containsExactly(
                        "0,1 " + TestJob.GPUS.get(1) + "," + TestJob.GPUS.get(2),
                        "/dev/nvidia0:GPU 2",
                        "/dev/nvidia3:GPU 1");
    }

    @Test
    void withoutASandboxOnlyAnAdminRunsAsTheExecutorsUserAndIsToldTheHostsNumbers() throws IOException {
        executor.stop();
        executor.variable("PATH", pathWithoutNamespaces(folder)).start();

        for (TestJob refused : List.of(
                TestJob.command("plain", "true").of("ann"),
                TestJob.command("unknown", "true").of(null),
                TestJob.command("same-uid", "true").of("ann").as(new RunAs(CurrentAccount.uid(), List.of())))) {
            End end = executor.run(refused);
            assertThat(end)
                    .extracting(End::outcome, End::blame)
                    .containsExactly(Outcome.LAUNCH_FAILED, Blame.HOST_SETUP);
            assertThat(end.detail()).contains("Operation not permitted", "An admin can", "give the job an image");
        }
        assertThat(output(TestJob.command("admins", "printenv", "CUDA_VISIBLE_DEVICES")
                        .on(4, 5)
                        .gpuIds(GpuIds.INDEX)))
                .isEqualTo("4,5\n");
    }

    @Test
    void aSandboxIsTriedAgainAfterAFailure() throws IOException {
        executor.stop();
        executor.variable("PATH", pathWithoutNamespaces(folder)).start();
        assertThat(executor.makesSandboxes()).isFalse();

        Files.delete(folder.resolve("bin/unshare"));

        eventually(executor::makesSandboxes);
    }

    @Test
    void aRunningJobCannotReadKeysThatAreMadeLaterAndKeepsItsOwnFolders() throws IOException {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        Map<String, String> variables = Map.of("HOME", folder.resolve("home").toString());
        Path data = executor.data().root();
        TestJob job = TestJob.shell(
                        "job",
                        "echo up; until [ -e $F/plain ]; do sleep 0.02; done; cd $F; cat backup stack/* plain 2>&-;"
                                + " touch $WEFT_CHECKPOINT_DIR/a")
                .env("F", folder.toString())
                .of("ann");
        executor.assign(job.wanted());
        eventually(() -> executor.log(job).equals("up\n"));

        new PrivatePaths(List.of(data)).publish(data.resolve("hosts"), variables);
        Path draft = Files.createTempFile(folder, "draft", "");
        Path stack = Files.move(Files.createTempDirectory(folder, "stack"), folder.resolve("stack"));
        new PrivatePaths(List.of(draft, stack, data)).publish(stack, variables);
        Files.move(Files.writeString(draft, "keys\n"), folder.resolve("backup"));
        key(stack);
        Files.move(Files.writeString(folder.resolve("plain.new"), "no key\n"), folder.resolve("plain"));

        assertThat(executor.endOf(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(executor.log(job)).isEqualTo("up\nno key\n");
    }

    @Test
    void aTemporaryFolderThatAnotherJobHasFilledStaysWritable() throws IOException {
        Path full = Files.setAttribute(Files.createTempDirectory(Path.of("/var/tmp"), "weft"), "unix:mode", 01777);
        try {
            for (int file = 0; file <= 2000; file++) {
                Files.createFile(full.resolve("left-" + file));
            }
            output(TestJob.shell("job", "rm -f " + full + "/left-0; rm $(mktemp -p /var/tmp) && touch here")
                    .of("ann"));
            assertThat(full.resolve("left-0")).exists();
        } finally {
            FileSystemUtils.deleteRecursively(full);
        }
    }

    @Test
    void aUsersAttemptThatRunsWithoutASandboxCannotBeEntered() throws IOException {
        TestJob job = TestJob.shell("job", "echo up; sleep 600").of("ann");
        executor.assign(job.wanted());
        eventually(() -> executor.log(job).equals("up\n"));
        // An earlier release wrote only the first ten.
        Path settings = executor.folder(job).resolve("settings");
        List<String> fields = List.of(Files.readString(settings).split("\0", -1));
        Files.writeString(settings, String.join("\0", fields.subList(0, 10)) + "\0");

        assertThatThrownBy(() -> new ProcessExec(
                        executor.data(),
                        executor.host().name(),
                        job.id(),
                        new ExecRequest(List.of("true"), null, null)))
                .hasMessageContaining("without a sandbox");
    }

    @Test
    void jobsThatNameFilesByTheirPidDoNotClash() throws IOException {
        assertThat(output(TestJob.shell("first", "echo $$"))).isNotEqualTo(output(TestJob.shell("second", "echo $$")));
    }

    @Test
    void orphansAreReaped() throws IOException {
        String script =
                "orphan=$(sleep 0.01 >&- & echo $!); while [ -e /proc/$orphan ]; do sleep 0.02; done; echo gone";
        assertThat(output(TestJob.shell("job", script))).isEqualTo("gone\n");
    }

    private String output(TestJob job) throws IOException {
        End end = executor.run(job);
        assertThat(end.outcome()).as("%s %s", end, executor.log(job)).isEqualTo(Outcome.SUCCEEDED);
        return executor.log(job);
    }

    private static Path key(Path stack) throws IOException {
        return Files.writeString(
                Files.createDirectories(stack).resolve("admin.token"), "key of " + stack.getFileName() + "\n");
    }
}
