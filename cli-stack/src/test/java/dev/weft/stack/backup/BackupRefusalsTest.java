package dev.weft.stack.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.client.console.RootCommand;
import dev.weft.client.local.StackDataFolder;
import dev.weft.contracts.json.Json;
import dev.weft.stack.folder.DataFolderLock;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is refused before any server starts. */
class BackupRefusalsTest {
    @TempDir
    Path folder;

    @Test
    void aDamagedOrNewerOrForeignFileIsRefusedAndNoFolderIsMade() throws IOException {
        byte[] sound = Files.readAllBytes(archive(1, "admin.token"));
        byte[] flipped = sound.clone();
        flipped[60] ^= 1;
        for (byte[] damaged : List.of(flipped, Arrays.copyOf(sound, sound.length - 30), new byte[0])) {
            assertThat(refusal("restore", Files.write(folder.resolve("damaged"), damaged)))
                    .contains("damaged or cut short");
        }
        assertThat(refusal("restore", archive(2, "admin.token"))).contains("a newer Weft wrote it");
        assertThat(refusal("restore", archive(1, "../outside.token"))).contains("no backup of Weft's");
        assertThat(refusal("restore", folder.resolve("missing"))).contains("no such file");
        assertThat(folder.resolve("data")).doesNotExist();
    }

    @Test
    void aFolderThatHoldsAnythingIsLeftAsItIs() throws IOException {
        var data = new StackDataFolder(Files.createDirectory(folder.resolve("data")));
        Path notes = Files.createFile(data.path().resolve("notes.txt"));
        assertThat(refusal("restore", archive(1, "admin.token"))).contains("notes.txt");

        Files.delete(notes);
        DataFolderLock.acquire(data).close();
        Files.writeString(data.tokenFile(), "mine");
        assertThat(refusal("restore", archive(1, "admin.token"))).contains("is not empty");
        assertThat(data.tokenFile()).hasContent("mine");
    }

    @Test
    void aBackupNeedsAStackAndOverwritesNothing() throws IOException {
        assertThat(refusal("backup", folder.resolve("new"))).contains("no stack has been ready");
        assertThat(refusal("backup", Files.createFile(folder.resolve("old")))).contains("exists");
    }

    private String refusal(String command, Path file) {
        var said = new StringWriter();
        assertThat(RootCommand.with(List.of(BackupCommand.class, RestoreCommand.class))
                        .setErr(new PrintWriter(said, true))
                        .execute(
                                command,
                                file.toString(),
                                "--data",
                                folder.resolve("data").toString()))
                .isEqualTo(2);
        return said.toString();
    }

    private Path archive(int format, String file) throws IOException {
        Path archive = folder.resolve("backup.zip");
        try (var zip = new ZipOutputStream(Files.newOutputStream(archive))) {
            zip.putNextEntry(new ZipEntry(Manifest.ENTRY));
            zip.write(Json.write(new Manifest(format, Instant.EPOCH, List.of(), Map.of(), List.of(file), null))
                    .getBytes(UTF_8));
            zip.putNextEntry(new ZipEntry(Manifest.fileEntry(file)));
        }
        return archive;
    }
}
