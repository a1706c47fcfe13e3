package dev.weft.tables;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UnsupportedEncodingException;
import java.nio.charset.StandardCharsets;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TableTextTest {
    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16", "x-UTF-16LE-BOM", "UTF-16LE", "UTF-16BE", "windows-1252"})
    void theFirstAccentMayComeLateInALargeFile(String encoding) throws UnsupportedEncodingException {
        String text = "id,submit_s,duration_s,gpus,user\n" + "1,2,3,4,u1\n".repeat(100_000) + "5,6,7,8,José\n";

        assertThat(TableText.decode(text.getBytes(encoding))).isEqualTo(text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16", "UTF-16LE", "windows-1252"})
    void accentsAndNoBreakSpacesSurvive(String encoding) throws UnsupportedEncodingException {
        String text = "Time;rps;note\n" + "0;1\u00A0200;Søren Müller\n".repeat(30);

        assertThat(TableText.decode(text.getBytes(encoding))).isEqualTo(text);
    }

    @Test
    void anArchiveIsRefused() throws IOException {
        var bytes = new ByteArrayOutputStream();
        try (var gzip = new GZIPOutputStream(bytes)) {
            gzip.write("minute,requests\n0,5\n".getBytes(StandardCharsets.UTF_8));
        }

        assertThatThrownBy(() -> TableText.decode(bytes.toByteArray())).hasMessageContaining("not a text file");
    }
}
