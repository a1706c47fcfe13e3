package dev.weft.executor.exec;

import dev.weft.contracts.exec.ExecOutput;
import dev.weft.platform.web.ApiException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Buffers a command's output until the caller reads it. A command that prints faster than that is blocked. */
final class ExecOutputBuffer {
    private static final int MAX_UNREAD_BYTES = 256 * 1024;

    final BufferedStream stdout = new BufferedStream();
    final BufferedStream stderr = new BufferedStream();

    /** The last piece, kept until the next is requested in case its reply was lost. */
    private ExecOutput latest = new ExecOutput("", "", null, 0);

    private @Nullable Integer exitCode;
    private boolean abandoned;

    /** Waits up to {@code maxWait} for output, and may return an empty piece. */
    synchronized ExecOutput read(int sequence, Duration maxWait) throws InterruptedException {
        long deadline = System.nanoTime() + maxWait.toNanos();
        while (sequence == latest.next() && unread() == 0 && exitCode == null && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        if (sequence == latest.next()) {
            latest = new ExecOutput(stdout.take(), stderr.take(), exitCode, sequence + 1);
            notifyAll();
        } else if (sequence != latest.next() - 1) {
            throw ApiException.invalid("sequence", "must be " + latest.next() + ", or the one before it again");
        }
        return latest;
    }

    synchronized void end(int code) {
        exitCode = code;
        notifyAll();
    }

    /** Makes every later write fail. */
    synchronized void abandon() {
        abandoned = true;
        notifyAll();
    }

    private int unread() {
        return stdout.bytes.size() + stderr.bytes.size();
    }

    private synchronized void add(BufferedStream stream, byte[] more, int from, int count) throws IOException {
        try {
            while (unread() >= MAX_UNREAD_BYTES && !abandoned) {
                wait();
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
        if (abandoned) {
            throw new IOException("the caller has gone");
        }
        stream.bytes.write(more, from, count);
        notifyAll();
    }

    final class BufferedStream extends OutputStream {
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

        @Override
        public void write(int one) throws IOException {
            write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] more, int from, int count) throws IOException {
            add(this, more, from, count);
        }

        private String take() {
            String taken = Base64.getEncoder().encodeToString(bytes.toByteArray());
            bytes.reset();
            return taken;
        }
    }
}
