package dev.weft.tables;

import dev.weft.contracts.input.BadInputException;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.charset.Charset;
import java.nio.charset.UnsupportedCharsetException;
import java.util.regex.Pattern;
import org.mozilla.universalchardet.ReaderFactory;

/** Turns a table's bytes into text, in whichever encoding an editor or a spreadsheet saved it. */
public final class TableText {
    /** The largest file that the offline commands read. */
    public static final int MAX_MEBIBYTES = 256;

    /** Archives and workbooks have a control character among their first bytes. */
    private static final Pattern BINARY_START = Pattern.compile("(?s).{0,15}[\\x01-\\x08\\x1F]");

    private TableText() {}

    public static String decode(byte[] bytes) {
        var decoded = new StringWriter(bytes.length);
        try (Reader reader = ReaderFactory.createBufferedReader(bytes, Charset.forName("windows-1252"))) {
            reader.transferTo(decoded);
        } catch (IOException | UnsupportedCharsetException unknown) {
            throw new BadInputException("the encoding is not known; save the file as UTF-8 with a byte-order mark");
        }
        // A NUL is only ever padding: after a fixed-width field, or beside each letter of UTF-16 that has no mark.
        String text = decoded.toString().replace("\0", "").replaceFirst("^\uFEFF+", "");
        if (BINARY_START.matcher(text).lookingAt()) {
            throw new BadInputException("this is not a text file; save it as CSV, uncompressed");
        }
        return text;
    }
}
