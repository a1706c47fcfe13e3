package dev.weft.executor.memory;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.weft.executor.memory.FreeMemory.Reading;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Uses a made-up /proc and /sys, and never the machine's cgroups. */
class CgroupsTest {
    @TempDir
    Path root;

    @Test
    void freeMemoryIsReadOfTheMachineAndUnderEachLimitAboveTheExecutor() throws IOException {
        write("proc/meminfo", "MemTotal:        1000 kB\nMemFree:  1 kB\nMemAvailable:     800 kB\n");
        write("proc/self/cgroup", "4:memory:/old\n0::/a.slice/weft.service\n");
        write("sys/fs/cgroup/a.slice/weft.service/memory.max", "max\n");
        write("sys/fs/cgroup/a.slice/memory.max", "5000\n");
        write("sys/fs/cgroup/a.slice/memory.current", "4900\n");
        write("sys/fs/cgroup/a.slice/memory.stat", "anon 4000\nactive_file 300\ninactive_file 600\n");
        write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
        write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "9000\n");
        write("sys/fs/cgroup/memory/old/memory.usage_in_bytes", "8900\n");
        write("sys/fs/cgroup/memory/old/memory.stat", "total_inactive_file 50\n");

        assertThat(new FreeMemory(root).get())
                .containsExactly(new Reading(819_200, 1_024_000), new Reading(1000, 5000), new Reading(150, 9000));
    }

    @Test
    void theExecutorMovesIntoALeafOfADelegatedScope() throws IOException {
        Path scope = cgroup("run.scope", "run.scope");
        assertThat(DelegatedCgroup.take(root)).isEmpty();
        assertThat(scope.resolve("executor")).doesNotExist();

        delegate(scope);

        assertThat(DelegatedCgroup.take(root)).contains(scope);
        assertThat(scope.resolve("executor/cgroup.procs")).hasContent("41\n42");
        assertThat(scope.resolve("cgroup.subtree_control")).hasContent("+memory");
    }

    @Test
    void aServicesCgroupIsUsedOnlyIfSystemdStartsTheExecutorInALeaf() throws IOException {
        Path service = cgroup("weft.service", "weft.service");
        delegate(service);
        assertThat(DelegatedCgroup.take(root)).isEmpty();

        cgroup("weft.service", "weft.service/executor");
        assertThat(DelegatedCgroup.take(root)).contains(service);

        Files.writeString(service.resolve("cgroup.controllers"), "cpu pids\n");
        assertThat(DelegatedCgroup.take(root)).isEmpty();
    }

    private Path cgroup(String name, String executors) throws IOException {
        write("proc/self/cgroup", "0::/" + executors + "\n");
        write("sys/fs/cgroup/" + name + "/cgroup.procs", "41\n42\n");
        return write("sys/fs/cgroup/" + name + "/cgroup.controllers", "cpu memory pids\n")
                .getParent();
    }

    private static void delegate(Path cgroup) {
        try {
            Files.setAttribute(cgroup, "user:delegate", "1".getBytes(US_ASCII));
        } catch (IOException unsupported) {
            abort("needs extended attributes");
        }
    }

    private Path write(String name, String text) throws IOException {
        Files.createDirectories(root.resolve(name).getParent());
        return Files.writeString(root.resolve(name), text);
    }
}
