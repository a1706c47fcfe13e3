package dev.weft.executor;

import static dev.weft.executor.TestExecutor.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.executor.disk.CurrentAccount;
import dev.weft.executor.disk.ExecutorLock;
import dev.weft.executor.hosts.ManagedHost;
import dev.weft.executor.process.ProcessSettings;
import dev.weft.executor.work.SecretSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class IsolationTest extends OnOneHost {
    private static final RunAs STRANGER = new RunAs(54321, List.of(54322, 54323));

    @Test
    void aSecretIsWaitedForAndReachesTheJobButNoFileOrCommandLine() throws IOException {
        String value = "hf_quiet '\" ${HOME} \\_#\nline";
        TestJob job = TestJob.shell(
                        "job", "printf %s \"$TOKEN\" >\"$OUT\"; echo $$; echo $CUDA_VISIBLE_DEVICES; sleep 600")
                .env("OUT", folder.resolve("seen").toString())
                .secret("TOKEN")
                .secret("CUDA_VISIBLE_DEVICES");
        executor.secrets(new SecretSource.NotYet("fetching"));
        executor.assign(job.wanted());
        assertThat(executor.work(job).orElseThrow().progress()).isEqualTo("fetching");
        executor.secrets(new SecretSource.Values(Map.of("TOKEN", value, "CUDA_VISIBLE_DEVICES", "all"), null));
        executor.printedPid(job);

        assertThat(folder.resolve("seen")).hasContent(value);
        eventually(() -> executor.log(job).endsWith(TestJob.GPUS.get(0) + "\n"));
        ProcessHandle supervisor = executor.supervisorOf(job);
        for (String name : List.of("cmdline", "environ")) {
            Path supervisors = Path.of("/proc/" + supervisor.pid(), name);
            assertThat(Files.readString(supervisors, ISO_8859_1)).doesNotContain("hf_quiet");
        }
        assertThat(supervisor.descendants().flatMap(process -> process.info().commandLine().stream()))
                .noneMatch(line -> line.contains("hf_quiet") || line.contains("/seen"));
        executor.stop();
        try (Stream<Path> files = Files.walk(executor.data().root())) {
            assertThat(files.filter(file -> Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)))
                    .isNotEmpty()
                    .allSatisfy(file -> assertThat(file).content(ISO_8859_1).doesNotContain("hf_quiet"));
        }
    }

    @Test
    void aMissingSecretFailsTheLaunch() {
        executor.secrets(new SecretSource.Missing("no secret hf"));
        assertThat(executor.run(TestJob.command("job", "true").secret("TOKEN")))
                .extracting(End::outcome, End::detail, End::blame)
                .containsExactly(Outcome.LAUNCH_FAILED, "no secret hf", Blame.JOB);
    }

    @Test
    void rootRunsAJobAsItsUserAndAnyOtherExecutorSaysThatItCannot() throws IOException {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx--x--x"));
        ExecutorLock.take(executor.data()).close();
        TestJob job = TestJob.shell(
                        "job",
                        "id -u >/dev/stdout; id -G; touch here \"$WEFT_CHECKPOINT_DIR/there\" && ! cat \"$JOURNAL\" 2>/dev/null"
                                + " && test -w \"${WEFT_CHECKPOINT_REQUEST%/*}\"")
                .env("JOURNAL", executor.data().journal("host-1").toString())
                .as(STRANGER);
        End end = executor.run(job);
        if (CurrentAccount.isRoot()) {
            assertThat(executor.log(job)).isEqualTo("54321\n54322 54323\n");
            assertThat(end.outcome()).isEqualTo(Outcome.SUCCEEDED);
        } else {
            assertThat(end.detail()).contains("uid 54321", "not root");
        }
    }

    @Test
    void aUserWhoCannotReachTheJobsFoldersWithoutASandboxIsToldSo() throws IOException {
        executor.stop();
        executor.variable("PATH", SandboxTest.pathWithoutNamespaces(folder)).start();
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
        End end = executor.run(TestJob.command("job", "true").as(STRANGER));
        assertThat(end).extracting(End::outcome, End::blame).containsExactly(Outcome.LAUNCH_FAILED, Blame.JOB);
        assertThat(end.detail()).contains("uid 54321");
    }

    @Test
    void aJobIsPinnedToItsGpusCoresAndKnowsItsNeighbours() throws IOException {
        String script = "echo $$; echo $(nproc) $WEFT_CPU_COUNT; grep Cpus_allowed_list /proc/self/status; sleep 600";
        TestJob first =
                TestJob.shell("first", "unset OMP_NUM_THREADS; " + script).on(0);
        TestJob last = TestJob.shell("last", script).on(7);
        executor.assign(first.wanted(), last.wanted());
        eventually(() -> executor.log(first).lines().count() == 3
                && executor.log(last).lines().count() == 3);
        List<String> lines = executor.log(first).lines().toList();
        assertThat(lines.get(1)).matches("(\\d+) \\1");
        assertThat(executor.log(last).endsWith(lines.get(2) + "\n"))
                .isEqualTo(Runtime.getRuntime().availableProcessors() == 1);
        eventually(() -> executor.work(last).orElseThrow().telemetry() != null
                && executor.work(first).orElseThrow().telemetry() != null);
        assertThat(executor.work(first).orElseThrow().telemetry().sharedWith()).containsExactly("last");
    }

    @Test
    void aHostMayRefuseProcessesAndStillLooksAfterThoseThatRun() throws IOException {
        TestJob old = TestJob.held("old", 0);
        executor.assign(old.wanted());
        executor.printedPid(old);
        executor.stop();
        executor.processes(new ProcessSettings(false, TestExecutor.GRACE, Long.MAX_VALUE))
                .start();
        TestJob refused = TestJob.command("refused", "true").on(1);
        executor.assign(old.wanted(), refused.wanted());
        executor.release(old);
        assertThat(executor.host().drivers()).isEmpty();
        assertThat(executor.endOf(refused).outcome()).isEqualTo(Outcome.LAUNCH_FAILED);
        assertThat(executor.endOf(old).outcome()).isEqualTo(Outcome.SUCCEEDED);
    }

    @Test
    void noTwoHostsOfAMachineShareAPort() throws IOException {
        try (TestExecutor other = new TestExecutor(folder.resolve("other"))) {
            other.stop();
            other.pretendHosts(2).start();
            List<ManagedHost> hosts = Stream.concat(Stream.of(executor.host()), other.hosts().all().stream())
                    .toList();
            assertThat(hosts.stream()
                            .flatMap(host -> Stream.iterate(host.firstPort(), port -> port + 1)
                                    .limit(8)))
                    .hasSize(24)
                    .doesNotHaveDuplicates();
        }
    }

    @Test
    void aDaemonThatLeavesTheSessionAndDropsItsEnvironmentDiesWithTheJob() throws IOException {
        TestJob job = TestJob.shell(
                "job", "(setsid env -i sh -c 'echo $$; exec sleep 60' &); until [ -e release ]; do sleep 0.02; done");
        executor.assign(job.wanted());
        long daemon = executor.printedPid(job);
        executor.release(job);
        assertThat(executor.endOf(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(TestExecutor.isAlive(daemon)).isFalse();
    }

    @Test
    void aLaunchThatFailsOnTheHostsDiskBlamesTheHost() throws IOException {
        Files.writeString(executor.data().scratchRoot(), "not a folder");
        assertThat(executor.run(TestJob.command("job", "true")).blame()).isEqualTo(Blame.HOST);
    }
}
