package dev.weft.client.api;

import dev.weft.contracts.api.LogProtocol;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How far a log has been printed, so that another connection can go on from there. */
public final class LogPosition {
    private static final Pattern PIECE = Pattern.compile("(\\d{1,9}) (\\p{Graph}+)");

    private String cursor = LogProtocol.START;
    private long pieces;
    private long bytes;

    /** The number of pieces received, empty ones included, so a rise shows that the stack is still answering. */
    public long pieces() {
        return pieces;
    }

    long bytes() {
        return bytes;
    }

    String cursor() {
        return cursor;
    }

    /** Prints whole pieces only, until the log ends or nobody reads {@code out} any more. */
    void advance(InputStream reply, PrintStream out) throws IOException {
        var in = new BufferedInputStream(reply);
        // checkError also flushes.
        while (!out.checkError()) {
            String head = line(in);
            if (head.equals(LogProtocol.END)) {
                return;
            }
            Matcher piece = PIECE.matcher(head);
            if (!piece.matches()) {
                throw new IOException("the reply is not a log");
            }
            int length = Integer.parseInt(piece.group(1));
            byte[] text = in.readNBytes(length);
            if (text.length < length) {
                throw cutShort();
            }
            out.write(text, 0, length);
            cursor = piece.group(2);
            pieces++;
            bytes += length;
        }
    }

    private static String line(InputStream in) throws IOException {
        var line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw cutShort();
            }
            line.append((char) next);
        }
        return line.toString();
    }

    private static IOException cutShort() {
        return new EOFException("the log broke off");
    }
}
