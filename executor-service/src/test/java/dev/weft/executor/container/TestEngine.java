package dev.weft.executor.container;

import static dev.weft.executor.TestExecutor.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.executor.container.ContainerSettings.HostNetwork;
import dev.weft.executor.container.engine.Engine;
import dev.weft.executor.disk.ExecutorFolders;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.util.FileSystemUtils;

/** A Podman service of the test's own. The test is skipped where there can be none. */
final class TestEngine implements BeforeAllCallback, AfterAllCallback {
    static final String IMAGE = "localhost/busybox:1";

    private static final int CANNOT_RUN = 77;

    private Path folder;
    private Process service;
    private Engine engine;

    @Override
    public void beforeAll(ExtensionContext context) throws Exception {
        folder = Files.createTempDirectory("podman");
        engine = new Engine(socket());
        start();
    }

    @Override
    public void afterAll(ExtensionContext context) throws Exception {
        stop();
        engine.close();
        FileSystemUtils.deleteRecursively(folder);
    }

    void start() throws IOException {
        Path log = folder.resolve("service.log");
        service = new ProcessBuilder("../.ci/podman.sh", folder.toString())
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(log.toFile()))
                .start();
        eventually(() -> !service.isAlive() || Files.exists(socket()));
        assumeTrue(service.isAlive() || service.exitValue() != CANNOT_RUN, "needs root, Podman and static BusyBox");
        assertThat(service.isAlive()).as(Files.readString(log)).isTrue();
    }

    /** Stops the engine and leaves its containers running. */
    void stop() throws IOException, InterruptedException {
        service.destroyForcibly().waitFor();
        Files.deleteIfExists(socket());
    }

    Path folder() {
        return folder;
    }

    Path socket() {
        return folder.resolve("podman.sock");
    }

    Engine engine() {
        return engine;
    }

    ContainerSettings settings(String... mounts) {
        return settings(socket(), mounts);
    }

    static ContainerSettings settings(Path socket, String... mounts) {
        return new ContainerSettings("unix://" + socket, List.of(mounts), HostNetwork.ALWAYS, false, null);
    }

    List<Engine.Listed> containersOf(ExecutorFolders data) throws Exception {
        return engine.labelled(ContainerLabels.LABEL, new ContainerLabels(data).id());
    }
}
