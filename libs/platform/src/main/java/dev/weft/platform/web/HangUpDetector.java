package dev.weft.platform.web;

import jakarta.servlet.ReadListener;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;

/**
 * Notices that a caller has hung up while there is nothing to write to it.
 *
 * <p>A servlet normally learns this only from a failed write, and a job may print nothing for hours. Tomcat does look
 * at the socket in {@code available()}, but only for an asynchronous request with a read listener. So the first look
 * makes the request asynchronous, although the same thread goes on serving it.
 */
public final class HangUpDetector implements AutoCloseable {
    private final HttpServletRequest request;
    private boolean watching;

    /** The request's body must have been read to its end. */
    public HangUpDetector(HttpServletRequest request) {
        this.request = request;
    }

    /** Must be called on the request's own thread. After it, any thread may ask whether the caller has left. */
    public void start() throws IOException {
        if (!watching) {
            request.startAsync().setTimeout(0);
            watching = true;
            request.getInputStream().setReadListener(new Idle());
        }
    }

    public boolean callerHasLeft() throws IOException {
        start();
        // Tomcat reports a closed socket as one byte to read.
        return request.getInputStream().available() > 0;
    }

    @Override
    public void close() {
        if (watching && request.isAsyncStarted()) {
            request.getAsyncContext().complete();
        }
    }

    private static final class Idle implements ReadListener {
        @Override
        public void onDataAvailable() {}

        @Override
        public void onAllDataRead() {}

        @Override
        public void onError(Throwable failure) {}
    }
}
