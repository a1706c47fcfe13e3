package dev.weft.executor.container.engine;

import java.net.HttpURLConnection;

/** A request that the engine refused, or did not answer. */
public final class EngineException extends Exception {
    private static final long serialVersionUID = 1;
    private static final int NO_ANSWER = 0;

    private final int status;

    public EngineException(int status, String message) {
        super(message);
        this.status = status;
    }

    static EngineException noAnswer(String message) {
        return new EngineException(NO_ANSWER, message);
    }

    /** Whether the engine did not answer, in which case the request may or may not have been carried out. */
    public boolean isUnanswered() {
        return status == NO_ANSWER;
    }

    public boolean isNotFound() {
        return status == HttpURLConnection.HTTP_NOT_FOUND;
    }

    public String reason() {
        return String.valueOf(getMessage());
    }
}
