package dev.weft.executor.container;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.executor.container.engine.Engine;
import dev.weft.executor.container.engine.EngineException;
import dev.weft.executor.container.engine.LogFrames;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Appends a container's output to the attempt's log, resuming where an earlier copy stopped.
 *
 * <p>Before the first output of each second, a cursor file records that second and the log's length. The log's current
 * length then shows how much of that second's output it already holds, so a crash at any moment neither loses nor
 * repeats a byte.
 */
final class LogCopy implements LogFrames.Sink {
    private static final byte[] DISCARDED =
            "\n[weft: the container engine discarded output here before Weft could copy it]\n".getBytes(UTF_8);

    private static final String MISSING_END = "\n[weft: the rest of the container's output could not be copied]\n";
    private static final Logger LOG = LoggerFactory.getLogger(LogCopy.class);

    private final Path cursor;
    private final OutputStream out;
    private long second;
    private long length;

    /**
     * How many bytes of {@link #second} to skip, because the log already holds them and the engine will send them
     * again.
     */
    private long repeated;

    private boolean reached;
    private @Nullable IOException diskFailure;

    LogCopy(Path log, OutputStream out) throws IOException {
        this.cursor = log.resolveSibling("output.cursor");
        this.out = out;
        this.length = Files.size(log);
        try {
            // The cursor is not synced to disk, so a power cut may leave it empty.
            String[] fields = Files.readString(cursor).split(" ", -1);
            if (fields.length == 2) {
                second = Long.parseLong(fields[0]);
                repeated = Math.max(0, length - Long.parseLong(fields[1]));
            }
        } catch (NoSuchFileException nothingCopied) {
            second = 0;
        }
    }

    static void run(Engine engine, String container, Path log, boolean follow) throws IOException, EngineException {
        // A stream and not a channel, because the interrupt that ends a copy would close a channel in the middle of a
        // write.
        try (OutputStream out = new FileOutputStream(log.toFile(), true)) {
            LogCopy copy = new LogCopy(log, out);
            try {
                // Start one second early, because Podman leaves out what was written at exactly the given time.
                engine.logs(container, Math.max(0, copy.second - 1), follow, copy);
            } catch (EngineException broken) {
                if (copy.diskFailure != null) {
                    throw copy.diskFailure;
                }
                throw broken;
            }
        }
    }

    static void noteMissingEnd(Path log) {
        try {
            Files.writeString(log, MISSING_END, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException failure) {
            LOG.debug("Cannot say in {} that its end is missing: {}", log, failure.toString());
        }
    }

    @Override
    public void accept(long epochSecond, ByteBuffer output) {
        reached |= epochSecond >= second;
        if (!reached) {
            return;
        }
        try {
            if (epochSecond > second) {
                if (repeated > 0) {
                    // The engine has discarded its oldest output, including the place where the last copy stopped.
                    out.write(DISCARDED);
                    length += DISCARDED.length;
                }
                Path draft = Files.writeString(cursor.resolveSibling("output.cursor.new"), epochSecond + " " + length);
                Files.move(draft, cursor, StandardCopyOption.ATOMIC_MOVE);
                second = epochSecond;
                repeated = 0;
            }
            int skipped = (int) Math.min(repeated, output.remaining());
            repeated -= skipped;
            out.write(output.array(), output.arrayOffset() + output.position() + skipped, output.remaining() - skipped);
            length += output.remaining() - skipped;
        } catch (IOException failure) {
            diskFailure = failure;
            throw new UncheckedIOException(failure);
        }
    }
}
