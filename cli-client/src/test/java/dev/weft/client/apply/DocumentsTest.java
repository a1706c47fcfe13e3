package dev.weft.client.apply;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.client.console.CommandException;
import dev.weft.client.documents.Document;
import dev.weft.client.documents.Documents;
import dev.weft.client.documents.Kind;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentsTest {
    @TempDir
    Path folder;

    @Test
    void aWordIsTextWhereItsFieldIsText() throws IOException {
        List<Document> read = read("job.yaml", """
                name: 007
                command: [echo, no, 010, 1:30, 3.10, ~, null, 2030-01-01, 0x1F, !!str 5]
                env: {COUNTRY: NO, EMPTY: , LR: 3e-4, on: off}
                timeLimit: 1:30
                gpus: 010
                gpuHours: 1.5
                features: {tokens: 2e9, method: sft}
                image: trainer:1
                queue: ~
                mounts: [{source: /a, target: /b, readOnly: yes}]
                """);

        assertThat(Json.MAPPER.readTree(read.get(0).fields().toString())).isEqualTo(Json.MAPPER.readTree("""
                {"name": "007", "command": ["echo", "no", "010", "1:30", "3.10", "~", "null", "2030-01-01", "0x1F", "5"],
                 "env": {"COUNTRY": "NO", "EMPTY": "", "LR": "3e-4", "on": "off"}, "timeLimit": "1:30", "gpus": 10,
                 "gpuHours": 1.5, "features": {"tokens": 2e9, "method": "sft"}, "image": "trainer:1", "queue": null,
                 "mounts": [{"source": "/a", "target": "/b", "readOnly": true}]}"""));
    }

    @Test
    void aListMaySharePartsAndItsOwnFieldsWin() throws IOException {
        List<Document> read = read("jobs.yml", """
                ---
                - &base {name: a, command: [x], gpus: 2}
                - name: b
                  <<: *base
                ---
                # nothing
                """);

        assertThat(read).hasSize(2);
        assertThat(read.get(1).fields()).hasToString("{\"name\":\"b\",\"command\":[\"x\"],\"gpus\":2}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void yamlSavedOnWindowsIsRead(String charset) throws IOException {
        Path file = Files.writeString(
                folder.resolve("job.txt"), "\uFEFFcommand:\r\n  - |\r\n    é\r\n    b\r\n", Charset.forName(charset));

        assertThat(Documents.only(file, Kind.JOB)).hasToString("{\"command\":[\"é\\nb\\n\"]}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            a.yaml | command: [x]\\n---\\ncommand: [x]\\ngpus: many              | line 4: gpus must be a whole number
            a.yaml | image: a\\nmounts:\\n- source: /a\\n  target: b             | line 4: mounts[0].target must be
            a.yaml | command: [x]\\ncheckpoint:\\n  grace: 1m                    | line 2: checkpoint.mode is required
            a.yaml | command: [x]\\nworkdir: ~                                   | line 2: workdir must be an absolute
            a.yaml | name: q\\nmax_gpus: 2                                       | line 2: unknown field max_gpus (a document without
            a.yaml | \\nkind: Deployment                                         | line 2: kind must be one of pool, queue, service, job
            a.yaml | kind: Queue                                                 | line 1: a queue needs a name
            a.yaml | [{kind: pool, name: p},\\n {kind: pool, name: p}]           | line 2: the pool p is described twice
            a.yaml | command: [x]\\ncommand: [y]                                 | line 2: command is given twice
            a.yaml | command: [x]\\nenv:\\n\\tA: b                               | line 3: not valid YAML
            a.yaml | command: [!!binary eA==]                                    | line 1: command[0] has a type tag
            a.yaml | env: !!java.util.HashMap {}                                 | line 1: not valid YAML: Global tag
            a.yaml | command: &self [*self]                                      | line 1: it nests more than 16 deep
            a.yaml | &self {<<: *self}                                           | line 1: it nests more than 16 deep
            a.yaml | just words                                                  | line 1: a document must consist of fields
            a.yaml | # nothing                                                   | it is empty
            a.json | [{"command": ["x"]},\\n{"command": ["x",\\n 1]}]            | line 3: command[1] must be a string
            a.txt  | {"command": ["x"],\\n}                                      | not valid JSON at line 2
            """)
    void aMistakeIsNamedWithItsFileAndLine(String name, String text, String complaint) {
        assertRefused(name, text.translateEscapes(), name + ": " + complaint);
    }

    @Test
    void aliasesCannotUnfoldWithoutBound() {
        var text = new StringBuilder("k0: &k0 [x]\n");
        for (int level = 1; level <= 12; level++) {
            text.append("k%d: &k%<d [%s]\n".formatted(level, ("*k" + (level - 1) + ",").repeat(10)));
        }

        assertRefused("a.yaml", text.toString(), "larger than 4 MiB");
        assertRefused("a.yaml", "[".repeat(100_000), "not valid YAML");
    }

    @Test
    void anotherEncodingIsRefusedRatherThanMisread() throws IOException {
        Path file = Files.writeString(folder.resolve("a.yaml"), "command: [café]\n", ISO_8859_1);

        assertThatThrownBy(() -> Documents.in(file)).hasMessageContaining("not valid UTF-8");
    }

    @Test
    void aFolderGivesItsOwnFilesInOrder() throws IOException {
        for (String name : List.of("b.yml", "a.json", "c.YAML", ".a.yaml", "notes.md")) {
            Files.writeString(folder.resolve(name), "{\"name\": \"" + name + "\"}");
        }

        assertThat(Documents.in(folder)).extracting(Document::name).containsExactly("a.json", "b.yml", "c.YAML");
    }

    @Test
    void aCommandForOneKindTakesNoOther() throws IOException {
        Path file = Files.writeString(folder.resolve("a.yaml"), "kind: service\nname: chat\nimage: vllm\n");

        assertThat(Documents.only(file, Kind.SERVICE)).hasToString("{\"image\":\"vllm\"}");
        assertThatThrownBy(() -> Documents.only(file, Kind.JOB)).hasMessageContaining("kind is service, not job");
    }

    private void assertRefused(String name, String text, String complaint) {
        assertThatThrownBy(() -> read(name, text))
                .hasMessageContaining(complaint)
                .isInstanceOfSatisfying(
                        CommandException.class,
                        refusal -> assertThat(refusal.exitCode()).isEqualTo(2));
    }

    private List<Document> read(String name, String text) throws IOException {
        List<Document> documents = Documents.in(Files.writeString(folder.resolve(name), text));
        DocumentChecks.check(documents);
        return documents;
    }
}
