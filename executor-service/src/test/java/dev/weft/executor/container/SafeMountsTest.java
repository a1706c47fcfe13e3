package dev.weft.executor.container;

import static dev.weft.executor.container.TestLaunch.container;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Mount;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.TestJob;
import dev.weft.executor.container.engine.ContainerPlan;
import dev.weft.executor.container.engine.Dialect;
import dev.weft.executor.container.engine.Engine;
import dev.weft.executor.container.engine.ImageName;
import dev.weft.executor.disk.ExecutorFolders;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What a real container can reach through its mounts. */
@Tag("slow")
class SafeMountsTest {
    @RegisterExtension
    static final TestEngine PODMAN = new TestEngine();

    @TempDir
    Path folder;

    private Path nfs;
    private Path rows;

    @BeforeEach
    void share() throws IOException {
        nfs = Files.createDirectory(folder.resolve("nfs"));
        Files.setPosixFilePermissions(nfs, PosixFilePermissions.fromString("rwxrwxrwx"));
        rows = Files.createDirectories(nfs.resolve("team/rows"));
    }

    @Test
    void aSourceThatIsSwappedForALinkAfterItsCheckNeverMeetsTheCommand() throws Exception {
        Path secrets = Files.createDirectories(folder.resolve("private/rows"));
        Files.writeString(secrets.resolve("key"), "hush");
        Callable<Path> swap = () -> {
            Files.move(nfs.resolve("team"), nfs.resolve("moved"));
            return Files.createSymbolicLink(nfs.resolve("team"), secrets.getParent());
        };
        try (var relay = new Relay(folder.resolve("relay.sock"), swap);
                var rig = new DriverFixture(
                        folder.resolve("data"), TestEngine.settings(relay.socket, nfs.toString()), true)) {
            TestLaunch job = mounting("touch /weft/checkpoints/ran; cat /data/key");
            End end = rig.run(job);

            assertThat(end.detail()).contains(rows.toString(), "replaced after its check");
            assertThat(end).extracting(End::outcome, End::blame).containsExactly(Outcome.LAUNCH_FAILED, Blame.JOB);
            assertThat(rig.stored(job, "ran")).doesNotExist();
            assertThat(rig.log(job)).isEmpty();
        }
    }

    @Test
    void aJobWithoutAUidIsNobodyOnTheHostsFiles() throws IOException {
        Files.setPosixFilePermissions(
                Files.writeString(rows.resolve("key"), "hush"), PosixFilePermissions.fromString("rw-------"));
        Path open = Files.writeString(nfs.resolve("open"), "a file\n");
        try (var rig = new DriverFixture(folder.resolve("data"), PODMAN.settings(nfs.toString()), true)) {
            TestLaunch job = mounting("id -u; cat /open; { cat /data/key; touch /data/x; } 2>/dev/null; touch ~/own")
                    .spec(
                            "mounts",
                            List.of(
                                    new Mount(rows.toString(), "/data", false),
                                    new Mount(open.toString(), "/open", true)));

            assertThat(rig.run(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
            assertThat(rig.log(job)).isEqualTo("65534\na file\n");
            assertThat(rows.resolve("x")).doesNotExist();
        }
    }

    @Test
    void aJobThatIsNobodyResumesFromWhatItSavedAsRoot() throws IOException {
        Path saved = Files.createDirectories(
                new ExecutorFolders(folder.resolve("data")).checkpoints("job").resolve("epoch"));
        Files.writeString(saved.resolve("state"), "7\n");
        Files.setPosixFilePermissions(saved, PosixFilePermissions.fromString("rwx------"));
        try (var rig = new DriverFixture(folder.resolve("data"), PODMAN.settings(nfs.toString()), true)) {
            TestLaunch job = mounting("cd /weft/checkpoints/epoch && id -u >>state && cat state");

            assertThat(rig.run(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
            assertThat(rig.log(job)).isEqualTo("7\n65534\n");
        }
    }

    @Test
    void anEngineThatIgnoresASubpathIsNoticed() throws Exception {
        Engine engine = PODMAN.engine();
        ExecutorFolders data = new ExecutorFolders(folder.resolve("data"));
        ContainerPlan plan = new ContainerPlanner(PODMAN.settings(nfs.toString()), List.of(), folder, true)
                .plan(
                        mounting("true").launch(data),
                        new ContainerLabels(data),
                        engine.image(ImageName.parse(TestEngine.IMAGE)).orElseThrow(),
                        Dialect.DOCKER);
        String id = engine.create(Dialect.DOCKER, plan);
        try {
            assertThatThrownBy(() -> AttachedMountCheck.checkSubpathsKept(engine.subpathCount(id), plan.mounts()))
                    .hasMessageContaining("Docker 26");
        } finally {
            engine.remove(id);
        }
    }

    private TestLaunch mounting(String script) {
        return container(TestJob.shell("job", script).of("ann"))
                .spec("mounts", List.of(new Mount(rows.toString(), "/data", false)));
    }

    /** Passes requests on to Podman, and acts just before the one that creates a container. */
    private static final class Relay implements AutoCloseable {
        private final Path socket;
        private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        private final ExecutorService threads = Executors.newCachedThreadPool();

        @SuppressWarnings("FutureReturnValueIgnored") // Each copy ends when its connection is closed.
        Relay(Path socket, Callable<?> beforeCreate) throws IOException {
            this.socket = socket;
            server.bind(UnixDomainSocketAddress.of(socket));
            threads.submit(() -> {
                while (server.isOpen()) {
                    SocketChannel client = server.accept();
                    SocketChannel engine = SocketChannel.open(UnixDomainSocketAddress.of(PODMAN.socket()));
                    threads.submit(() -> copy(client, engine, beforeCreate));
                    threads.submit(() -> copy(engine, client, () -> ""));
                }
                return server;
            });
        }

        private static SocketChannel copy(SocketChannel from, SocketChannel to, Callable<?> beforeCreate)
                throws Exception {
            try (to) {
                for (var bytes = ByteBuffer.allocate(1 << 16); from.read(bytes) >= 0; bytes.clear()) {
                    if (new String(bytes.array(), 0, bytes.position(), ISO_8859_1).contains("/containers/create ")) {
                        beforeCreate.call();
                    }
                    to.write(bytes.flip());
                }
                return to;
            }
        }

        @Override
        public void close() throws IOException {
            server.close();
            threads.shutdownNow();
        }
    }
}
