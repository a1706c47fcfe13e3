package dev.weft.executor.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.exec.ExecInput;
import dev.weft.contracts.exec.ExecOutput;
import dev.weft.executor.work.RunningExec;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * One {@code weft exec} command in a job. Its input and output travel in numbered pieces, so any call can safely be
 * repeated.
 */
public final class HostExecSession {
    /** Well below the time that the gateway gives a joined host to answer. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(2);

    private static final int MAX_UNREAD_PIECES = 4;

    /** The exit code that a shell gives for a command that cannot be run. */
    private static final int CANNOT_RUN = 126;

    private final String host;
    private final AttemptId attempt;
    private final ExecOutputBuffer output = new ExecOutputBuffer();
    private final BlockingQueue<ExecInput> input = new ArrayBlockingQueue<>(MAX_UNREAD_PIECES);
    private final CountDownLatch ended = new CountDownLatch(1);
    private volatile long lastReadNanos = System.nanoTime();
    private int nextInput;

    public interface Start {
        RunningExec start() throws IOException, InterruptedException;
    }

    HostExecSession(String host, AttemptId attempt) {
        this.host = host;
        this.attempt = attempt;
    }

    public ExecOutput read(int sequence) throws InterruptedException {
        lastReadNanos = System.nanoTime();
        return output.read(sequence, LONGEST_WAIT);
    }

    public synchronized ExecInput.Receipt write(ExecInput piece) throws InterruptedException {
        if (piece.sequence() == nextInput && input.offer(piece, LONGEST_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
            nextInput++;
        }
        return new ExecInput.Receipt(nextInput);
    }

    String host() {
        return host;
    }

    AttemptId attempt() {
        return attempt;
    }

    Duration unreadFor() {
        return Duration.ofNanos(System.nanoTime() - lastReadNanos);
    }

    /** Kills the command. What it has printed can still be read. */
    void kill() {
        ended.countDown();
    }

    void abandon() {
        output.abandon();
        kill();
    }

    /** Starts the command, and returns when it has ended or was killed. */
    void run(Start start, ExecutorService threads) {
        try {
            RunningExec command = start.start();
            Future<?> inputCopy = threads.submit(() -> copyInput(command));
            threads.execute(() -> copyOutput(command));
            ended.await();
            command.kill();
            inputCopy.cancel(true);
        } catch (IOException | InterruptedException | RuntimeException failure) {
            fail(failure);
        }
    }

    private void copyInput(RunningExec command) {
        try (OutputStream stdin = command.input()) {
            ExecInput piece;
            do {
                piece = input.take();
                stdin.write(Base64.getDecoder().decode(piece.data()));
                stdin.flush();
            } while (!piece.end());
        } catch (IOException | InterruptedException closed) {
            // The command has closed its input, or has ended.
        }
    }

    private void copyOutput(RunningExec command) {
        try {
            output.end(command.copyOutput(output.stdout, output.stderr));
        } catch (IOException | InterruptedException | RuntimeException failure) {
            fail(failure);
        } finally {
            ended.countDown();
        }
    }

    private void fail(Exception failure) {
        try {
            output.stderr.write(("weft: host " + host + ": " + failure.getMessage() + "\n").getBytes(UTF_8));
        } catch (IOException abandoned) {
            // The caller has gone, so nobody would read the message.
        }
        output.end(CANNOT_RUN);
    }
}
