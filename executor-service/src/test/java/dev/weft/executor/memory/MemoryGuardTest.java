package dev.weft.executor.memory;

import static dev.weft.executor.TestExecutor.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.OnOneHost;
import dev.weft.executor.TestExecutor;
import dev.weft.executor.TestJob;
import dev.weft.executor.gpus.Topology;
import dev.weft.executor.memory.FreeMemory.Reading;
import dev.weft.executor.process.AttemptFolder;
import dev.weft.executor.process.AttemptMemory;
import dev.weft.executor.process.ProcessSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MemoryGuardTest extends OnOneHost {
    private static final long MIB = 1 << 20;
    private static final Reading SHORT = new Reading(10 * MIB, 1024 * MIB);
    private static final Reading PLENTY = new Reading(500 * MIB, 1024 * MIB);

    /** Counted once for each process, it would be far over a share of 80 MiB. */
    private static final String FORKS_SHARE_12_MIB =
            "data=$(yes | head -c 12M); for i in $(seq 16); do (sleep 600; :) & done";

    @Test
    void theJobFurthestOverItsShareGoesFirstAndOneWithinItsShareNever() throws IOException {
        giveEachGpu20Mib(null);
        TestJob forking = holding("forking", 0, FORKS_SHARE_12_MIB).on(0, 1, 2, 3);
        TestJob furthest = holding("furthest", 45, "trap '' TERM").on(4);
        TestJob over = holding("over", 50, ":").on(5, 6);
        start(forking, furthest, over);

        check(PLENTY, forking, furthest, over);
        assertThat(Stream.of(forking, furthest, over).map(this::attempt)).noneMatch(AttemptMemory::isStoppedForMemory);

        check(SHORT, forking, furthest, over);
        End end = executor.endOf(furthest);
        assertThat(end).extracting(End::outcome, End::exitCode).containsExactly(Outcome.FAILED, 137);
        assertThat(end.detail())
                .containsPattern("short of memory, with 10 MiB of 1.0 GiB free.* used 4\\d MiB.* share is 20 MiB");
        assertThat(attempt(over).isStoppedForMemory()).isFalse();

        check(SHORT, forking, over);
        assertThat(executor.endOf(over).detail()).contains("share is 4");

        check(SHORT, forking);
        assertThat(attempt(forking).isStoppedForMemory()).isFalse();
        executor.release(forking);
        assertThat(executor.endOf(forking).outcome()).isEqualTo(Outcome.SUCCEEDED);
    }

    @Test
    void filesInAJobsOwnSharedMemoryCount() throws IOException {
        assumeTrue(executor.makesSandboxes(), "needs namespaces");
        giveEachGpu20Mib(null);
        TestJob job =
                holding("job", 0, "head -c 30M /dev/zero >/dev/shm/batches").of("ann");
        start(job);
        check(SHORT, job);
        assertThat(executor.endOf(job).detail()).containsPattern("used 3\\d MiB");
    }

    @Test
    void aJobJoinsACgroupThatProtectsItsShareAndMeasuresIt() throws IOException {
        giveEachGpu20Mib(Files.createDirectory(folder.resolve("cgroup")));
        TestJob measured = holding("measured", 0, ":").on(0);
        TestJob cached = holding("cached", 0, ":").on(1);
        start(measured, cached);
        Path cgroup = attempt(measured).cgroup().orElseThrow();
        assertThat(Files.readAllLines(cgroup.resolve("cgroup.procs")))
                .containsAnyElementsOf(executor.supervisorOf(measured)
                        .children()
                        .map(child -> Long.toString(child.pid()))
                        .toList());
        assertThat(cgroup.resolve("memory.low"))
                .hasContent(attempt(measured).memoryShare().orElseThrow().toString());
        Files.writeString(cgroup.resolve("memory.stat"), "anon " + 90 * MIB + "\nshmem " + 9 * MIB + "\n");
        Path other = attempt(cached).cgroup().orElseThrow();
        Files.writeString(other.resolve("memory.stat"), "anon 1\nfile " + 900 * MIB + "\n");

        check(SHORT, measured, cached);

        assertThat(executor.endOf(measured).detail()).contains("used 99 MiB");
        Files.writeString(other.resolve("memory.events"), "oom 1\noom_kill 1\n");
        ProcessHandle.of(executor.printedPid(cached)).orElseThrow().destroyForcibly();
        assertThat(executor.endOf(cached).detail()).contains("the kernel killed it");
    }

    /** As if so many pretend hosts divided the machine's memory. */
    private void giveEachGpu20Mib(Path cgroup) throws IOException {
        long memory = new Topology(Path.of("/")).machine(List.of(), gpu -> "").memoryBytes();
        int hosts = (int) (memory / TestJob.GPUS.size() / (20 * MIB + MIB / 8));
        executor.stop();
        executor.processes(new ProcessSettings(
                        true, TestExecutor.GRACE, Long.MAX_VALUE, List.of(), hosts, cgroup, Path.of("/")))
                .start();
    }

    /** dd fills its buffer, and keeps it while nobody reads on. */
    private static TestJob holding(String id, int mib, String then) {
        String fill = mib == 0 ? "echo" : "dd if=/dev/zero bs=" + mib + "M count=1 iflag=fullblock";
        return TestJob.shell(
                id,
                fill + " | { head -c 1 >/dev/null; touch full; sleep 600; } & until [ -e full ]; do sleep 0.02; done; "
                        + then + "\necho $$; until [ -e release ]; do sleep 0.05; done");
    }

    private void start(TestJob... jobs) {
        executor.assign(Stream.of(jobs).map(TestJob::wanted).toArray(Assignment[]::new));
        Stream.of(jobs).forEach(job -> eventually(() -> executor.log(job).contains("\n")));
    }

    private void check(Reading reading, TestJob... running) throws IOException {
        try (var guard = new MemoryGuard(
                () -> List.of(PLENTY, reading),
                () -> Stream.of(running).map(this::attempt).toList())) {
            guard.check();
        }
    }

    private AttemptMemory attempt(TestJob job) {
        return new AttemptMemory(new AttemptFolder(executor.data(), "host-1", job.id()));
    }
}
