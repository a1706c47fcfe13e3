package dev.weft.contracts.input;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Decodes tokens and secrets, whose encoding is never guessed: a wrong guess would silently give another secret. */
public final class StrictText {
    private StrictText() {}

    /**
     * Reads UTF-8, or UTF-16 if a byte-order mark says so. The mark is not part of the result.
     *
     * @throws CharacterCodingException if the bytes are not valid in that encoding
     */
    public static String decode(byte[] bytes) throws CharacterCodingException {
        var text = new StringWriter();
        try (Reader reader = new UnicodeReader(new ByteArrayInputStream(bytes))) {
            reader.transferTo(text);
        } catch (CharacterCodingException malformed) {
            throw malformed;
        } catch (IOException impossibleInMemory) {
            throw new UncheckedIOException(impossibleInMemory);
        }
        return text.toString();
    }
}
