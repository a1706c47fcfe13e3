package dev.weft.executor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.GpuIds;
import dev.weft.contracts.jobs.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LaunchTest extends OnOneHost {
    @ParameterizedTest
    @ValueSource(ints = {0, 3, 126, 127, 255})
    void aJobsOwnExitCodeAndBothStreamsAreKept(int code) throws IOException {
        TestJob job = TestJob.shell("job", "echo out; echo err >/dev/stderr; cat; exit " + code);
        End end = executor.run(job);
        assertThat(end.outcome()).isEqualTo(code == 0 ? Outcome.SUCCEEDED : Outcome.FAILED);
        assertThat(end.exitCode()).isEqualTo(code);
        assertThat(executor.work(job).orElseThrow().startedAt()).isBeforeOrEqualTo(end.at());
        assertThat(executor.log(job)).isEqualTo("out\nerr\n");
        assertThat(executor.folder(job).resolve("supervisor.log")).isEmptyFile();
    }

    @Test
    void aJobThatKillsItsWholeGroupDoesNotTakeItsSupervisorAlong() {
        assertThat(executor.run(TestJob.shell("job", "kill -KILL 0")))
                .extracting(End::outcome, End::exitCode)
                .containsExactly(Outcome.FAILED, 137);
    }

    @Test
    void aJobSeesACleanEnvironmentInWhichWeftHasTheLastWord() throws IOException {
        TestJob job = TestJob.command("job", "/usr/bin/env")
                .on(2, 3)
                .across("host-0", "host-1")
                .env("CUDA_VISIBLE_DEVICES", "all")
                .env("PATH", "/nowhere")
                .env("SHELLOPTS", "noexec")
                .env("a.b", "$(c) é");
        executor.run(job);
        String gpus = TestJob.GPUS.get(2) + "," + TestJob.GPUS.get(3);
        Path checkpoints = executor.data().checkpoints("job");
        assertThat(executor.log(job)
                        .lines()
                        .filter(line -> !line.matches("(WEFT_(RUN_ID|CPU_COUNT|MEMORY_BYTES)|OMP_NUM_THREADS)=.+")))
                .containsExactlyInAnyOrder(
                        "PWD=" + executor.data().scratch("host-1", job.id()).toRealPath(),
                        "PATH=/nowhere",
                        "TZ=Asia/Tokyo",
                        "PYTHONUNBUFFERED=1",
                        "SHELLOPTS=noexec",
                        "a.b=$(c) é",
                        "CUDA_VISIBLE_DEVICES=" + gpus,
                        "NVIDIA_VISIBLE_DEVICES=" + gpus,
                        "WEFT_GPU_UUIDS=" + gpus,
                        "CUDA_DEVICE_ORDER=PCI_BUS_ID",
                        "WEFT_JOB_ID=job",
                        "WEFT_ATTEMPT=1",
                        "WEFT_GPU_COUNT=2",
                        "WEFT_HOST=host-1",
                        "WEFT_HOST_RANK=1",
                        "WEFT_HOST_COUNT=2",
                        "MASTER_ADDR=127.0.0.1",
                        "MASTER_PORT=29500",
                        "NODE_RANK=1",
                        "PET_MASTER_ADDR=127.0.0.1",
                        "PET_MASTER_PORT=29500",
                        "PET_NODE_RANK=1",
                        "PET_NNODES=2",
                        "PET_NPROC_PER_NODE=2",
                        "WEFT_CHECKPOINT_REQUEST=" + executor.data().request("host-1", job.id()),
                        "WEFT_CHECKPOINT_DIR=" + checkpoints);
        assertThat(checkpoints).isDirectory();
    }

    @Test
    void gpusCanBeGivenAsNumbers() throws IOException {
        TestJob job = TestJob.command("job", "printenv", "CUDA_VISIBLE_DEVICES")
                .on(4, 5)
                .gpuIds(GpuIds.INDEX);
        executor.run(job);
        assertThat(executor.log(job)).isEqualTo(executor.makesSandboxes() ? "0,1\n" : "4,5\n");
    }

    @Test
    void argumentsArriveAsTheyWereWritten() throws IOException {
        TestJob job =
                TestJob.command("job", "printf", "[%s]", "", "a b", "$(touch x) `y` *", "line\nbreak", "模型🙂", "-n");
        executor.run(job);
        assertThat(executor.log(job)).isEqualTo("[][a b][$(touch x) `y` *][line\nbreak][模型🙂][-n]");
    }

    @Test
    void theWorkdirAndTheCommandMayHaveAnyName() throws IOException {
        String workdir = folder + "/données x";
        executor.run(TestJob.command(
                "make",
                "sh",
                "-c",
                "mkdir \"$0\"; cd \"$0\"; echo 'pwd; rm -r \"$PWD\"' >lr=0.1; chmod +x lr=0.1",
                workdir));
        TestJob job = TestJob.command("job", "./lr=0.1").workdir(workdir);
        assertThat(executor.run(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(executor.log(job)).isEqualTo(workdir + "\n");
    }

    @Test
    void noSignalIsIgnoredOrBlockedAndNoFileIsLeftOpen() throws IOException {
        TestJob signals = TestJob.command("signals", "grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status");
        executor.run(signals);
        // The C library keeps signals 32 and 33 for itself, so only the lowest 31 bits count.
        assertThat(executor.log(signals).lines()).hasSize(2).allMatch(line -> line.matches(".*[08]0000000"));
        TestJob files = TestJob.shell("files", "ls /proc/$$/fd").timeLimit(Duration.ofHours(1));
        executor.run(files);
        assertThat(executor.log(files).lines()).containsExactly("0", "1", "2");
    }

    @Test
    void whatCannotBeStartedIsNamed() throws IOException {
        Path plain = Files.writeString(folder.resolve("plain"), "true");
        Path windows = Files.writeString(folder.resolve("windows"), "#!/bin/sh\r\ntrue\r\n");
        Files.setPosixFilePermissions(windows, PosixFilePermissions.fromString("rwx------"));
        assertLaunchFails(TestJob.command("a", "no-such-é"), 127, "no-such-é", Blame.JOB_FOR_GOOD);
        assertLaunchFails(TestJob.command("b", plain.toString()), 126, plain.toString(), Blame.JOB_FOR_GOOD);
        assertLaunchFails(TestJob.command("c", windows.toString()), 127, "/bin/sh\\r", Blame.JOB_FOR_GOOD);
        assertLaunchFails(TestJob.command("d", "true").workdir("/no/such/folder"), 127, "/no/such/folder", Blame.JOB);
        assertLaunchFails(TestJob.command("e", "true").onGpus(List.of("GPU-gone")), null, "GPU-gone", Blame.HOST);
        assertLaunchFails(TestJob.command("f", "echo", "a\0b"), null, "NUL", Blame.JOB_FOR_GOOD);
        assertLaunchFails(TestJob.command("g", "true").workdir("-"), 127, "workdir", Blame.JOB);
        assertLaunchFails(TestJob.command("../../../escaped", "true"), null, "id", Blame.JOB_FOR_GOOD);
        assertThat(executor.data().root().resolve("escaped.1")).doesNotExist();
    }

    @Test
    void childrenThatAreLeftBehindAreGoneBeforeTheEndIsReported() throws IOException {
        TestJob job = TestJob.shell(
                "job",
                "sleep 600 & echo $!; setsid sleep 600 & echo $!; env -i sleep 600 & echo $!; "
                        + "until [ -e release ]; do sleep 0.02; done");
        executor.assign(job.wanted());
        TestExecutor.eventually(() -> executor.log(job).lines().count() == 3);
        List<Long> children = new ArrayList<>();
        for (String pid : executor.log(job).lines().toList()) {
            children.add(executor.pidOnMachine(job, pid));
        }
        executor.release(job);
        assertThat(executor.endOf(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(children).noneMatch(TestExecutor::isAlive);
    }

    private void assertLaunchFails(TestJob job, Integer exitCode, String named, Blame blame) {
        End end = executor.run(job);
        assertThat(end).extracting(End::outcome, End::exitCode).containsExactly(Outcome.LAUNCH_FAILED, exitCode);
        assertThat(end.detail()).contains(named);
        assertThat(end.blame()).isEqualTo(blame);
        assertThat(executor.work(job).orElseThrow().startedAt()).isNull();
    }
}
