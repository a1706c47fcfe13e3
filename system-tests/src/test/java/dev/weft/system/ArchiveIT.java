package dev.weft.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The archive of {@code ./mvnw package}, unpacked far from the checkout and used through a link to its script. */
@Tag("slow")
class ArchiveIT {
    @TempDir
    Path folder;

    @Test
    void theUnpackedArchiveRunsAJob() throws Exception {
        Path installed = Files.createDirectory(folder.resolve("a place for programs"));
        finish("tar", "-xzf", archive().toString(), "--strip-components=1", "-C", installed.toString());
        String weft = Files.createSymbolicLink(folder.resolve("weft"), installed.resolve("bin/weft"))
                .toString();

        Jvm up = start(weft, "up", "--port", "0", "--hosts", "1x2");
        try {
            up.awaitOutput("Weft is ready at");
            String job = start(weft, "submit", "--gpus", "2", "sh", "-c", "echo on $WEFT_GPU_COUNT GPUs")
                    .awaitOutput("(job-\\w+)\n");
            finish(weft, "wait", job);

            assertThat(finish(weft, "logs", job)).contains("on 2 GPUs");
            assertThat(folder.resolve("cache")).isDirectoryRecursivelyContaining("glob:**/client.jsa");
            assertThat(installed.resolve("ops/prometheus/alerts.yml")).exists();
            assertThat(installed.resolve("clients/python/src/weft/__init__.py")).exists();
        } finally {
            start(weft, "down").awaitExit();
            up.kill();
        }
    }

    @Test
    void anOldJavaGetsOneLine() throws IOException {
        Path home = folder.resolve("old-java");
        Files.copy(
                Path.of("/bin/false"),
                Files.createDirectories(home.resolve("bin")).resolve("java"));
        Files.writeString(home.resolve("release"), "JAVA_VERSION=\"11.0.2\"\n");

        Jvm weft = Jvm.run(
                List.of(Jvm.ROOT.resolve("weft").toString(), "jobs"), folder, Map.of("JAVA_HOME", home.toString()));

        assertThat(weft.awaitExit()).isOne();
        assertThat(weft.said()).hasLineCount(1).contains("Java 17 or newer is needed", "Java 11.0.2");
    }

    private static Path archive() throws IOException {
        try (DirectoryStream<Path> found = Files.newDirectoryStream(Jvm.ROOT.resolve("cli/target"), "weft-*.tar.gz")) {
            Iterator<Path> archives = found.iterator();
            Assumptions.assumeTrue(archives.hasNext(), "-Dquick builds no archive");
            return archives.next();
        }
    }

    private String finish(String... command) throws IOException {
        Jvm program = start(command);
        assertThat(program.awaitExit()).as(program::said).isZero();
        return program.said().strip();
    }

    private Jvm start(String... command) throws IOException {
        return Jvm.run(
                List.of(command),
                folder,
                Map.of(
                        "JAVA_HOME", System.getProperty("java.home"),
                        "WEFT_DATA", folder.resolve("data").toString(),
                        "XDG_CACHE_HOME", folder.resolve("cache").toString()));
    }
}
