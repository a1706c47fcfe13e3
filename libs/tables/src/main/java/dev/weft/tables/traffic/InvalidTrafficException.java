package dev.weft.tables.traffic;

import dev.weft.contracts.input.BadInputException;

/** A traffic file is a sound table, but its values cannot be used. */
public final class InvalidTrafficException extends BadInputException {
    private static final long serialVersionUID = 1;

    private final String field;

    InvalidTrafficException(String field, String message) {
        super(message);
        this.field = field;
    }

    /** The API's name for what is at fault, such as {@code history[3].requests}. */
    public String field() {
        return field;
    }
}
