package dev.weft.executor.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.executor.disk.SecretFingerprints;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * Reads a log with its secrets masked. A log over the limit has a hole punched in its middle, which frees disk space
 * without changing any offset. The symbolic link {@code trimmed} beside it gives the hole's range, and is written
 * before the hole is made.
 */
final class AttemptLog implements AutoCloseable {
    private static final int CHUNK_BYTES = 256 * 1024;

    private final Path trimmed;
    private final SecretFingerprints secrets;
    private final RandomAccessFile file;

    AttemptLog(Path log) throws IOException {
        this.trimmed = log.resolveSibling("trimmed");
        this.secrets = SecretFingerprints.readFrom(log.resolveSibling(""));
        this.file = new RandomAccessFile(log.toFile(), "r");
    }

    private record Gap(long from, long to) {}

    /**
     * Returns how far the log can be served. While it grows, the end of an unfinished line is held back, since it could
     * be the start of a secret.
     */
    long end(boolean growing) throws IOException {
        long size = file.length();
        byte[] last = read(Math.max(0, growing ? size - secrets.margin() : size), size);
        int held = 0;
        while (held < last.length && last[last.length - 1 - held] != '\n' && last[last.length - 1 - held] != '\r') {
            held++;
        }
        return size - held;
    }

    void copy(long from, long to, OutputStream out) throws IOException {
        long position = from;
        while (position < to) {
            position = copyPage(position, to, out);
        }
    }

    /** Copies one page of the log, or the notice that replaces its hole, and returns the offset of the next page. */
    long copyPage(long position, long to, OutputStream out) throws IOException {
        long start = Math.max(0, position - secrets.margin());
        long stop = Math.min(to, position + CHUNK_BYTES);
        byte[] chunk = secrets.mask(read(start, Math.min(file.length(), stop + secrets.margin())));
        // Read the hole's range after the bytes, so that a hole punched in between is never served as zeros.
        Gap gap = gap();
        if (position >= gap.from() && position < gap.to()) {
            long next = Math.min(to, gap.to());
            out.write(("\n[weft: " + (next - position) + " bytes were dropped here to keep the log within its limit]\n")
                    .getBytes(UTF_8));
            return next;
        }
        long next = position < gap.from() ? Math.min(stop, gap.from()) : stop;
        out.write(chunk, (int) (position - start), (int) (next - position));
        return next;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    /** Wider than the hole, because the hole's edge may have cut a secret so that it can no longer be recognised. */
    private Gap gap() throws IOException {
        try {
            String[] edges = Files.readSymbolicLink(trimmed).toString().split(" ", -1);
            return new Gap(Long.parseLong(edges[0]) - secrets.margin(), Long.parseLong(edges[1]) + secrets.margin());
        } catch (NoSuchFileException whole) {
            return new Gap(0, 0);
        }
    }

    private byte[] read(long from, long to) throws IOException {
        byte[] bytes = new byte[(int) (to - from)];
        file.seek(from);
        file.readFully(bytes);
        return bytes;
    }
}
