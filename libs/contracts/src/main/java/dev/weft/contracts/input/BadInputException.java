package dev.weft.contracts.input;

/** A user's input cannot be used. The message names the cause, and may quote the input's own text. */
public class BadInputException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public BadInputException(String message) {
        super(message);
    }
}
