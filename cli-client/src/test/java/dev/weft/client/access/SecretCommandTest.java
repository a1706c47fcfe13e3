package dev.weft.client.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.input.BadInputException;
import java.io.IOException;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecretCommandTest {
    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void onlyTheByteOrderMarkAndOneFinalLineEndingAreDropped(String charset) throws IOException {
        assertThat(SecretCommand.text("\uFEFF pä😀\r\nss\n\r\n".getBytes(charset)))
                .isEqualTo(" pä😀\r\nss\n");
    }

    @Test
    void withoutAMarkTheBytesAreUtf8() {
        assertThat(SecretCommand.text("pä\0ss\n".getBytes(UTF_8))).isEqualTo("pä\0ss");
        assertThat(SecretCommand.text(new byte[0])).isEmpty();
    }

    /** Latin-1, UTF-16 of odd length, and bytes that only begin like a mark. */
    @ParameterizedTest
    @ValueSource(strings = {"70e47373", "fffe70000a", "fe410042", "ff410042"})
    void malformedBytesAreRefused(String hex) {
        assertThatThrownBy(() -> SecretCommand.text(HexFormat.of().parseHex(hex)))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("must be text");
    }
}
