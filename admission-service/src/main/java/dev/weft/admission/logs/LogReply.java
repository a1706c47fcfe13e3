package dev.weft.admission.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.api.LogProtocol;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStream;

/** Sends a log as plain text, or in the pieces of {@link LogProtocol}. */
final class LogReply {
    private final OutputStream out;
    private final LogSource source;
    private final boolean inPieces;
    private final Runnable checkReader;
    private String positionSent = "";

    /** @param checkReader throws once the reader may no longer see this log */
    LogReply(HttpServletResponse response, LogSource source, boolean inPieces, Runnable checkReader)
            throws IOException {
        response.setContentType(inPieces ? LogProtocol.CONTENT_TYPE : "text/plain;charset=UTF-8");
        this.out = response.getOutputStream();
        this.source = source;
        this.inPieces = inPieces;
        this.checkReader = checkReader;
    }

    /** The source's position must already be past these bytes. */
    void send(byte[] bytes) throws IOException {
        if (bytes.length > 0) {
            checkReader.run();
            sendPiece(bytes);
        }
    }

    /** Also tells a follower where it stands, so that one that resumes after a silence misses no attempt. */
    void flush() throws IOException {
        checkReader.run();
        if (!source.position().equals(positionSent)) {
            sendPiece(new byte[0]);
        }
        out.flush();
    }

    void end() throws IOException {
        if (inPieces) {
            out.write((LogProtocol.END + "\n").getBytes(UTF_8));
        }
    }

    private void sendPiece(byte[] bytes) throws IOException {
        if (inPieces) {
            positionSent = source.position();
            out.write((bytes.length + " " + positionSent + "\n").getBytes(UTF_8));
        }
        out.write(bytes);
    }
}
