package dev.weft.stack.servers;

import java.io.IOException;

/** A server that {@code weft up} runs, and starts again at the same address if it stops. */
public interface EmbeddedServer {
    /** The name to show in messages. */
    String name();

    /** Whether it was started, and has stopped without being asked to. It never waits. */
    boolean hasFailed();

    /** Returns once it takes requests again. */
    void restart() throws IOException, InterruptedException;
}
