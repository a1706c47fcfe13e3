package dev.weft.executor.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.files.JobFile;
import dev.weft.executor.disk.CurrentAccount;
import dev.weft.executor.work.JobUsers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FolderReaderTest {

    private Path root;
    private Path outside;
    private FolderReader reader;

    @BeforeEach
    void makeFolders(@TempDir Path folder) throws IOException {
        root = Files.createDirectory(folder.toRealPath().resolve("work"));
        outside = Files.createDirectory(root.resolveSibling("outside"));
        Files.writeString(outside.resolve("model"), "secret");
        Files.writeString(Files.createDirectory(root.resolve("run")).resolve("model"), "weights");
        reader = new FolderReader(root, true, null, path -> false);
    }

    @Test
    void linksAreFollowedOnlyInsideTheFolder() throws IOException {
        Files.createSymbolicLink(root.resolve("latest"), Path.of("run"));
        Files.createSymbolicLink(root.resolve("best"), root.resolve("latest/model"));
        Files.createSymbolicLink(root.resolve("up"), Path.of("../outside"));
        Files.createSymbolicLink(root.resolve("far"), outside.resolve("model"));
        Files.createSymbolicLink(root.resolve("loop"), Path.of("loop"));

        assertThat(reader.read("best", 2)).asString(UTF_8).isEqualTo("ights");
        for (String path : List.of("up/model", "far", "../outside/model", "run/../../outside", outside + "/model")) {
            assertThatThrownBy(() -> reader.read(path, 0)).hasMessageContaining("leads out");
            assertThatThrownBy(() -> reader.list(path, "")).hasMessageContaining("leads out");
        }
        assertThatThrownBy(() -> reader.read("loop", 0)).hasMessageContaining("loop of links");
        assertThatThrownBy(() -> reader.list("run/none", "")).hasMessageContaining("is not in");
    }

    @Test
    void aLinkThatIsSwappedInAfterTheCheckIsNotFollowed() {
        assertThatThrownBy(() -> swapping("run/model", outside.resolve("model")).read("run/model", 0))
                .hasMessageContaining("cannot be read");
    }

    @Test
    void aFolderThatIsSwappedForALinkAfterTheCheckIsNotEntered() throws IOException {
        assertThatThrownBy(() -> swapping("run", outside).read("run/model", 0)).hasMessageContaining("cannot be read");
        Files.createDirectory(root.resolve("logs"));
        assertThatThrownBy(() -> swapping("logs", outside).list("logs", "")).hasMessageContaining("cannot be read");
    }

    @Test
    void aPipeIsRefusedWithoutWaitingForAWriter() throws Exception {
        assertThat(new ProcessBuilder("mkfifo", root + "/pipe").start().waitFor())
                .isZero();

        assertThat(reader.list("pipe", "").file().type()).isEqualTo(JobFile.Type.OTHER);
        assertThatThrownBy(() -> reader.read("pipe", 0)).hasMessageContaining("cannot be read");
    }

    @Test
    void aLargeFolderComesInPagesWhateverItsNames() throws IOException {
        Path odd = Files.createDirectory(root.resolve("-a b\n"));
        for (int number = 1000; number < 1600; number++) {
            Files.createFile(odd.resolve("$(" + number + ")\n"));
        }

        FolderReader.Listing first = reader.list("-a b\n", "");
        FolderReader.Listing second =
                reader.list("-a b\n", first.entries().get(499).name());

        assertThat(first.hasMore()).isTrue();
        assertThat(second.hasMore()).isFalse();
        assertThat(second.entries())
                .hasSize(100)
                .first()
                .extracting(JobFile::name)
                .isEqualTo("$(1500)\n");
    }

    @Test
    void rootReadsOnlyWhatTheJobsUserCould() throws IOException {
        assumeTrue(CurrentAccount.isRoot(), "needs root");
        Files.setAttribute(Files.writeString(root.resolve("roots"), "secret"), "unix:mode", 0600);
        var asNobody = new FolderReader(root, true, JobUsers.NOBODY, path -> false);

        assertThat(asNobody.read("run/model", 0)).asString(UTF_8).isEqualTo("weights");
        assertThatThrownBy(() -> asNobody.read("roots", 0)).hasMessageContaining("cannot be read");
        // The temporary folder above is closed, and only a scratch folder is entered through a mount.
        assertThatThrownBy(() -> new FolderReader(root, false, JobUsers.NOBODY, path -> false).read("run/model", 0))
                .hasMessageContaining("is not in");
    }

    /** The question whether a path is hidden comes between the check and the read. */
    private FolderReader swapping(String name, Path target) {
        Predicate<Path> swap = path -> {
            try {
                Files.move(root.resolve(name), root.resolve(name + ".old"));
                Files.createSymbolicLink(root.resolve(name), target);
                return false;
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        };
        return new FolderReader(root, true, null, swap);
    }
}
