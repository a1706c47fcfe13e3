package dev.weft.platform.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileTokenTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void aFileSavedOnWindowsHoldsTheSameToken(String charset) throws IOException {
        Path file = Files.writeString(folder.resolve("token"), "\uFEFFsecret\r\n", Charset.forName(charset));

        assertThat(FileToken.readFrom("weft.gateway.admin-token-file", file.toString())
                        .matches("secret"))
                .isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"secret", "\uFEFF\uFEFFsecret", " \tsecret\n\n", "secret\n\uFEFF", "\u2003secret\r"})
    void marksAndSpacesAroundTheTokenAreNotPartOfIt(String text) throws IOException {
        Path file = Files.writeString(folder.resolve("token"), text);

        assertThat(FileToken.readFrom("weft.gateway.admin-token-file", file.toString())
                        .authorization())
                .isEqualTo("Bearer secret");
    }

    @ParameterizedTest
    @ValueSource(strings = {"windows-1252", "UTF-16LE", "UTF-16BE"})
    void anEncodingThatNoMarkNamesIsNotGuessed(String charset) throws IOException {
        Path file = Files.writeString(folder.resolve("token"), "secret\u00A0", Charset.forName(charset));

        assertRefused(file.toString(), "one word of ASCII");
    }

    @Test
    void withoutAUsableTokenTheFailureNamesTheSettingAndTheCause() throws IOException {
        assertRefused(null, "Set it to the file");
        assertRefused(folder.resolve("absent").toString(), "cannot be read");
        assertRefused(Files.writeString(folder.resolve("blank"), " \n").toString(), "is empty");
        assertRefused(Files.writeString(folder.resolve("two"), "one\ntwo\n").toString(), "one word");
        assertRefused(
                Files.writeString(folder.resolve("long"), "x".repeat(5000)).toString(), "longer than");
    }

    private static void assertRefused(String file, String cause) {
        assertThatThrownBy(() -> FileToken.readFrom("weft.gateway.admin-token-file", file))
                .hasMessageContainingAll("weft.gateway.admin-token-file", cause);
    }
}
