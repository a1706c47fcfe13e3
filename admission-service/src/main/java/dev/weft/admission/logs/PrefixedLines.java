package dev.weft.admission.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;

/**
 * Puts a prefix before each line of one log, and before each redrawing of a line, so that several logs can share an
 * output. Whatever it returns ends with a newline or a carriage return, and no byte is returned twice. A reader can
 * therefore resume from the first byte that is still held.
 */
final class PrefixedLines {
    /** A longer line is split, so that it is not all held in memory. */
    private static final int MAX_LINE_BYTES = 64 * 1024;

    private final byte[] prefix;
    private final ByteArrayOutputStream held = new ByteArrayOutputStream();

    /** A carriage return is held until the next byte shows whether it is half of a CRLF. */
    private boolean endsWithReturn;

    private boolean followsReturn;
    private boolean owesNewline;

    PrefixedLines(String name) {
        prefix = ("[" + name + "] ").getBytes(UTF_8);
    }

    int heldBytes() {
        return held.size();
    }

    /** Returns the lines and redrawings that these bytes complete. */
    byte[] add(byte[] bytes) {
        var out = new ByteArrayOutputStream();
        for (byte next : bytes) {
            if (endsWithReturn && next != '\n') {
                endRedrawing(out);
                followsReturn = true;
            }
            if (next != '\n') {
                held.write(next);
                endsWithReturn = next == '\r';
            }
            if (next == '\n' || held.size() >= MAX_LINE_BYTES) {
                endLine(out);
            }
        }
        return out.toByteArray();
    }

    /** Returns what is held if it is a progress bar. Some begin each drawing with the return, and others end it so. */
    byte[] takeRedrawn() {
        var out = new ByteArrayOutputStream();
        if (endsWithReturn || followsReturn) {
            endRedrawing(out);
        }
        return out.toByteArray();
    }

    /** Ends the last line. */
    byte[] takeRest() {
        var out = new ByteArrayOutputStream();
        if (held.size() > 0) {
            endLine(out);
        } else if (owesNewline) {
            out.write('\n');
            owesNewline = false;
        }
        return out.toByteArray();
    }

    private void endRedrawing(ByteArrayOutputStream out) {
        if (!endsWithReturn) {
            held.write('\r');
        }
        if (held.size() > 1) {
            out.writeBytes(prefix);
            out.writeBytes(held.toByteArray());
            owesNewline = true;
        }
        clear();
    }

    private void endLine(ByteArrayOutputStream out) {
        out.writeBytes(prefix);
        out.writeBytes(held.toByteArray());
        out.write('\n');
        owesNewline = false;
        clear();
    }

    private void clear() {
        held.reset();
        endsWithReturn = false;
        followsReturn = false;
    }
}
