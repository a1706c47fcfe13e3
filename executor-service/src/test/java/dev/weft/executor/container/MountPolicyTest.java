package dev.weft.executor.container;

import static dev.weft.executor.container.TestLaunch.container;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.jobs.Mount;
import dev.weft.executor.TestJob;
import dev.weft.executor.container.ContainerSettings.MountRoot;
import dev.weft.executor.container.engine.ContainerPlan.Bind;
import dev.weft.executor.container.engine.Dialect;
import dev.weft.executor.container.engine.Image;
import dev.weft.executor.disk.CurrentAccount;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.linux.MountTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Mount decisions for file systems and engines that a test cannot set up for real. */
class MountPolicyTest {
    private static final MountTable NO_MOUNTS = MountTable.parse("");

    private static final MountTable HOST = MountTable.parse("""
            1 0 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw
            2 1 0:40 / /nfs rw,relatime shared:2 - nfs4 filer:/export rw
            3 2 0:41 / /nfs/a/big\\040set rw,relatime - nfs4 filer:/big rw
            """);

    private Path nfs;

    @BeforeEach
    void share(@TempDir Path folder) throws IOException {
        nfs = permit(Files.createDirectory(folder.toRealPath().resolve("nfs")), "rwxr-xr-x");
        Files.createDirectories(nfs.resolve("team/rows"));
        permit(nfs.resolve("team"), "rwxrwxr-x");
    }

    @Test
    void noPartOfAStacksDataFolderCanBeMounted() throws IOException {
        for (String stack : List.of("home/own", "another")) {
            Files.createDirectories(nfs.resolve(stack + "/postgres"));
            Files.createFile(nfs.resolve(stack + "/weft-format"));
            Files.createFile(nfs.resolve(stack + "/admin.token"));
        }
        var policy = new MountPolicy(roots(nfs), List.of(nfs.resolve("home/own/executor")), NO_MOUNTS);

        for (String source :
                List.of("home", "home/own/admin.token", "home/own/postgres", "another", "another/postgres")) {
            assertThatThrownBy(() -> policy.admit(mount(source, true))).hasMessageContaining("Weft's own files");
        }
    }

    @Test
    void anAllowedFolderThatAUserHasTurnedIntoALinkAllowsNothing() throws IOException {
        Path link =
                Files.createSymbolicLink(nfs.resolve("team/sets"), Files.createDirectory(nfs.resolveSibling("etc")));
        Path admins = Files.createSymbolicLink(nfs.resolve("fast"), Files.createDirectory(nfs.resolveSibling("ssd")));
        var policy = new MountPolicy(roots(nfs, link, admins), List.of(), NO_MOUNTS);

        assertThatThrownBy(() -> policy.admit(mount("team/sets", true))).hasMessageContaining("not under a path");
        assertThatCode(() -> policy.admit(mount("fast", true))).doesNotThrowAnyException();
    }

    @Test
    void aFileSystemInsideAReadOnlyMountIsReadOnlyToo() throws LaunchFailure {
        MountTable table = MountTable.parse("2 1 0:40 / " + nfs + "/team rw - nfs4 filer:/team rw");

        assertThat(new MountPolicy(roots(nfs), List.of(), table).admit(mount("", true)))
                .containsExactly(
                        new Bind(nfs.toString(), "/data", true, null),
                        new Bind(nfs + "/team", "/data/team", true, null));
    }

    @Test
    void dockerGetsASourceThatUsersCouldSwapAsASubpath() throws Exception {
        assertThat(dockerMount("team", List.of()).path("Type").asString()).isEqualTo("bind");

        JsonNode options = dockerMount("team/rows", List.of()).path("VolumeOptions");
        assertThat(options.path("Subpath").asString()).isEqualTo("rows");
        assertThat(options.at("/DriverConfig/Options/device").asString()).isEqualTo(nfs + "/team");

        assertThatThrownBy(() -> dockerMount("team/rows", List.of(nfs.resolve("team/checkpoints"))))
                .hasMessageContaining("let only root write to it");
    }

    @Test
    void inAStickyFolderOnlyRootsEntriesStayPut() throws Exception {
        Files.setAttribute(nfs, "unix:mode", 01777);

        assertThat(new MountPolicy(roots(nfs), List.of(), NO_MOUNTS).admit(mount("team", true)))
                .extracting(Bind::beneath)
                .containsExactly(CurrentAccount.isRoot() ? null : nfs.toString());
    }

    @Test
    void mountsFromNfsAreToldApartAndNeitherACopyNorATradeOfPlacesPasses() {
        List<Bind> asked = List.of(
                new Bind("/nfs/a", "/a", true, null),
                new Bind("/nfs/b", "/b", false, null),
                new Bind("/nfs/a/big set", "/big", false, null));
        String right = """
                7 6 0:40 / /a ro - nfs4 filer:/export/a rw
                8 7 0:41 / /a/big\\040set rw - nfs4 filer:/big rw
                9 6 0:40 / /b rw - nfs4 filer:/export/b rw
                10 6 0:41 / /big rw - nfs4 filer:/big rw
                """;
        assertThatCode(() -> AttachedMountCheck.check(HOST, MountTable.parse(right), asked))
                .doesNotThrowAnyException();

        for (String wrong : List.of(
                right.replace("export/b", "export/private"),
                right.replace("0:41 / /big rw - nfs4 filer:/big", "8:1 /etc /big rw - ext4 /dev/sda1"),
                right.replace("/a ro", "/b rw").replace("9 6 0:40 / /b rw", "9 6 0:40 / /a ro"))) {
            assertThatThrownBy(() -> AttachedMountCheck.check(HOST, MountTable.parse(wrong), asked))
                    .hasMessageContaining("replaced after its check");
        }
    }

    private JsonNode dockerMount(String source, List<Path> weftPaths) throws Exception {
        ExecutorFolders data = new ExecutorFolders(nfs.resolveSibling("data"));
        TestLaunch job = container(TestJob.command("job")).spec("mounts", List.of(mount(source, false)));
        ContainerPlanner planner = new ContainerPlanner(
                TestEngine.settings(nfs.resolveSibling("socket"), nfs.toString()), weftPaths, nfs, true);
        Image image = new Image("1", "", List.of(), List.of());
        return Dialect.DOCKER
                .createBody(planner.plan(job.launch(data), new ContainerLabels(data), image, Dialect.DOCKER))
                .at("/HostConfig/Mounts/3");
    }

    private Mount mount(String source, boolean readOnly) {
        return new Mount(nfs.resolve(source).toString(), "/data", readOnly);
    }

    private static List<MountRoot> roots(Path... paths) {
        return Stream.of(paths).map(path -> new MountRoot(path, false)).toList();
    }

    private static Path permit(Path folder, String permissions) throws IOException {
        return Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString(permissions));
    }
}
