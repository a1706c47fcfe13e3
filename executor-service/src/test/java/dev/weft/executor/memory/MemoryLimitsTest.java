package dev.weft.executor.memory;

import static dev.weft.executor.TestExecutor.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.OnOneHost;
import dev.weft.executor.TestExecutor;
import dev.weft.executor.TestJob;
import dev.weft.executor.process.AttemptFolder;
import dev.weft.executor.process.AttemptMemory;
import dev.weft.executor.process.ProcessSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class MemoryLimitsTest extends OnOneHost {
    /** dd fills its buffer, and keeps it while nobody reads on. */
    private static final String HOLD_60_MIB =
            "dd if=/dev/zero bs=60M count=1 iflag=fullblock | { head -c 1; sleep 600; }";

    @Test
    void onlyTheJobThatIsOverItsLimitIsKilled() {
        TestJob within = TestJob.shell("within", HOLD_60_MIB).on().memory("100M");
        TestJob forking = TestJob.shell(
                        "forking",
                        "data=$(yes | head -c 12M); for i in $(seq 16); do (sleep 600; :) & done; echo; wait")
                .on()
                .memory("80M");
        TestJob over = TestJob.shell("over", "trap '' TERM; " + HOLD_60_MIB).memory("40M");
        executor.assign(within.wanted(), forking.wanted());
        eventually(
                () -> !executor.log(within).isEmpty() && !executor.log(forking).isEmpty());

        executor.assign(within.wanted(), forking.wanted(), over.wanted());

        End end = executor.endOf(over);
        assertThat(end).extracting(End::outcome, End::exitCode).containsExactly(Outcome.FAILED, 137);
        assertThat(end.detail()).contains("memory limit of 40M", "it used");
        assertThat(List.of(attempt(within), attempt(forking))).noneMatch(AttemptMemory::isStoppedForMemory);
    }

    @Test
    void aCgroupGetsTheLimitAndTheKernelsKillNamesIt() throws IOException {
        executor.stop();
        Path delegated = Files.createDirectory(folder.resolve("cgroup"));
        executor.processes(new ProcessSettings(
                        true, TestExecutor.GRACE, Long.MAX_VALUE, List.of(), 2, delegated, Path.of("/")))
                .start();
        TestJob limited = TestJob.held("limited", 0).memory("1G");
        TestJob soft = TestJob.held("soft", 0).on(1);
        executor.assign(limited.wanted(), soft.wanted());
        long pid = executor.printedPid(limited);
        executor.printedPid(soft);

        Path cgroup = attempt(limited).cgroup().orElseThrow();
        assertThat(cgroup.resolve("memory.max")).hasContent("1073741824");
        assertThat(cgroup.resolve("memory.swap.max")).hasContent("0");
        assertThat(attempt(soft).cgroup().orElseThrow().resolve("memory.max")).doesNotExist();

        Files.writeString(cgroup.resolve("memory.events"), "oom 1\noom_kill 1\n");
        ProcessHandle.of(pid).orElseThrow().destroyForcibly();
        assertThat(executor.endOf(limited).detail()).contains("memory limit of 1G");
    }

    private AttemptMemory attempt(TestJob job) {
        return new AttemptMemory(new AttemptFolder(executor.data(), "host-1", job.id()));
    }
}
