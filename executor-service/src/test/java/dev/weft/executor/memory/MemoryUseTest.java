package dev.weft.executor.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MemoryUseTest {
    private static final long GIB = 1L << 30;

    @Test
    void forkedWorkersWhoseSharingCannotBeReadAreNotAddedUpAgainstAHardLimit(@TempDir Path proc) throws IOException {
        List<Path> workers = new ArrayList<>();
        for (int pid = 1; pid <= 9; pid++) {
            workers.add(Files.createDirectory(proc.resolve("" + pid)));
            Files.writeString(proc.resolve(pid + "/status"), "RssAnon:\t 5242880 kB\nRssShmem:\t 0 kB\n");
        }
        var processes = new MemoryUse.Processes(workers, 0);

        assertThat(processes.over(32 * GIB)).isEmpty();
        assertThat(processes.over(4 * GIB)).hasValue(5 * GIB);
    }
}
