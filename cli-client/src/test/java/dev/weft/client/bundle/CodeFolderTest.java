package dev.weft.client.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CodeFolderTest {

    /** The Python client's tests read the same cases. */
    private static final Path CASES = Path.of("../clients/python/tests/gitignore-cases.txt");

    @TempDir
    Path folder;

    @Test
    void itTakesTheFilesThatGitWould() throws Exception {
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/git")), "needs git");
        var unused = git(folder, "init");
        List<String> lines = Files.readAllLines(CASES);
        for (String name : lines.get(0).split(",", -1)) {
            write(name, "");
        }
        for (String rules : lines.subList(1, lines.size())) {
            String[] files = (rules.replace(',', '\n') + "|").split("\\|", -1);
            write(".gitignore", files[0]);
            write("src/.gitignore", files[1]);
            write("src/deep/.gitignore", "!.gitignore");
            assertThat(names(folder)).as(rules).containsExactlyInAnyOrder(untracked(folder));
        }
    }

    @Test
    void aFolderInsideARepositoryKeepsToTheRulesAboveIt() throws IOException {
        write(".git/info/exclude", "notes");
        write(".gitignore", ".env\n/app/src/*.log");
        for (String name : List.of(".env", "notes", "a.log", "train.py", "vendor/.git", "vendor/lib.py")) {
            write("app/src/" + name, "");
        }

        assertThat(names(folder.resolve("app/src"))).containsExactly("train.py", "vendor/lib.py");
    }

    @Test
    void aWorktreeAndASubmoduleKeepToTheirRepositorysExcludes() throws IOException {
        write("main/.git/info/exclude", ".env");
        write("main/.git/worktrees/tree/commondir", "../..\n");
        write("main/.git/modules/lib/info/exclude", "key");
        write("tree/.git", "gitdir: " + folder.resolve("main/.git/worktrees/tree") + "\n");
        write("tree/lib/.git", "gitdir: ../../main/.git/modules/lib\n");
        for (String name : List.of(".env", "key", "src/.env", "src/train.py", "lib/key", "lib/lib.py")) {
            write("tree/" + name, "");
        }

        assertThat(names(folder.resolve("tree"))).containsExactly("key", "lib/lib.py", "src/train.py");
        assertThat(names(folder.resolve("tree/src"))).containsExactly("train.py");
    }

    @Test
    void theSameCodeGivesTheSameArchiveWhereverAndWheneverItWasWritten() throws IOException {
        String deep = "long/".repeat(30) + "b";
        write("one/a", "1");
        write("one/" + deep, "2");
        Files.setLastModifiedTime(write("two/" + deep, "2"), FileTime.fromMillis(1_234_567));
        Files.setAttribute(write("two/a", "1"), "unix:mode", 0600);

        assertThat(archive(folder.resolve("one"))).isEqualTo(archive(folder.resolve("two")));
        Files.setAttribute(folder.resolve("two/a"), "unix:mode", 0700);
        assertThat(archive(folder.resolve("one"))).isNotEqualTo(archive(folder.resolve("two")));
    }

    @Test
    void aFolderPastTheLimitIsRefusedWithItsLargestFiles() throws IOException {
        write("train.py", "print()");
        try (var big = new RandomAccessFile(write("runs/model.pt", "").toFile(), "rw")) {
            big.setLength(3L << 30);
        }

        assertThatThrownBy(() -> CodeFolder.scan(folder))
                .hasMessageContaining("the limit is 256M. The largest files are runs/model.pt (3G), train.py");
        write(".gitignore", "runs/");
        assertThat(names(folder)).containsExactly(".gitignore", "train.py");
    }

    private Path write(String name, String text) throws IOException {
        Files.createDirectories(folder.resolve(name).getParent());
        return Files.writeString(folder.resolve(name), text);
    }

    private static byte[] archive(Path code) throws IOException {
        var bytes = new ByteArrayOutputStream();
        CodeFolder.scan(code).pack(bytes, packed -> {});
        return bytes.toByteArray();
    }

    private static List<String> names(Path code) throws IOException {
        List<String> names = new ArrayList<>();
        try (var tar = new TarArchiveInputStream(new GZIPInputStream(new ByteArrayInputStream(archive(code))))) {
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                if (!entry.isDirectory()) {
                    names.add(entry.getName());
                }
            }
        }
        return names;
    }

    private static String[] untracked(Path repository) throws Exception {
        return git(repository, "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore")
                .replaceFirst("\0$", "")
                .split("\0", -1);
    }

    private static String git(Path repository, String... arguments) throws Exception {
        var builder = new ProcessBuilder(new ArrayList<>(List.of("/usr/bin/git"))).directory(repository.toFile());
        builder.command().addAll(List.of(arguments));
        builder.environment().clear();
        Process git = builder.start();
        String output = new String(git.getInputStream().readAllBytes(), UTF_8);
        assertThat(git.waitFor()).isZero();
        return output;
    }
}
