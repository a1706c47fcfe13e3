package dev.weft.executor.work;

import java.io.IOException;
import java.io.OutputStream;

/** A {@code weft exec} command inside a running attempt. Each method is called on a different thread. */
public interface RunningExec {
    /** Closing it ends the command's input. */
    OutputStream input();

    /** Copies the command's output until that ends, and returns its exit code. */
    int copyOutput(OutputStream stdout, OutputStream stderr) throws IOException, InterruptedException;

    /** Kills the command and its children. The attempt keeps running. */
    void kill() throws InterruptedException;
}
