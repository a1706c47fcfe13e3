package dev.weft.executor.container.engine;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.OffsetDateTime;

/** Reads a log stream: frames of an 8-byte header, a time, a space and some output. */
public final class LogFrames {
    /** The number of the stream on which Docker reports its own errors in reading the log. */
    private static final int ENGINE_ERRORS = 3;

    private LogFrames() {}

    public interface Sink {
        /** The time is in whole seconds, because older versions of Podman give nothing finer. */
        void accept(long epochSecond, ByteBuffer output);
    }

    static void read(InputStream body, Sink sink) throws IOException {
        DataInputStream frames = new DataInputStream(new BufferedInputStream(body));
        for (int stream = frames.read(); stream >= 0; stream = frames.read()) {
            frames.skipNBytes(3);
            byte[] frame = new byte[frames.readInt()];
            frames.readFully(frame);
            int space = 0;
            while (space < frame.length && frame[space] != ' ') {
                space++;
            }
            if (stream != ENGINE_ERRORS && space < frame.length) {
                long second = OffsetDateTime.parse(new String(frame, 0, space, US_ASCII))
                        .toEpochSecond();
                sink.accept(second, ByteBuffer.wrap(frame, space + 1, frame.length - space - 1));
            }
        }
    }
}
