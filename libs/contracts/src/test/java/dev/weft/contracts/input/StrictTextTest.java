package dev.weft.contracts.input;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StrictTextTest {
    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void aByteOrderMarkNamesTheEncodingAndIsDropped(String charset) throws CharacterCodingException {
        assertThat(StrictText.decode("\uFEFFclé\r\n".getBytes(Charset.forName(charset))))
                .isEqualTo("clé\r\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a", "é", "clé"})
    void withoutAMarkTheTextIsUtf8(String text) throws CharacterCodingException {
        assertThat(StrictText.decode(text.getBytes(UTF_8))).isEqualTo(text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"636ce973", "636cc3", "ff", "fffe610062", "feffd8000061"})
    void malformedBytesAreRefused(String hex) {
        assertThatThrownBy(() -> StrictText.decode(HexFormat.of().parseHex(hex)))
                .isInstanceOf(CharacterCodingException.class);
    }
}
