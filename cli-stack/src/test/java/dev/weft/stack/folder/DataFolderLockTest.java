package dev.weft.stack.folder;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.client.local.PrivateFiles;
import dev.weft.client.local.ProcessId;
import dev.weft.client.local.StackDataFolder;
import dev.weft.executor.disk.CurrentAccount;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DataFolderLockTest {
    @TempDir
    Path parent;

    @Test
    void aNewFolderAndItsSecretsAreForTheirOwnerAlone() throws IOException {
        var folder = new StackDataFolder(parent.resolve("new/data"));

        DataFolderLock.acquire(folder).close();
        String token = PrivateFiles.secret(folder.tokenFile());

        assertThat(mode(folder.path())).isEqualTo(CurrentAccount.isRoot() ? "rwx--x--x" : "rwx------");
        assertThat(mode(folder.tokenFile())).isEqualTo("rw-------");
        assertThat(folder.token()).isEqualTo(token).isEqualTo(PrivateFiles.secret(folder.tokenFile()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void aTokenThatAnEditorSavedReadsLikeAPlainOne(String encoding) throws IOException {
        var folder = new StackDataFolder(parent);
        Files.writeString(folder.tokenFile(), "\uFEFFmy-token\r\n", Charset.forName(encoding));

        assertThat(folder.token()).isEqualTo("my-token");
    }

    @Test
    void aFileIsRefused() throws IOException {
        var file = new StackDataFolder(Files.createFile(parent.resolve("file")));

        assertThatThrownBy(() -> DataFolderLock.acquire(file)).hasMessageEndingWith("it is a file");
    }

    @Test
    void aFolderOfOtherFilesIsRefusedUntouched() throws IOException {
        Files.writeString(parent.resolve("thesis.tex"), "draft");
        Files.setPosixFilePermissions(parent, PosixFilePermissions.fromString("rwxr-xr-x"));

        assertThatThrownBy(() -> DataFolderLock.acquire(new StackDataFolder(parent)))
                .hasMessageContaining("thesis.tex");
        assertThat(parent.toFile().list()).containsExactly("thesis.tex");
        assertThat(mode(parent)).isEqualTo("rwxr-xr-x");
    }

    @Test
    void theCommandsOwnOutputMayBeRedirectedIntoANewFolder() throws IOException {
        Files.createFile(parent.resolve("up.log"));

        DataFolderLock.acquire(new StackDataFolder(parent)).close();

        assertThat(new StackDataFolder(parent).isInitialized()).isTrue();
    }

    @Test
    void anotherVersionsFolderIsRefused() throws IOException {
        var folder = new StackDataFolder(parent);
        Files.writeString(folder.formatFile(), "2\n");

        assertThatThrownBy(() -> DataFolderLock.acquire(folder)).hasMessageContaining("another version");
    }

    @Test
    void theLockKeepsASecondStackOutAndEndsWithItsHolderThoughItsJobRunsOn() throws Exception {
        var folder = new StackDataFolder(parent);
        Process holder = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Holder.class.getName(),
                        parent.toString())
                .start();
        ProcessId job = ProcessId.of(Long.parseLong(holder.inputReader(UTF_8).readLine()))
                .orElseThrow();
        try {
            assertThatThrownBy(() -> DataFolderLock.acquire(folder))
                    .hasMessageContainingAll("already running", "http://127.0.0.1:1234", "pid " + holder.pid());

            holder.destroyForcibly().waitFor();

            assertThat(folder.running()).isEmpty();
            DataFolderLock.acquire(folder).close();
            assertThat(job.isRunning()).isTrue();
        } finally {
            holder.destroyForcibly();
            job.kill();
        }
    }

    /** Takes the lock, starts a job, prints the job's pid and waits. */
    static final class Holder {
        private Holder() {}

        public static void main(String[] args) throws Exception {
            try (DataFolderLock lock = DataFolderLock.acquire(new StackDataFolder(Path.of(args[0])))) {
                lock.recordRunning(URI.create("http://127.0.0.1:1234"));
                Process job = new ProcessBuilder("sleep", "60").start();
                System.out.println(job.pid());
                job.waitFor();
            }
        }
    }

    private static String mode(Path path) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    }
}
