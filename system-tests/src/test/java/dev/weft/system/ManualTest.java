package dev.weft.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.weft.cli.Weft;
import dev.weft.client.apply.DocumentChecks;
import dev.weft.client.documents.Document;
import dev.weft.client.documents.Documents;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import picocli.CommandLine.ParseResult;

/** Every weft command that the manual shows is one that weft takes. None is run here. */
class ManualTest {
    private final CommandLine weft = Weft.commandLine();

    @TestFactory
    Stream<DynamicTest> everyCommandParsesAndItsExampleFilesExist() throws IOException {
        List<DynamicTest> tests = Manual.pages().stream()
                .flatMap(page -> Manual.blocks(page).stream()
                        .flatMap(block -> Manual.commands(block).stream())
                        .map(words -> dynamicTest(
                                page.getFileName() + ": weft " + String.join(" ", words), () -> check(words))))
                .toList();
        assertThat(tests).hasSizeGreaterThan(50);
        return tests.stream();
    }

    @Test
    void commandsAreFoundWhereverTheyStand() {
        assertThat(Manual.commands("""
                id=$(./weft submit sh -c 'echo $A | cat')   # weft in a comment
                A=b ~/weft/bin/weft logs -f "$id" 2>/dev/null && weft wait $id > out
                sudo install -o weft file /etc/weft
                """))
                .containsExactly(
                        List.of("submit", "sh", "-c", "echo $A | cat"),
                        List.of("logs", "-f", "$id"),
                        List.of("wait", "$id"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "job",
                "jobs --stat queued",
                "service",
                "show",
                "plan examples/none.json",
                "bench examples/*.none"
            })
    void aWrongCommandWouldBeCaught(String line) {
        assertThatThrownBy(() -> check(List.of(line.split(" "))))
                .isInstanceOfAny(CommandLine.ParameterException.class, AssertionError.class);
    }

    /** It needs a GPU and an image, so it is only judged as the API would judge it. */
    @Test
    void theVllmExampleIsAValidService() {
        Document service =
                Documents.in(Jvm.ROOT.resolve("examples/vllm/service.json")).get(0);
        service.fields().put("kind", "service").put("name", "qwen");

        DocumentChecks.check(List.of(service));
    }

    private synchronized void check(List<String> words) throws IOException {
        ParseResult parsed = weft.parseArgs(words.toArray(String[]::new));
        while (parsed.hasSubcommand()) {
            parsed = parsed.subcommand();
        }
        if (!parsed.isUsageHelpRequested() && !parsed.isVersionHelpRequested()) {
            assertThat(parsed.commandSpec().subcommands())
                    .as("commands to choose from")
                    .isEmpty();
        }
        for (String word : words) {
            if (word.startsWith("examples/")) {
                // An option may add more after a colon, as in FILE:PEAK.
                Path pattern = Jvm.ROOT.resolve(word.replaceFirst(":.*", ""));
                assertThat(pattern.getParent()).isDirectory();
                try (DirectoryStream<Path> files = Files.newDirectoryStream(
                        pattern.getParent(), pattern.getFileName().toString())) {
                    assertThat(files.iterator()).as(word).hasNext();
                }
            }
        }
    }
}
