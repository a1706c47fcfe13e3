package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.api.HostView;
import dev.weft.contracts.jobs.Attempt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A machine with two GPUs, whose driver breaks and is mended. */
@Tag("slow")
class BrokenDriverIT {
    private static final String NVIDIA_SMI = """
            #!/bin/sh
            if [ -e "$0.broken" ]; then echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18; fi
            case $1 in --query-gpu=*)
              echo 'uuid, name, pci.bus_id'
              echo 'GPU-1, NVIDIA H200, 00000000:01:00.0'
              echo 'GPU-2, NVIDIA H200, 00000000:02:00.0'
            esac
            """;

    @TempDir
    Path folder;

    @Test
    void nothingPretendsNoWorkIsPlacedAndRunningWorkGoesOn() throws Exception {
        Path bin = Files.createDirectory(folder.resolve("bin"));
        Files.setPosixFilePermissions(
                Files.writeString(bin.resolve("nvidia-smi"), NVIDIA_SMI), PosixFilePermissions.fromString("rwx------"));
        Path broken = Files.createFile(bin.resolve("nvidia-smi.broken"));
        Path release = folder.resolve("release");
        try (var stack = new LocalStack(folder)) {
            stack.environment.put("PATH", bin + ":" + System.getenv("PATH"));
            assertRefuses(stack.weft("up", "--port", "0"), "--hosts 2x8");

            Files.delete(broken);
            Caller admin = stack.upWith("--port", "0", "--listen", "127.0.0.1");
            String running = admin.submit("echo up; until [ -e " + release + " ]; do sleep 0.1; done");
            patiently()
                    .until(() ->
                            admin.get("/v1/jobs/" + running + "/logs").body().equals("up\n"));

            Files.createFile(broken);
            assertRefuses(
                    stack.run(
                            "executor",
                            "--join",
                            admin.url().toString(),
                            "--token-file",
                            "data/join.token",
                            "--name",
                            "new",
                            "--data",
                            "new"),
                    "--gpus N");
            patiently().until(() -> gpus(admin).stream().allMatch(gpu -> gpu.fault() != null));
            String waiting = admin.submit("test ! -e " + broken);
            Jvm hosts = stack.weft("hosts");
            assertThat(hosts.awaitExit()).isZero();
            assertThat(hosts.said()).contains("GPU 1 gets no work", "version mismatch");

            Files.delete(broken);
            assertThat(admin.awaitEnd(waiting).attempts())
                    .extracting(Attempt::exitCode)
                    .containsExactly(0);
            Files.createFile(release);
            assertThat(admin.awaitEnd(running).attempts())
                    .extracting(Attempt::exitCode)
                    .containsExactly(0);
        }
    }

    private static List<HostView.Gpu> gpus(Caller admin) throws IOException {
        return admin.client().hosts().get(0).gpus();
    }

    private static void assertRefuses(Jvm command, String advice) {
        assertThat(command.awaitExit()).isEqualTo(1);
        assertThat(command.said()).contains("version mismatch", advice);
    }
}
