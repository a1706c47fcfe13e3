package dev.weft.client.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.client.console.CommandException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PrivateFilesTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void whatAnEditorAddsToATokenIsDropped(String charset) throws IOException {
        for (String saved : List.of(
                "t0ken",
                "t0ken\r\n",
                "\uFEFFt0ken\r\n",
                "\uFEFF\uFEFF t0\nken\t\n\n",
                "\uFEFF\u201Ct0ken\u201D\u00A0\u200B\0",
                "\uFEFFt0ken" + "\n".repeat(5000))) {
            assertThat(PrivateFiles.readSecret(file(saved.getBytes(charset)))).isEqualTo("t0ken");
        }
    }

    /** Latin-1, a cut UTF-8 sequence, UTF-16 of odd length, and half a surrogate pair. */
    @ParameterizedTest
    @ValueSource(strings = {"74e930", "7430c3", "fffe74000a", "feffd8000074"})
    void malformedBytesAreRefusedWithTheFilesName(String hex) throws IOException {
        Path file = file(HexFormat.of().parseHex(hex));

        assertThatThrownBy(() -> PrivateFiles.readSecret(file))
                .isInstanceOf(CommandException.class)
                .hasMessage(file + " is not valid text: save it as UTF-8");
    }

    @Test
    void anExistingKeyOfRawBytesIsNeitherRefusedNorReplaced() throws IOException {
        byte[] key = HexFormat.of().parseHex("ff00e9c3");
        Path file = file(key);

        PrivateFiles.createSecret(file);

        assertThat(file).hasBinaryContent(key);
    }

    private Path file(byte[] content) throws IOException {
        return Files.write(folder.resolve("secret"), content);
    }
}
