package dev.weft.contracts.tunnel;

import java.io.IOException;
import java.io.OutputStream;

/** The connection that a channel of a tunnel ends in. Its methods are called on different threads. */
public interface TunnelSocket {

    /** Closing it ends this direction only. */
    OutputStream output() throws IOException;

    /** Copies what the other side sends, and returns at its end. Throws if the connection broke. */
    void copyInput(OutputStream to) throws IOException, InterruptedException;

    /** Unless it is {@code whole}, bytes are missing, and the other side should see a reset and not an end. */
    void close(boolean whole) throws IOException, InterruptedException;
}
